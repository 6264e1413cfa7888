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
        self._batches.append(batch)
        if not self.is_in_memory:  # The rest of a large file's work needs the memory too.
            self._batches = [self._on_disk(each) for each in self._batches]

    @property
    def is_in_memory(self) -> bool:
        return self._room >= 0

    def batches(self, *columns: str) -> Iterator[pl.DataFrame]:
        """With the given columns, or all of them."""
        for batch in self._batches:
            if isinstance(batch, Path):
                with batch.open("rb") as file:  # polars would take a path for a pattern.
                    yield pl.read_ipc(file, columns=list(columns) or None)
            else:
                yield batch.select(columns or pl.all())

    def joined(self, least_bytes: int) -> Iterator[pl.DataFrame]:
        """Fewer and longer batches: one, if they are in memory anyway."""
        waiting: list[pl.DataFrame] = []
        for batch in self.batches():
            waiting.append(batch)
            if not self.is_in_memory and sum(b.estimated_size() for b in waiting) >= least_bytes:
                yield pl.concat(waiting)
                waiting = []
        if waiting:
            yield pl.concat(waiting)

    def select(self, *columns: str) -> pl.DataFrame:
        return pl.concat(self.batches(*columns)).select(columns)

    def clear(self) -> None:
        for batch in self._batches:
            if isinstance(batch, Path):
                batch.unlink()
        self._batches.clear()

    def _on_disk(self, batch: pl.DataFrame | Path) -> Path:
        if isinstance(batch, Path):
            return batch
        path = self._scratch / f"{uuid4().hex}.arrow"
        batch.write_ipc(path, compression="lz4")
        return path
