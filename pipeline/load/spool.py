"""Holds a file's batches between reading and using them, in memory or else on disk."""

from collections.abc import Iterator
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from typing import IO
from uuid import uuid4

import polars as pl

from pipeline.batches import in_parallel, meanwhile

# So much of all of a command's files stays in memory. A text counts twice where an output is to
# repeat it, though its bytes are mostly shared.
ROOM_BYTES = 300e6


class Room:
    """The memory that one command's spools share."""

    def __init__(self, size: float | None = None) -> None:
        self.free = ROOM_BYTES if size is None else size


class Spool:
    def __init__(self, scratch: Path, room: Room) -> None:
        self._scratch, self._room, self._held = scratch, room, 0.0
        self._batches: list[pl.DataFrame | Path] = []
        self.schemas: list[pl.Schema] = []
        self.is_in_memory = True
        self._writing: Future[None] | None = None

    def append(self, batch: pl.DataFrame) -> None:
        self.schemas.append(batch.schema)
        self._batches.append(batch)
        self._hold(self._held + batch.estimated_size())
        self.is_in_memory &= self._room.free >= 0
        if not self.is_in_memory:  # The rest of a large file's work needs the memory too.
            self._batches = [self._on_disk(each) for each in self._batches]
            self._hold(0)

    def batches(self, *columns: str) -> Iterator[pl.DataFrame]:
        """With the given columns, or all of them."""
        self._wait()
        read = partial(_read, columns)
        if self.is_in_memory:
            return map(read, self._batches)
        return in_parallel(read, self._batches, threads=1)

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

    def clear(self, but: pl.Series | None = None) -> None:
        """Give back the room, except for what a column of it takes that is still in use."""
        for batch in self._batches:
            if isinstance(batch, Path):
                batch.unlink()
        self._batches.clear()
        self._hold(0 if but is None else but.estimated_size())

    def _hold(self, size: float) -> None:
        self._room.free -= size - self._held
        self._held = size

    def _on_disk(self, batch: pl.DataFrame | Path) -> Path:
        if isinstance(batch, Path):
            return batch
        path = self._scratch / f"{uuid4().hex}.arrow"
        self._wait()
        # Opened here, so that no file appears once a failed command has cleared its folder.
        self._writing = meanwhile(partial(_write, batch, path.open("wb")))
        return path

    def _wait(self) -> None:
        if self._writing:
            self._writing.result()


def _write(batch: pl.DataFrame, file: IO[bytes]) -> None:
    with file:
        batch.write_ipc(file, compression="lz4")


def _read(columns: tuple[str, ...], batch: pl.DataFrame | Path) -> pl.DataFrame:
    if isinstance(batch, Path):
        with batch.open("rb") as file:  # polars would take a path for a pattern.
            return pl.read_ipc(file, columns=list(columns) or None)
    return batch.select(columns or pl.all())
