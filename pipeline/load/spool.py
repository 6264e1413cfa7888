"""Holds a file's batches between reading and using them, in memory or else on disk."""

from collections.abc import Iterator
from pathlib import Path
from uuid import uuid4

import polars as pl


class Spool:
    def __init__(self, scratch: Path, memory_bytes: float) -> None:
        self._scratch, self._room = scratch, memory_bytes
        self._batches: list[pl.DataFrame | Path] = []
        self.schemas: list[pl.Schema] = []

    def append(self, batch: pl.DataFrame) -> None:
        self.schemas.append(batch.schema)
        self._room -= batch.estimated_size()
        if self._room >= 0:
            self._batches.append(batch)
        else:
            path = self._scratch / f"{uuid4().hex}.arrow"
            batch.write_ipc(path, compression="lz4")
            self._batches.append(path)

    def batches(self, *columns: str) -> Iterator[pl.DataFrame]:
        """With the given columns, or all of them."""
        for batch in self._batches:
            if isinstance(batch, Path):
                with batch.open("rb") as file:  # polars would take a path for a pattern.
                    yield pl.read_ipc(file, columns=list(columns) or None)
            else:
                yield batch.select(columns or pl.all())

    def joined(self, least_bytes: int) -> Iterator[pl.DataFrame]:
        """Fewer and longer batches."""
        waiting: list[pl.DataFrame] = []
        for batch in self.batches():
            waiting.append(batch)
            if sum(each.estimated_size() for each in waiting) >= least_bytes:
                yield pl.concat(waiting)
                waiting = []
        if waiting:
            yield pl.concat(waiting)

    def select(self, *columns: str) -> pl.DataFrame:
        return pl.concat(self.batches(*columns)).select(columns)

    def first_in_memory(self, column: str, most_bytes: float) -> pl.Series:
        """A column of the first batches, with no copy."""
        parts = [pl.Series(column, dtype=self.schemas[0][column])]
        for batch in self._batches:
            if isinstance(batch, Path):
                break
            if (most_bytes := most_bytes - batch[column].estimated_size()) < 0:
                break
            parts.append(batch[column])
        return pl.concat(parts)

    def clear(self) -> None:
        for batch in self._batches:
            if isinstance(batch, Path):
                batch.unlink()
        self._batches.clear()
