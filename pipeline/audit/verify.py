"""Recomputes a scoring run from what is stored, and lists what differs."""

from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from pipeline.batches import in_parallel, slices
from pipeline.models.model import Model
from pipeline.progress import progress
from pipeline.registry.stored import load_model
from pipeline.summary import Summary
from warehouse.comparing import unequal_files
from warehouse.database import Database
from warehouse.errors import UserError
from warehouse.hashing import hash_texts
from warehouse.reading import damaged_files, idle_store, published
from warehouse.statements import statement
from warehouse.store import Store

# A network's sums may differ in their last bits from machine to machine.
_TOLERANCE = 1e-4
_COLUMNS = dict.fromkeys(("doc_id", "what", "stored", "recomputed"), pl.String)


@dataclass(frozen=True)
class Verified(Summary):
    run_id: int
    task: str
    model_id: int
    answers: int
    # False if a writer held the store, so that only the published copy could be checked.
    store_checked: bool
    differences: pl.DataFrame


@dataclass(frozen=True)
class _Scoring:
    run_id: int
    task: str
    model_id: int
    # How many of its answers should be left, unless it was cut short.
    expected: int | None


def verify(store: Store, run_id: int | None) -> Verified:
    """Compare the whole published copy with the store, and recompute the run. Mends nothing that
    it reports.
    """
    folder = store.folder
    folder.require()
    unequal = [] if folder.holder.exists() else damaged_files(folder)
    if not unequal:
        with published(store):
            pass  # Lets it catch up with a move, an upgrade or a writer that died.
    results: dict[str, tuple[int, pl.DataFrame]] = {}
    scoring = None
    with idle_store(folder) as database:
        if database:
            scoring = _scoring(database, run_id)
            unequal = sorted({*unequal, *unequal_files(database, folder)})
            if unequal:
                results["store"] = _recompute(database, scoring)
    with ExitStack() as stack:
        if results:  # What cannot be read is among the unequal files.
            stack.enter_context(suppress(Exception))
            copy = stack.enter_context(Database.open_read_only(folder.query))
        else:
            copy = stack.enter_context(published(store))
        scoring = scoring or _scoring(copy, run_id)
        results["published"] = _recompute(copy, scoring)
    assert scoring
    parts = [found.with_columns(copy=pl.lit(name)) for name, (_, found) in results.items()]
    if not any(map(len, parts)) or "published" not in results or damaged_files(folder):
        parts += [_unequal(path).with_columns(copy=pl.lit("published")) for path in unequal]
    answers, _ = next(iter(results.values()))
    return Verified(
        scoring.run_id, scoring.task, scoring.model_id, answers, bool(database), pl.concat(parts)
    )


def _scoring(database: Database, run_id: int | None) -> _Scoring:
    if found := database.rows(statement("verifying/scoring_run"), run_id=run_id):
        return _Scoring(**found[0])
    if run_id is None:
        raise UserError("Nothing has been scored yet.")
    raise UserError(f"Run {run_id} is not a scoring run.")


def _recompute(database: Database, scoring: _Scoring) -> tuple[int, pl.DataFrame]:
    """The number of the run's answers, and the differences."""
    keys = database.frame(statement("verifying/answered_keys"), run_id=scoring.run_id)
    parts = [pl.DataFrame(schema=_COLUMNS)]
    if scoring.expected not in {None, len(keys)}:
        parts.append(_difference("number of answers", str(len(keys)), str(scoring.expected)))
    if lost := keys["text_bytes"].null_count():
        parts.append(_difference("answers whose document is gone", str(lost), "0"))
    try:
        model = load_model(database, scoring.model_id, as_of=scoring.run_id)
    except UserError as error:
        return len(keys), pl.concat([*parts, _difference("model", str(error).splitlines()[0])])

    def differences(part: slice) -> pl.DataFrame:
        with database.cursor() as cursor:
            stored = cursor.frame(
                statement("verifying/stored_answers"),
                wanted=present[part].select("doc_key"),
                run_id=scoring.run_id,
            )
        advance(len(stored))
        return pl.concat(_compare(stored, model))

    present = keys.drop_nulls().sort("doc_key")
    with progress("Verifying", len(present)) as advance:
        batches = slices(present["text_bytes"], model.batch_bytes)
        parts += in_parallel(differences, batches, model.threads)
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
            is_encoded = (fresh["stage"] != model.stages[0]).cast(pl.Float64)
            allowed = _TOLERANCE + is_encoded * model.tolerance
            differs = ((old - column).abs() > allowed).fill_null(True)
        rows = pl.DataFrame({"doc_id": stored["doc_id"], "stored": old, "recomputed": column})
        rows = rows.filter(differs).with_columns(what=pl.lit(column.name.removesuffix("_hash")))
        yield rows.select(pl.col(*_COLUMNS).cast(pl.String))


def _unequal(path: Path) -> pl.DataFrame:
    fault = "is not as the store has it" if path.exists() else "is missing"
    return _difference("file", f"{path} {fault}")


def _difference(what: str, stored: str, recomputed: str | None = None) -> pl.DataFrame:
    return pl.DataFrame([(None, what, stored, recomputed)], _COLUMNS, orient="row")
