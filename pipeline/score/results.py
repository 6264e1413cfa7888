"""Writes `score --output`: each input row, as it came, beside its answer."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import polars as pl

from pipeline.batches import slices
from pipeline.output import write_file
from pipeline.read.columns import as_text
from pipeline.read.table import BLOCK_BYTES
from pipeline.score.request import ScoreRequest
from pipeline.score.selection import in_scope
from warehouse.runs import Run

if TYPE_CHECKING:
    from pipeline.load.loading import Delivery

_ANSWER = ("doc_id", "predicted", "confidence", "status", "model_id")


def write_results(
    run: Run, model_id: int, request: ScoreRequest, deliveries: list["Delivery"]
) -> int:
    """The rows of the files, or of the scope, or else those of the last scoring that had any."""
    assert request.output
    if deliveries:
        return write_file(_delivered(run, deliveries, request.shadow_model), request.output)
    if request.is_nightly:
        documents = run.store.frame("scoring/latest_documents.sql", task=run.task)
    else:
        documents = pl.concat(in_scope(run, model_id, request))
    return write_file(_stored(run, documents.sort("doc_key"), request.shadow_model), request.output)


def _delivered(
    run: Run, deliveries: list["Delivery"], shadow_model: int | None
) -> Iterator[pl.DataFrame]:
    # Files, and even the batches of one JSON file, may differ in their columns.
    schemas = [pl.read_ipc_schema(copy) for delivery in deliveries for copy in delivery.copies]
    schema = {}
    for name in dict.fromkeys(name for each in schemas for name in each):
        kinds = {each[name] for each in schemas if name in each}
        numeric = all(kind.is_numeric() for kind in kinds)
        schema[name] = kinds.pop() if len(kinds) == 1 else pl.Float64() if numeric else pl.String()
    for delivery in deliveries:
        start = 0
        for copy in delivery.copies:
            rows = pl.read_ipc(copy)
            keys = delivery.keys(start, len(rows))
            start += len(rows)
            columns = [
                (as_text(rows[name]) if kind == pl.String else rows[name].cast(kind))
                if name in rows
                else pl.repeat(None, len(rows), dtype=kind, eager=True).alias(name)
                for name, kind in schema.items()
            ]
            yield _beside_answers(run, pl.DataFrame(columns), keys, shadow_model)


def _stored(run: Run, found: pl.DataFrame, shadow_model: int | None) -> Iterator[pl.DataFrame]:
    sources = found.select(pl.col("source_id").unique())
    names = run.store.column("scoring/extra_columns.sql", used=sources)
    pointers = ["/" + name.replace("~", "~0").replace("/", "~1") for name in names]
    for part in slices(found["text_bytes"], BLOCK_BYTES) or [slice(0)]:
        wanted = found[part].select("doc_key")
        rows = run.store.frame("scoring/documents.sql", wanted=wanted, pointers=pointers)
        others = pl.DataFrame(
            {name: rows["extra"].list.get(i, null_on_oob=True) for i, name in enumerate(names)}
        )
        columns = _side_by_side(others, rows.select("text"))
        yield _beside_answers(run, columns, rows["doc_key"], shadow_model)


def _beside_answers(
    run: Run, rows: pl.DataFrame, keys: pl.Series, shadow_model: int | None
) -> pl.DataFrame:
    """Rows that `forget` or `prune` erased have no answer, and are left out."""
    wanted = keys.to_frame("doc_key")
    found = run.store.frame("scoring/results.sql", wanted=wanted, shadow_model=shadow_model)
    answers = wanted.join(found, on="doc_key", how="left", maintain_order="left").select(_ANSWER)
    return _side_by_side(rows, answers).filter(answers["status"].is_not_null())


def _side_by_side(theirs: pl.DataFrame, ours: pl.DataFrame) -> pl.DataFrame:
    """Programs rely on our columns' names, so it is an input's own `status` that gives way."""
    taken = {*theirs.columns, *ours.columns}
    for name in set(theirs.columns) & set(ours.columns):
        new = f"input_{name}"
        while new in taken:
            new = f"input_{new}"
        theirs = theirs.rename({name: new})
    return pl.DataFrame([*theirs, *ours])
