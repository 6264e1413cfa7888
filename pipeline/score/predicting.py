"""Answers texts, frames and files with a model alone. Nothing is stored."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from pipeline.batches import even_slices, in_parallel
from pipeline.leftovers import temporary_folder
from pipeline.load.options import LoadOptions, Split
from pipeline.load.rejects import first_faults
from pipeline.load.spool import Room
from pipeline.load.staging import Staged, stage
from pipeline.models.model import Model
from pipeline.output import refuse_bad_output, write_file
from pipeline.progress import progress
from pipeline.read.columns import Columns, Expectation
from pipeline.read.listing import expand
from pipeline.read.options import ReadOptions
from pipeline.read.sources import open_source
from pipeline.score.layout import common_schema, conformed, side_by_side
from pipeline.score.showing import shown_batch
from pipeline.summary import Summary


@dataclass(frozen=True)
class Predicted(Summary):
    file: str
    written: int
    # The rows that could not be read, which the file lacks, and the first few faults of each input.
    rejected: int
    faults: list[str]


def predict_files(
    model: Model,
    text_columns: list[str],
    paths: list[Path],
    read: ReadOptions,
    top: int,
    output: Path,
) -> Predicted:
    """Every file is read and checked before any is answered."""
    refuse_bad_output(output, paths)
    options = LoadOptions(read, Split.NEW, nightly=True)
    expected = Expectation(
        loaded=Columns(text_columns), labels=frozenset(model.card.labels), nightly=True
    )
    with temporary_folder() as scratch:
        files = [file for path in paths for file in expand(path, read.format)]
        sources, room = (open_source(file, scratch) for file in files), Room()
        staged = [stage(source, options, expected, room, keep_rows=True) for source in sources]
        written = write_file(_beside_answers(model, staged, top), output)
    faults = [f"{s.source.name}: {fault}" for s in staged for fault in first_faults(s.rejects)]
    return Predicted(str(output), written, sum(len(each.rejects) for each in staged), faults)


def _beside_answers(model: Model, files: list[Staged], top: int) -> Iterator[pl.DataFrame]:
    spools = [(file.originals, file.documents) for file in files if file.originals]
    schema = common_schema(each for originals, _ in spools for each in originals.schemas)

    def batches() -> Iterator[tuple[pl.DataFrame, pl.Series]]:
        for originals, documents in spools:
            for rows, own in zip(originals.batches(), documents.batches("text"), strict=True):
                sizes = own["text"].str.len_bytes()
                for part in even_slices(sizes, model.batch_bytes, fewest=1) or [slice(0)]:
                    yield rows[part], own["text"][part]

    def answer(batch: tuple[pl.DataFrame, pl.Series]) -> pl.DataFrame:
        rows, texts = batch
        return side_by_side(conformed(rows, schema), shown_batch(model, top, texts))

    with progress("Scoring", sum(file.rows for file in files)) as advance:
        for answered in in_parallel(answer, batches(), model.threads):
            yield answered
            advance(len(answered))
