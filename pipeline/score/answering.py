"""Streams documents through a model, and commits their answers chunk by chunk."""

import time
from collections.abc import Callable
from typing import NamedTuple

import polars as pl

from pipeline.batches import in_parallel, slices
from pipeline.models.model import Answered
from pipeline.models.profile import Profile
from pipeline.progress import progress
from warehouse.database import Database
from warehouse.runs import Run

# A killed run loses at most about this much work.
CHUNK_ROWS = 250_000
CHUNK_SECONDS = 5
_LEAST_BATCH_BYTES = 100_000


class Engine(NamedTuple):
    """A model, here or on a cluster."""

    answer: Callable[[pl.Series], Answered]
    threads: int
    batch_bytes: int


def _texts(store: Database, keys: pl.DataFrame) -> pl.DataFrame:
    """Safe to call from any thread."""
    first, last = keys["doc_key"][0], keys["doc_key"][-1]
    span = {"first": first, "last": last, "unbroken": last - first + 1 == len(keys)}
    with store.cursor() as cursor:
        return cursor.frame("scoring/texts.sql", wanted=keys.select("doc_key"), **span)


class Answerer:
    def __init__(self, run: Run, engine: Engine, tokenizing: str | None) -> None:
        """With `tokenizing`, the texts' tokens are stored under that key."""
        self.run, self.engine, self.tokenizing = run, engine, tokenizing
        self.profile = Profile()

    def answer(self, documents: pl.DataFrame, bookkeeping: str | None = None) -> None:
        """Answer the documents, given as doc_key and text_bytes, in the order of their keys.

        The `bookkeeping` statement sees each chunk's keys, and commits with its answers.
        """
        documents, engine = documents.sort("doc_key"), self.engine
        fair_share = int(documents["text_bytes"].cast(pl.Int64).sum()) // (2 * engine.threads)
        size = min(engine.batch_bytes, max(fair_share, _LEAST_BATCH_BYTES))
        batches = [documents[part] for part in slices(documents["text_bytes"], size)]
        chunk: list[pl.DataFrame] = []
        due = time.monotonic() + CHUNK_SECONDS
        with progress(f"Scoring {self.run.task}", len(documents)) as advance:
            for done, answered in enumerate(in_parallel(self._batch, batches, engine.threads), 1):
                chunk.append(answered.answers)
                self.profile += answered.profile
                if self.tokenizing:
                    self._keep(answered.tokens, self.tokenizing)
                advance(len(answered.answers))
                if (
                    done == len(batches)
                    or sum(map(len, chunk)) >= CHUNK_ROWS
                    or time.monotonic() > due
                ):
                    self._commit(pl.concat(chunk), bookkeeping)
                    chunk, due = [], time.monotonic() + CHUNK_SECONDS

    def _batch(self, keys: pl.DataFrame) -> Answered:
        documents = _texts(self.run.store, keys)
        answers, profile, tokens = self.engine.answer(documents["text"])
        keyed = tokens.with_columns(documents["doc_key"]) if self.tokenizing else tokens.clear()
        return Answered(answers.with_columns(documents["doc_key"]), profile, keyed)

    def _keep(self, tokens: pl.DataFrame, key: str) -> None:
        stored = self.run.store.frame(
            "training/stored_tokens.sql", wanted=tokens.select("doc_key"), key=key
        )
        self.run.append(
            "token_lines", tokens.join(stored, on="doc_key", how="anti"), tokenizing=key
        )

    def _commit(self, answers: pl.DataFrame, bookkeeping: str | None) -> None:
        if bookkeeping:
            self.run.execute(bookkeeping, chunk=answers.select("doc_key"))
        self.run.append("answers", answers)
        self.run.count({"scored": len(answers)})
        self.run.commit()
