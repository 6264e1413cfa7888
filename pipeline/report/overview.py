"""What `status`, `models` and `drift` show."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import polars as pl

from pipeline.score.alarms import Alarm, open_alarms
from pipeline.summary import Summary
from pipeline.tasks import require_task
from warehouse.database import Database
from warehouse.reading import idle_store, published
from warehouse.statements import statement
from warehouse.store import Store


@dataclass(frozen=True)
class Status(Summary):
    warehouse: str
    tasks: pl.DataFrame
    nights: pl.DataFrame
    runs: pl.DataFrame


@dataclass(frozen=True)
class Drift(Summary):
    nights: pl.DataFrame
    last_night: pl.DataFrame
    # Those of the production model that nobody has cleared.
    alarms: list[Alarm]


def status(store: Store, task: str | None) -> Status:
    with _opened(store, task) as database:
        return Status(
            str(store.folder.root),
            database.frame(statement("reports/tasks"), task=task),
            database.frame(statement("reports/nights"), task=task, most=7),
            database.frame(statement("reports/runs"), task=task),
        )


def models(store: Store, task: str | None) -> pl.DataFrame:
    from pipeline.report.model_list import list_models

    with _opened(store, task) as database:
        return list_models(database, task)


def drift(store: Store, task: str | None, nights: int) -> Drift:
    with _opened(store, task) as database:
        return Drift(
            database.frame(statement("reports/nights"), task=task, most=nights),
            database.frame(statement("reports/last_night"), task=task),
            open_alarms(database, task),
        )


@contextmanager
def _opened(store: Store, task: str | None) -> Iterator[Database]:
    """The store answers as fast after years, where the published copy has a file for each night."""
    with published(store) as copy, idle_store(store.folder) as direct:
        database = direct or copy
        if task is not None:
            require_task(database, task)
        yield database
