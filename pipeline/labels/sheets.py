"""Reads labels from a review sheet, or from any table with ids and labels."""

from dataclasses import dataclass, replace

import polars as pl

from pipeline.load.documents import clean_labels, trimmed
from pipeline.read.columns import ColumnChooser, Expectation, as_text
from pipeline.read.formats import open_table
from pipeline.read.options import ReadOptions
from pipeline.read.sources import Source
from warehouse.errors import UserError


@dataclass(frozen=True)
class Sheet:
    # line, key and label.
    rows: pl.DataFrame
    # Whether the keys are those that `review` wrote, and not documents' ids.
    from_review: bool


def read_labels(source: Source, options: ReadOptions, separator: str | None) -> Sheet:
    source, table = open_table(source, replace(options, familiar=("key", "doc_id")))
    parts, review_key = [], None
    for batch in table.batches:
        if len(batch.rejects):
            fault = batch.rejects.row(0, named=True)
            raise UserError(
                f"Line {fault['line']} of {source.name} {fault['reason']}.\n"
                "Mend that line. Nothing was stored."
            )
        if not batch.rows.width:  # JSON with no rows.
            continue
        columns = ColumnChooser(source.name, batch.rows, table.named, Expectation())
        review_key = None if options.id else columns.find("key")
        key = review_key or columns.require(options.id or "doc_id", "id")
        labels = batch.rows[columns.require(options.label or "label", "label")]
        parts.append(
            batch.places.select(
                "line",
                key=trimmed(as_text(batch.rows[key])),
                label=clean_labels(labels, separator, source.name),
            )
        )
    empty = pl.DataFrame(schema={"line": pl.Int64, "key": pl.String, "label": pl.String})
    return Sheet(pl.concat([empty, *parts]), review_key is not None)
