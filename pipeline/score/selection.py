"""Which documents a scoring run is about. They come a page at a time, so memory stays bounded."""

from collections.abc import Iterator

import polars as pl

from pipeline.score.request import ScoreRequest
from warehouse.runs import Run

_PAGE_KEYS = 2_000_000


def pending(run: Run) -> Iterator[pl.DataFrame]:
    first = run.store.value("scoring/first_pending_key.sql", task=run.task)
    return _pages(run, "scoring/pending.sql", first)


def in_scope(
    run: Run, model_id: int, request: ScoreRequest, first: int = 1
) -> Iterator[pl.DataFrame]:
    """For a shadow run or a rescoring. The column `due` marks those that it has yet to answer."""
    since = request.since and request.since.isoformat()
    scope = {"model_id": model_id, "rescore": request.rescore, "since": since, "run": request.run}
    return _pages(run, "scoring/in_scope.sql", first, **scope)


def _pages(run: Run, statement: str, first: int, /, **scope: object) -> Iterator[pl.DataFrame]:
    last = run.store.value(
        "select max(last_key) from record.sources where task = $task", task=run.task
    )
    for low in range(first, max(last or 0, first) + 1, _PAGE_KEYS):
        yield run.store.frame(statement, task=run.task, low=low, high=low + _PAGE_KEYS - 1, **scope)
