"""A table that is in memory already."""

import hashlib
import re
from collections.abc import Iterable
from typing import Any

import polars as pl

from pipeline.read.fields import as_text
from pipeline.read.header import column_names
from pipeline.read.table import BLOCK_BYTES, Batch, Table, lines_from


def read(frame: pl.DataFrame) -> Table:
    """A row's place in the frame, counting from 1, stands for its line."""
    size = max(BLOCK_BYTES * len(frame) // max(int(frame.estimated_size()), 1), 1)
    parts = ((start, frame.slice(start, size)) for start in range(0, max(len(frame), 1), size))
    batches = (Batch(rows, lines_from(start + 1, len(rows))) for start, rows in parts)
    return Table(batches, {"format": "frame"})


def checksum(batches: Iterable[pl.DataFrame]) -> str:
    """Of the columns' names and values, from whatever library and in whatever batches."""
    digest = hashlib.sha256()
    for number, batch in enumerate(batches):
        digest.update(b"" if number else "\0".join(batch.columns).encode())
        for rows in batch.iter_slices(100_000):
            digest.update(
                pl.DataFrame(list(map(as_text, rows))).write_csv(include_header=False).encode()
            )
    return digest.hexdigest()


def from_arrow(rows: Any) -> pl.DataFrame:
    """A pyarrow table or batch. What polars cannot hold, or JSON cannot express, becomes text."""
    import pyarrow as pa

    def usable(column: Any) -> Any:
        kind = str(column.type)
        nested_bytes = column.type.num_fields and "binary" in kind
        if nested_bytes or re.search(r"decimal256|map<|interval|extension|tz=[+-]", kind):
            texts = [None if value is None else str(value) for value in column.to_pylist()]
            return pa.array(texts, pa.string())
        return column

    names = column_names(rows.column_names, rows.num_columns)
    return pl.DataFrame(pa.table(list(map(usable, rows.columns)), names=names))
