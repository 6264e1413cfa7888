"""Writes a staged file to the store, once its rows are identified."""

from typing import NamedTuple

import polars as pl

from pipeline.labels.present_names import Names
from pipeline.load.identity import Identity
from pipeline.load.replacing import successors
from pipeline.load.staging import Staged
from warehouse.runs import Run
from warehouse.statements import statement

# DuckDB spreads a long insert over its threads, and a short one not.
_INSERT_BYTES = 60_000_000


def store_documents(
    run: Run, task: str, staged: Staged, identity: Identity, source_id: int, first_key: int
) -> None:
    """The row at position n gets the key `first_key + n`, unless it is skipped."""
    is_new = pl.repeat(True, staged.rows, eager=True).scatter(identity.skipped["position"], False)
    if is_new.any():
        for batch in staged.documents.joined(_INSERT_BYTES):
            new = batch.filter(is_new.gather(batch["position"]))
            keyed = new.with_columns(doc_key=first_key + pl.col("position")).drop("position")
            run.append("document_versions", keyed, task=task, source_id=source_id)
    if not staged.has_ids and not identity.is_repeat:
        run.append("known_rows", _as_spans(identity.skipped), source_id=source_id)
    run.append("superseded", identity.edited.to_frame())
    if len(identity.replaced):
        hashes = staged.documents.select("position", "id_hash", "text_hash", "extra_hash")
        _retire(run, task, identity.replaced, hashes.filter(is_new), first_key)


class LateLabels(NamedTuple):
    """What became of the labels that a file gives to known documents."""

    filled: int = 0
    # New documents that are now for training or testing.
    moved: int = 0
    # Documents that have another label already.
    others: int = 0


def fill_in_labels(
    run: Run, task: str, staged: Staged, identity: Identity, names: Names
) -> LateLabels:
    """Give known documents the labels that they lacked, and new ones their row's split."""
    if not staged.labels or identity.skipped.is_empty():
        return LateLabels()
    given = staged.documents.select("position", "label", "split")
    given = given.with_columns(names.as_labels(given["label"], staged.label_separator))
    known = identity.skipped.filter(~pl.col("forgotten"))
    given = given.drop_nulls().join(known, on="position").unique("doc_key")
    stored = run.store.frame(statement("load/versions"), wanted=given.select("doc_key"))
    both = given.join(stored.select("doc_key", old_label="label", old_split="split"), on="doc_key")
    fitting = both.filter(pl.col("old_label").fill_null(pl.col("label")) == pl.col("label"))
    lacks = pl.col("old_label").is_null()
    moves = (pl.col("old_split") == "new") & (pl.col("split") != "new")
    fresh = fitting.filter(lacks | moves).select("doc_key", "label", pl.when(moves).then("split"))
    run.append("later_labels", fresh, task=task, origin="load", given_by=run.run_id)
    return LateLabels(len(fitting.filter(lacks)), fresh["split"].count(), len(both) - len(fitting))


def _as_spans(skipped: pl.DataFrame) -> pl.DataFrame:
    """Neighbouring rows with rising keys, such as a whole earlier night, take one row."""
    span = (pl.col("position").diff() != 1) | (pl.col("doc_key").diff() != 1)
    return (
        skipped.drop_nulls("doc_key")
        .group_by(span=span.fill_null(True).cum_sum())
        .agg(
            first_position=pl.col("position").min(),
            first_key=pl.col("doc_key").min(),
            length=pl.len(),
        )
        .drop("span")
    )


def _retire(run: Run, task: str, keys: pl.Series, new_rows: pl.DataFrame, first_key: int) -> None:
    """No reload overrides a correction: it passes from a retired document to its successor."""
    retired = run.store.frame(statement("load/versions"), wanted=keys.to_frame())
    retired = retired.join(successors(retired, new_rows), on="doc_key", how="left")
    retired = retired.with_columns(successor_key=first_key + pl.col("position"))
    run.append("superseded", retired.select("doc_key", "successor_key"))
    successions = retired.select("doc_key", "successor_key").drop_nulls()
    inherited = run.store.frame(statement("load/inherited_labels"), successions=successions)
    run.append("later_labels", inherited, task=task)
