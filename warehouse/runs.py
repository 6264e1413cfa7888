"""A run: the unit of writing. Every row in the store names the run that wrote it."""

import getpass
import json
import socket
from collections.abc import Callable, Mapping
from datetime import UTC, datetime

import polars as pl

from warehouse.database import Database


class Run:
    """An open transaction on the store, between a `run_starts` and a `run_ends` row."""

    def __init__(
        self,
        store: Database,
        command: str,
        task: str | None,
        arguments: list[str],
        versions: Callable[[], dict[str, str]],
    ) -> None:
        self._versions = versions
        self.store = store
        self.task = task
        self.run_id: int = store.value("select coalesce(max(run_id), 0) + 1 from record.run_starts")
        self.counts: dict[str, int] = {}
        self.inputs: dict[str, str] = {}
        self.failures: list[str] = []
        self.add(
            "run_starts",
            command=command,
            task=task,
            user=_user(),
            host=socket.gethostname(),
            started_at=now(),
            arguments=json.dumps(arguments, ensure_ascii=False),
            versions=json.dumps(versions()),
        )

    def append(self, table: str, rows: pl.DataFrame, **constants: object) -> None:
        """Add a frame's rows, each with these constant columns and this run's id."""
        constants["run_id"] = self.run_id
        columns = ", ".join(f'${name} as "{name}"' for name in constants)
        insert = f"insert into record.{table} by name select *, {columns} from appended"
        self.store.execute(insert, appended=rows, **constants)

    def add(self, table: str, **values: object) -> None:
        """Add one row."""
        values["run_id"] = self.run_id
        columns = ", ".join(f'${name} as "{name}"' for name in values)
        self.store.execute(f"insert into record.{table} by name select {columns}", **values)

    def execute(self, name: str, /, **inputs: object) -> None:
        """Run a statement that may use `$run_id` and `$task`."""
        self.store.execute(name, run_id=self.run_id, task=self.task, **inputs)

    def count(self, amounts: Mapping[str, int]) -> None:
        for name, amount in amounts.items():
            self.counts[name] = self.counts.get(name, 0) + amount

    def commit(self) -> None:
        """Keep the work so far, even if the run dies later."""
        self.store.execute("commit; begin")

    def rollback(self) -> None:
        """Drop the work since the last commit."""
        self.store.execute("rollback; begin")

    def finish(self, status: str, error: str | None = None) -> None:
        """End the run in the transaction that holds its last work: both are kept, or neither."""
        self.add(
            "run_ends",
            status=status,
            finished_at=now(),
            error=error,
            counts=json.dumps(self.counts),
            inputs=json.dumps(self.inputs, ensure_ascii=False),
            versions=json.dumps(self._versions()),
        )
        self.store.execute("commit")


def now() -> str:
    return datetime.now(UTC).isoformat()


def _user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container may run under an id that has no name.
        return "unknown"
