"""Parquet, and a table or query of another DuckDB database, which is saved as Parquet first."""

from collections.abc import Iterator
from dataclasses import replace

import pyarrow as pa
from pyarrow import parquet

from pipeline.read.frames import from_arrow
from pipeline.read.options import ReadOptions
from pipeline.read.sources import Source
from pipeline.read.table import BLOCK_BYTES, Batch, Table, lines_from
from warehouse.asking import copy_from_database
from warehouse.errors import UserError
from warehouse.hashing import file_checksum


def read(source: Source, options: ReadOptions) -> Table:
    return Table(_batches(source))


def from_database(source: Source, options: ReadOptions) -> Source:
    """The rows that were asked for. They, and not the whole database, are what is checksummed."""
    rows = source.scratch / "rows.parquet"
    copy_from_database(source.file, options.table, options.query, rows)
    return replace(source, file=rows, checksum=file_checksum(rows))


def _batches(source: Source) -> Iterator[Batch]:
    try:
        with source.file.open("rb") as content:
            file = parquet.ParquetFile(content, buffer_size=BLOCK_BYTES, pre_buffer=False)
            if not file.metadata.num_rows:
                yield Batch(from_arrow(file.schema_arrow.empty_table()), lines_from(1, 0))
                return
            first = next(file.iter_batches(1000))
            size = max(BLOCK_BYTES * first.num_rows // max(first.nbytes, 1), 1)
            number = 1
            for rows in file.iter_batches(min(size, 200_000)):
                yield Batch(from_arrow(rows), lines_from(number, rows.num_rows))
                number += rows.num_rows
    except (pa.ArrowException, OSError) as error:
        raise UserError(f"{source.name} is a damaged or unfinished Parquet file: {error}") from None
