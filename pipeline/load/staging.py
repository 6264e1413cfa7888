"""Reads one file into documents and rejects, and checks it. Nothing here touches the warehouse."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

import polars as pl

from pipeline.batches import in_parallel
from pipeline.load import rejects
from pipeline.load.documents import DocumentMaker, short_checksum
from pipeline.load.options import LoadOptions
from pipeline.load.spool import Room, Spool
from pipeline.models.labels import Labels
from pipeline.progress import progress
from pipeline.read.columns import ColumnChooser, Columns, Expectation
from pipeline.read.fields import as_text, values_of
from pipeline.read.formats import open_table
from pipeline.read.label_cells import LabelReader
from pipeline.read.names import ANSWER_COLUMNS
from pipeline.read.sources import Source
from pipeline.read.table import Batch, Table, describe
from pipeline.read.times import find_day_order
from warehouse.errors import UserError
from warehouse.hashing import hash_texts
from warehouse.wording import option

MAX_CLASSES = 10_000
_SAMPLE_ROWS = 1000


@dataclass
class Staged:
    """A file that has been read, and is not yet part of its task."""

    source: Source
    table: Table
    columns: Columns
    label_separator: str | None
    # Each has its `position` among them, counting from 0.
    documents: Spool
    # The same rows as they came, where an output is to repeat them.
    originals: Spool | None
    rejects: pl.DataFrame = field(default_factory=pl.DataFrame)
    rows: int = 0
    blank: int = 0
    empty_texts: int = 0
    undated: int = 0
    labels: set[str] = field(default_factory=set)
    extra_columns: dict[str, None] = field(default_factory=dict)
    splits: set[str] = field(default_factory=set)
    # The first rows of the columns that are neither text, label nor id.
    others: pl.DataFrame = field(default_factory=pl.DataFrame)
    # If the file is an output of `score`: position, text_hash, and the hash of its doc_id.
    answered_as: list[pl.DataFrame] = field(default_factory=list)

    @property
    def has_ids(self) -> bool:
        """Whether a row keeps its id from file to file, as a folder's files do too."""
        return bool(self.columns.id) or self.table.reading["format"] == "folder"

    @property
    def split(self) -> str:
        """A file with labelled and unlabelled rows counts as `train`."""
        return max(self.splits, default="new")


def stage(
    source: Source, options: LoadOptions, expected: Expectation, room: Room, *, keep_rows: bool
) -> Staged:
    """With `keep_rows`, the rows are also kept as they came."""
    hints = replace(
        options.read, familiar=expected.familiar_names, earlier_encoding=expected.encoding
    )
    source, table = open_table(source, hints)
    batches, columns = _choose_columns(source, table, options, expected)
    if source.frame is not None:  # It fits in memory, and must not go through a file.
        room = Room(math.inf)
    staged = Staged(
        source,
        table,
        columns,
        expected.label_separator,
        Spool(source.scratch, room),
        Spool(source.scratch, room) if keep_rows else None,
    )
    prefix = short_checksum(f"{source.checksum}{table.reading.get('sheet', '')}".encode())
    labels = LabelReader(source.name, expected.label_separator, expected.labels)
    maker = DocumentMaker(table, columns, labels, options, prefix)
    rejected = []
    with progress(f"Reading {Path(source.name).name}") as advance:
        for batch, documents in in_parallel(maker.make, batches):
            if staged.others.is_empty():
                staged.others = batch.rows.head(_SAMPLE_ROWS)[maker.other_columns(batch)]
            staged.extra_columns |= dict.fromkeys(maker.extra_columns(batch))
            rejected.append(rejects.as_stored(batch.rejects))
            _add(staged, batch, documents)
            advance(len(documents))
    staged.rejects = pl.concat(rejected)
    _refuse_if_misread(staged, options)
    return staged


def _choose_columns(
    source: Source, table: Table, options: LoadOptions, expected: Expectation
) -> tuple[Iterator[Batch], Columns]:
    first = [next(table.batches)]
    while first[-1].rows.is_empty() and len(first) < 4 and (more := next(table.batches, None)):
        first.append(more)
    batches, rows = chain(first, table.batches), first[-1].rows
    if not rows.width:  # JSON with no readable row says nothing about its columns.
        return batches, Columns(["text"])
    if options.nightly and table.reading["format"] == "folder":
        return batches, Columns(["text"])
    columns = ColumnChooser(source.name, rows, table.named, expected).choose(options.read)
    told = options.read.text or options.read.header is False or options.read.format == "lines"
    if (
        expected.nightly
        and expected.remembered.text
        and "header" in table.reading
        and not (table.named or told or columns.label)
    ):
        _refuse_if_header_is_lost(source, rows, expected)
    if expected.labelled and not columns.label:
        raise UserError(
            f"{source.name} has no column that looks like a label, and "
            f"{option('split', str(options.split))} needs one. It has: {', '.join(rows.columns)}.\n"
            f"Choose one with {option('label')}."
        )
    if columns.time and options.read.day_first is None:
        day_first = find_day_order(source.name, values_of(rows, columns.time), columns.day_first)
        columns = replace(columns, day_first=day_first)
    return batches, columns


def _refuse_if_header_is_lost(source: Source, rows: pl.DataFrame, expected: Expectation) -> None:
    """Lines of words are texts. Anything else may be a table with other columns than before."""
    if rows.width > 1 or rows.to_series()[1:].str.contains(r"\p{L}").mean() == 0:
        raise UserError(
            f'{source.name} has no column called "{expected.remembered.text[0]}", which this '
            f"task's earlier files had.\nChoose one with {option('text')}, "
            f"or give {option('header', False)}."
        )


def _add(staged: Staged, batch: Batch, documents: pl.DataFrame) -> None:
    positions = pl.int_range(staged.rows, staged.rows + len(documents), eager=True)
    staged.documents.append(documents.with_columns(position=positions))
    if set(ANSWER_COLUMNS) <= set(batch.rows.columns):
        id_hash = hash_texts(as_text(batch.rows["doc_id"]))
        staged.answered_as.append(
            documents.select("text_hash", position=positions, id_hash=id_hash)
        )
    if staged.originals:
        staged.originals.append(batch.rows)
    staged.rows += len(documents)
    staged.blank += batch.blank
    staged.empty_texts += int((documents["text_bytes"] == 0).sum())
    if staged.columns.time:
        staged.undated += documents["created_at"].null_count()
    staged.splits.update(documents["split"].unique())
    staged.labels.update(Labels.found_in(documents["label"], staged.label_separator).names)
    if len(staged.labels) > MAX_CLASSES:
        raise UserError(
            f'In {staged.source.name}, "{staged.columns.label}" has more than {MAX_CLASSES:,} '
            "different values, so it is probably not the label.\n"
            f"Choose another with {option('label')}."
        )


def _refuse_if_misread(staged: Staged, options: LoadOptions) -> None:
    name, rejected = staged.source.name, len(staged.rejects)
    total = staged.rows + rejected
    if (rejected > 10 and rejected > 0.05 * total) or 0 < rejected == total:
        ways = [option("encoding"), option("separator"), option("quotes", False), option("format")]
        raise UserError(
            f"{rejected:,} of the {total:,} rows of {name} could not be read, so it was probably "
            f"misread, and nothing was stored. It was read as: {describe(staged.table.reading)}.\n"
            + "".join(f"  {fault}\n" for fault in rejects.first_faults(staged.rejects))
            + f"Mend the file, or give one of: {', '.join(ways)}."
        )
    if not total and not options.nightly:
        raise UserError(f"{name} has no rows.")
    if options.read.time and 0 < staged.undated == staged.rows:
        raise UserError(
            f'In {name}, "{staged.columns.time}" has no date that could be read, such as '
            f"2027-03-01 14:00.\nChoose another column with {option('time')}."
        )
    if options.read.multi_label is None and not staged.label_separator:
        _refuse_joined_labels(name, staged.labels)


def _refuse_joined_labels(name: str, labels: set[str]) -> None:
    for separator in ",;|":
        parts = (re.split(rf"\s*\{separator}\s*", label) for label in labels)
        joined = [separator.join(p) for p in parts if len(p) > 1 and labels >= set(p)]
        if len(joined) > 1:
            raise UserError(
                f'{name} has labels such as "{min(joined)}" that join other labels.\n'
                f"Load it with {option('multi_label', separator)}, "
                f"or keep them whole with {option('multi_label', '')}."
            )
