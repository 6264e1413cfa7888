"""Parquet, and a table or query of another DuckDB database, which is saved as Parquet first."""

import json
from collections.abc import Iterator
from dataclasses import replace

import polars as pl
import pyarrow as pa
from pyarrow import parquet

from pipeline.read.frames import checksum, from_arrow
from pipeline.read.options import ReadOptions
from pipeline.read.sources import Source
from pipeline.read.table import BLOCK_BYTES, Batch, Table, lines_from
from warehouse.asking import copy_from_database
from warehouse.errors import UserError


def read(source: Source, options: ReadOptions) -> Table:
    return Table(_batches(source))


def from_database(source: Source, options: ReadOptions) -> Source:
    """The rows that were asked for. They, and not the whole database, are what is checksummed."""
    rows = source.scratch / "rows.parquet"
    copy_from_database(source.file, options.table, options.query, rows)
    saved = replace(source, file=rows)
    # Not of the file's bytes, which change with DuckDB's version.
    return replace(saved, checksum=checksum(batch.rows for batch in _batches(saved)))


def _batches(source: Source) -> Iterator[Batch]:
    try:
        with source.file.open("rb") as content:
            file = parquet.ParquetFile(content, buffer_size=BLOCK_BYTES, pre_buffer=False)
            if not file.metadata.num_rows:
                yield Batch(from_arrow(file.schema_arrow.empty_table()), lines_from(1, 0))
                return
            first = next(file.iter_batches(1000))
            size = max(BLOCK_BYTES * first.num_rows // max(first.nbytes, 1), 1)
            number, names = 1, _class_names(file.schema_arrow)
            for rows in file.iter_batches(min(size, 200_000)):
                yield Batch(from_arrow(rows).with_columns(names), lines_from(number, rows.num_rows))
                number += rows.num_rows
    except (pa.ArrowException, OSError) as error:
        raise UserError(f"{source.name} is a damaged or unfinished Parquet file: {error}") from None


def _class_names(schema: pa.Schema) -> list[pl.Expr]:
    """Hugging Face numbers the classes, keeps their names beside the table, and has -1 for none."""
    try:
        features = json.loads(schema.metadata[b"huggingface"])["info"]["features"]
    except (TypeError, KeyError, ValueError):
        return []
    columns = []
    for column, about in features.items():
        about = about[0] if isinstance(about, list) and about else about
        about = about.get("feature", about)
        if (
            column in schema.names
            and isinstance(about, dict)
            and about.get("_type") == "ClassLabel"
        ):
            names = {number: str(name) for number, name in enumerate(about.get("names", []))}
            is_list = schema.field(column).type.num_fields
            numbers = pl.element() if is_list else pl.col(column)
            named = numbers.replace_strict(names | {-1: None}, default=numbers.cast(pl.String))
            columns.append(pl.col(column).list.eval(named) if is_list else named)
    return columns
