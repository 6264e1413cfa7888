"""What `status`, `models` and `drift` show."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import polars as pl

from pipeline.tasks import require_task
from warehouse.database import Database
from warehouse.reading import published
from warehouse.store import Warehouse


@dataclass(frozen=True)
class Status:
    warehouse: str
    tasks: pl.DataFrame
    nights: pl.DataFrame
    runs: pl.DataFrame


@dataclass(frozen=True)
class Drift:
    nights: pl.DataFrame
    last_night: pl.DataFrame


def status(warehouse: Warehouse, task: str | None) -> Status:
    with _opened(warehouse, task) as database:
        return Status(
            str(warehouse.folder.root),
            database.frame("reports/tasks.sql", task=task),
            database.frame("reports/nights.sql", task=task, most=7),
            database.frame("reports/runs.sql", task=task),
        )


def models(warehouse: Warehouse, task: str | None) -> pl.DataFrame:
    with _opened(warehouse, task) as database:
        return database.frame("reports/models.sql", task=task)


def drift(warehouse: Warehouse, task: str | None, nights: int) -> Drift:
    with _opened(warehouse, task) as database:
        return Drift(
            database.frame("reports/nights.sql", task=task, most=nights),
            database.frame("reports/last_night.sql", task=task),
        )


@contextmanager
def _opened(warehouse: Warehouse, task: str | None) -> Iterator[Database]:
    with published(warehouse) as database:
        if task is not None:
            require_task(database, task)
        yield database
