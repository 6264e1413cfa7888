"""A task's unlabelled texts, and the vectors that are kept of them."""

from datetime import datetime

import polars as pl

from warehouse.database import Database
from warehouse.statements import statement

_LATEST = 200_000
_MOST_TEXTS, _MOST_BYTES = 20_000, 8_000_000


def unlabelled(database: Database, task: str, since: datetime | None = None) -> pl.DataFrame:
    """doc_key, text_hash, text_bytes, run_id and copies, in an order that is as good as random."""
    start = since and since.isoformat()
    # With a time, the documents may be any. Twice the number leaves room for corrected ones.
    floor = statement("labels/recent_floor")
    first = None if since else database.value(floor, task=task, count=2 * _LATEST)
    scope = {"task": task, "since": start, "first": first or 0, "most": _LATEST}
    return database.frame(statement("labels/unlabelled"), **scope)


def sample(documents: pl.DataFrame) -> pl.DataFrame:
    """As many of the first as an encoder reads in a minute or two."""
    first = documents.head(_MOST_TEXTS)
    return first.filter(
        pl.col("text_bytes").cast(pl.Int64).cum_sum().shift(fill_value=0) < _MOST_BYTES
    )


def with_texts(database: Database, documents: pl.DataFrame) -> pl.DataFrame:
    """Blank ones are left out."""
    texts = database.frame(statement("labels/texts"), wanted=documents.select("doc_key"))
    written = texts.filter(pl.col("text").str.contains(r"\S"))
    return documents.join(written, on="doc_key", maintain_order="left")


def stored_vectors(database: Database, documents: pl.DataFrame) -> pl.DataFrame:
    """doc_key, text, encoder and vector."""
    found = database.frame(statement("labels/stored_vectors"), wanted=documents.select("doc_key"))
    return found.join(documents.select("doc_key", "text"), on="doc_key")
