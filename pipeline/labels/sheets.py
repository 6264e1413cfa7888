"""Reads labels from a review sheet, or from any table with ids and labels."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import polars as pl

from pipeline.read.fields import as_text, values_of
from pipeline.read.formats import open_table
from pipeline.read.label_cells import LabelReader, trimmed
from pipeline.read.options import ReadOptions
from pipeline.read.sample import Sample
from pipeline.read.sources import Source
from pipeline.read.table import Batch, Table
from warehouse.errors import UserError


@dataclass(frozen=True)
class Sheet:
    # line, key, label, and its origin: label, review or random.
    rows: pl.DataFrame
    # Whether the keys are those that `review` wrote, and not documents' ids.
    from_review: bool


def read_labels(source: Source, options: ReadOptions, reader: LabelReader) -> Sheet:
    source, table = open_table(source, replace(options, familiar=("key", "doc_id")))
    parts, review_key = [], None
    for batch in whole_batches(source, table):
        columns = Sample(source.name, batch.rows)
        review_key = None if options.id else columns.find("key")
        key = review_key or columns.require(options.id or "doc_id", "id")
        labels = columns.label_columns(options.label or "label")
        _refuse_rejects(source, table.without_broken_cells(batch, [key, *labels]))
        parts.append(
            batch.places.select(
                "line",
                key=trimmed(as_text(values_of(batch.rows, key))),
                label=reader.read(batch.rows, labels),
            )
        )
    empty = pl.DataFrame(schema={"line": pl.Int64, "key": pl.String, "label": pl.String})
    rows = pl.concat([empty, *parts])
    if review_key is None:
        return Sheet(rows.with_columns(origin=pl.lit("label")), from_review=False)
    keys = pl.col("key")
    origin = pl.when(keys.str.ends_with("r")).then(pl.lit("random")).otherwise(pl.lit("review"))
    return Sheet(rows.with_columns(keys.str.replace("[kr]$", ""), origin=origin), from_review=True)


def whole_batches(source: Source, table: Table) -> Iterator[Batch]:
    """For a table of which no row may be lost."""
    for batch in table.batches:
        _refuse_rejects(source, batch)
        if batch.rows.width:  # JSON with no rows has none.
            yield batch


def _refuse_rejects(source: Source, batch: Batch) -> None:
    if len(batch.rejects):
        fault = batch.rejects.row(0, named=True)
        raise UserError(
            f"Line {fault['line']} of {source.name} {fault['reason']}.\n"
            "Mend that line. Nothing was stored."
        )
