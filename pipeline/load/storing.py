"""Writes a staged file to the store, once its rows are identified."""

import polars as pl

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


def fill_in_labels(run: Run, task: str, staged: Staged, identity: Identity) -> int:
    """Give known documents the labels that they lacked. Returns how many have another already."""
    if not staged.labels or identity.skipped.is_empty():
        return 0
    given = staged.documents.select("position", "label").drop_nulls()
    given = given.join(identity.skipped.filter(~pl.col("forgotten")), on="position").unique(
        "doc_key"
    )
    stored = run.store.frame(statement("load/versions"), wanted=given.select("doc_key"))
    both = given.join(stored.select("doc_key", old_label="label"), on="doc_key")
    missing = both.filter(pl.col("old_label").is_null()).select("doc_key", "label")
    run.append("later_labels", missing, task=task, origin="load")
    return len(both.filter(pl.col("label") != pl.col("old_label")))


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
    corrected = retired.filter(pl.col("origin") != "load").drop_nulls("successor_key")
    run.append(
        "later_labels", corrected.select("label", "origin", doc_key="successor_key"), task=task
    )
