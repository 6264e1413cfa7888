"""Which documents a scoring run is about. They come a page at a time, so memory stays bounded."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from pipeline.score.request import ScoreRequest
from warehouse.database import Database
from warehouse.statements import statement

_PAGE_KEYS = 2_000_000


def pending(store: Database, task: str) -> Iterator[pl.DataFrame]:
    first = store.value(statement("scoring/first_pending_key"), task=task)
    return _pages(store, task, statement("scoring/pending"), first)


def in_scope(
    store: Database, task: str, model_id: int, request: ScoreRequest, first: int = 1
) -> Iterator[pl.DataFrame]:
    """For a shadow run or a rescoring. The column `due` marks those that it has yet to answer."""
    since = request.since and request.since.isoformat()
    scope = {"model_id": model_id, "rescore": request.rescore, "since": since, "run": request.run}
    return _pages(store, task, statement("scoring/in_scope"), first, **scope)


def reported(store: Database, task: str, model_id: int, request: ScoreRequest) -> pl.DataFrame:
    """What a run without files gives out: its scope, or else the last scoring that had any work."""
    if request.is_nightly:
        documents = store.frame(statement("scoring/latest_documents"), task=task)
    else:
        documents = pl.concat(in_scope(store, task, model_id, request))
    return documents.sort("doc_key")


def span_of(keys: pl.Series) -> dict[str, Any]:
    """What a statement needs to find some rising keys. Neighbours need only their range."""
    first, last = (keys[0], keys[-1]) if len(keys) else (1, 0)
    unbroken = last - first + 1 == len(keys)
    wanted = (keys.clear() if unbroken else keys).to_frame("doc_key")
    return {"first": first, "last": last, "unbroken": unbroken, "wanted": wanted}


def _pages(
    store: Database, task: str, sql: str, first: int, **scope: object
) -> Iterator[pl.DataFrame]:
    last = store.value("select max(last_key) from record.sources where task = $task", task=task)
    for low in range(first, max(last or 0, first) + 1, _PAGE_KEYS):
        yield store.frame(sql, task=task, low=low, high=low + _PAGE_KEYS - 1, **scope)
