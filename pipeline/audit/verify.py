"""Recomputes a scoring run from what is stored, and lists what differs."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import polars as pl

from pipeline.batches import in_parallel, slices
from pipeline.hashing import hash_texts
from pipeline.models.model import Model
from pipeline.models.storage import load_model
from pipeline.progress import progress
from warehouse.database import Database
from warehouse.errors import UserError
from warehouse.reading import idle_store, published
from warehouse.store import Warehouse

# A network's sums may differ in their last bits from machine to machine.
_TOLERANCE = 1e-4
_COLUMNS = dict.fromkeys(("doc_id", "what", "stored", "recomputed"), pl.String)


@dataclass(frozen=True)
class Verified:
    run_id: int
    task: str
    model_id: int
    answers: int
    # False if a writer held the store, so that only the published copy could be checked.
    store_checked: bool
    differences: pl.DataFrame


def verify(warehouse: Warehouse, run_id: int | None) -> Verified:
    """The published copy is recomputed. The store is too, unless its rows are the same."""
    with published(warehouse) as database:
        found = database.rows("upkeep/scoring_run.sql", run_id=run_id)
        if not found:
            raise UserError(
                f"Run {run_id} is not a scoring run."
                if run_id is not None
                else "Nothing has been scored yet."
            )
        scoring = found[0]
        answers, differences = _recompute(database, scoring)
        fingerprint = database.rows("upkeep/fingerprint.sql", **scoring)
    parts = [differences.with_columns(copy=pl.lit("published"))]
    with idle_store(warehouse) as store:
        if store and store.rows("upkeep/fingerprint.sql", **scoring) != fingerprint:
            in_store = _recompute(store, scoring)[1]
            if in_store.is_empty() and differences.is_empty():
                in_store = _difference("copies", "the store and the published copy differ")
            parts.append(in_store.with_columns(copy=pl.lit("store")))
    return Verified(
        scoring["run_id"],
        scoring["task"],
        scoring["model_id"],
        answers,
        store is not None,
        pl.concat(parts),
    )


def _recompute(database: Database, scoring: dict[str, Any]) -> tuple[int, pl.DataFrame]:
    keys = database.frame("upkeep/answered_keys.sql", **scoring).sort("doc_key")
    parts = [pl.DataFrame(schema=_COLUMNS)]
    if scoring["expected"] not in {None, len(keys)}:
        parts.append(_difference("number of answers", str(len(keys)), str(scoring["expected"])))
    if lost := keys["text_bytes"].null_count():
        parts.append(_difference("answers whose document is gone", str(lost), "0"))
    try:
        model = load_model(database, scoring["model_id"])
    except UserError as error:
        return len(keys), pl.concat([*parts, _difference("model", str(error).splitlines()[0])])

    def differences(part: slice) -> pl.DataFrame:
        with database.cursor() as cursor:
            stored = cursor.frame(
                "upkeep/stored_answers.sql", wanted=present[part].select("doc_key"), **scoring
            )
        advance(len(stored))
        return pl.concat(_compare(stored, model))

    present = keys.drop_nulls()
    with progress("Verifying", len(present)) as advance:
        parts += in_parallel(
            differences, slices(present["text_bytes"], model.batch_bytes), model.threads
        )
    return len(keys), pl.concat(parts)


def _compare(stored: pl.DataFrame, model: Model) -> Iterator[pl.DataFrame]:
    texts = stored["text"].fill_null("")
    fresh = model.answer(texts).answers.with_columns(
        pl.col("status").cast(pl.String),
        pl.col("stage").fill_null(model.stages[0]),
        text_hash=hash_texts(texts),
    )
    for column in fresh:
        old = stored[column.name]
        differs = old.ne_missing(column)
        if column.name == "confidence":
            differs = ((old - column).abs() > _TOLERANCE).fill_null(True)
        rows = pl.DataFrame(
            {"doc_id": stored["doc_id"], "stored": old, "recomputed": column}
        ).filter(differs)
        what = pl.lit(column.name.removesuffix("_hash"))
        yield rows.with_columns(what=what).select(pl.col(*_COLUMNS).cast(pl.String))


def _difference(what: str, stored: str, recomputed: str | None = None) -> pl.DataFrame:
    return pl.DataFrame([(None, what, stored, recomputed)], _COLUMNS, orient="row")
