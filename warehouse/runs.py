"""A run: the unit of writing. Every row in the store names the run that wrote it."""

import getpass
import json
import socket
from collections import Counter
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime

import polars as pl

from warehouse.database import Database
from warehouse.memory import make_room

# As in DuckDB's own `checkpoint_threshold`.
_MOST_LOGGED_BYTES = 16 * 2**20


def now() -> str:
    return datetime.now(UTC).isoformat()


def _user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container may run under an id that has no name.
        return "unknown"


@dataclass(frozen=True)
class Start:
    """Who began a run, and how: a row of `run_starts`. The arguments and versions are JSON."""

    command: str
    task: str | None
    arguments: str
    versions: str
    user: str = field(default_factory=_user)
    host: str = field(default_factory=socket.gethostname)
    started_at: str = field(default_factory=now)


class Run:
    """Adds rows to the store under one run's id, between a `run_starts` and a `run_ends` row."""

    def __init__(self, store: Database, start: Start) -> None:
        self.store = store
        self.run_id: int = store.value("select coalesce(max(run_id), 0) + 1 from record.run_starts")
        self.counts: Counter[str] = Counter()
        # The checksum of each input, by its name.
        self.inputs: dict[str, str] = {}
        self.failures: list[str] = []
        self._uncommitted_bytes = 0.0
        self.add("run_starts", **asdict(start))

    def append(self, table: str, rows: pl.DataFrame, **constants: object) -> None:
        """Add a frame's rows, each with these constant columns and this run's id."""
        if rows.is_empty():
            return
        make_room(self.store, rows)
        self._uncommitted_bytes += rows.estimated_size()
        constants["run_id"] = self.run_id
        columns = ", ".join(f'${name} as "{name}"' for name in constants)
        insert = f"insert into record.{table} by name select *, {columns} from appended"
        self.store.execute(insert, appended=rows, **constants)

    def add(self, table: str, **values: object) -> None:
        """Add one row."""
        values["run_id"] = self.run_id
        columns = ", ".join(f'${name} as "{name}"' for name in values)
        self.store.execute(f"insert into record.{table} by name select {columns}", **values)

    def commit(self) -> None:
        """Keep the work so far, even if the run dies later."""
        self._commit()
        self.store.execute("begin")

    def rollback(self) -> None:
        """Drop the work since the last commit."""
        self.store.execute("rollback; begin")

    def finish(self, status: str, error: str | None, versions: str) -> None:
        """End the run in the transaction that holds its last work: both are kept, or neither."""
        self.add(
            "run_ends",
            status=status,
            finished_at=now(),
            error=error,
            counts=json.dumps(self.counts),
            inputs=json.dumps(self.inputs, ensure_ascii=False),
            versions=versions,
        )
        self._commit()

    def _commit(self) -> None:
        """DuckDB takes all texts for short, and so would write long ones to its log first."""
        is_large, self._uncommitted_bytes = self._uncommitted_bytes > _MOST_LOGGED_BYTES, 0
        threshold = 1 if is_large else _MOST_LOGGED_BYTES
        self.store.execute(f"set checkpoint_threshold = '{threshold}B'; commit")
