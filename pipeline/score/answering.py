"""Streams documents through a model, and commits their answers chunk by chunk."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import date
from typing import TYPE_CHECKING, NamedTuple

import polars as pl

from pipeline.batches import even_slices, in_parallel
from pipeline.models.model import Answered, Wanted
from pipeline.models.profile import Profile
from pipeline.progress import progress
from pipeline.registry.stored import add_missing_tokens
from pipeline.score.frontier import Frontier
from pipeline.score.selection import span_of
from warehouse.runs import Run
from warehouse.statements import statement

if TYPE_CHECKING:
    from pipeline.load.loading import RowKeys

# A killed run loses at most about this much work.
CHUNK_ROWS = 1_000_000
CHUNK_SECONDS = 5


class Engine(NamedTuple):
    """A model, here or on a cluster."""

    answer: Callable[[pl.Series, Wanted], Answered]
    threads: int
    batch_bytes: int


class _Batch(NamedTuple):
    keys: pl.Series
    answered: Answered
    days: dict[date | None, Profile]


@dataclass
class Answerer:
    run: Run
    task: str
    engine: Engine
    model_id: int
    top: int
    # If given, the texts' tokens are stored under this key.
    tokenizing: str | None
    # Those that have just been loaded, whose texts need not be read back.
    files: list["RowKeys"]
    frontier: Frontier = field(default_factory=Frontier)
    # Of all that it has answered, by the documents' own days.
    days: dict[date | None, Profile] = field(default_factory=dict)

    def answer(
        self, documents: pl.DataFrame, bookkeeping: Callable[[pl.DataFrame], None] | None = None
    ) -> None:
        """Answer the documents, given as doc_key and text_bytes, in the order of their keys.

        `bookkeeping` sees each chunk's keys, and what it writes is committed with their answers.
        """
        committed: list[pl.DataFrame] = []
        chunk: list[pl.DataFrame] = []
        due = time.monotonic() + CHUNK_SECONDS
        for keys, answered, days in self._answered(documents):
            chunk.append(answered.answers.with_columns(keys))
            self.frontier.advance(keys[-1], committed + chunk)
            for day, profile in days.items():
                self.days[day] = self.days.get(day, Profile()) + profile
            self._keep_top(keys, answered)
            if self.tokenizing and answered.tokens is not None:
                add_missing_tokens(self.run, answered.tokens.with_columns(keys), self.tokenizing)
            if sum(map(len, chunk)) >= CHUNK_ROWS or time.monotonic() > due:
                self._commit(pl.concat(chunk), bookkeeping)
                committed, chunk, due = chunk, [], time.monotonic() + CHUNK_SECONDS
        if chunk:
            self._commit(pl.concat(chunk), bookkeeping)

    def rank(self, documents: pl.DataFrame) -> None:
        """Keep the likeliest classes of documents that the model has answered before."""
        for keys, answered, _ in self._answered(documents):
            self._keep_top(keys, answered)

    def _answered(self, documents: pl.DataFrame) -> Iterator[_Batch]:
        documents, engine = documents.sort("doc_key"), self.engine
        parts = even_slices(documents["text_bytes"], engine.batch_bytes, 2 * engine.threads)
        batches = [documents[part] for part in parts]
        with progress(f"Scoring {self.task}", len(documents)) as advance:
            for batch in in_parallel(self._batch, batches, engine.threads):
                yield batch
                advance(len(batch.keys))

    def _batch(self, batch: pl.DataFrame) -> _Batch:
        documents = self._documents(batch["doc_key"])
        wanted = Wanted(self.top, tokens=bool(self.tokenizing))
        answered = self.engine.answer(documents["text"], wanted)
        days = Profile.by_day(answered.answers.hstack([*answered.counts, documents["day"]]))
        return _Batch(documents["doc_key"], answered, days)

    def _documents(self, keys: pl.Series) -> pl.DataFrame:
        for held in self.files:
            places = keys - held.first_key
            if places[0] >= 0 and places[-1] < len(held.texts):
                texts = held.texts[places[0] : places[-1] + 1].gather(places - places[0])
                return pl.DataFrame([keys, texts]).with_columns(day=None)
        with self.run.store.cursor() as cursor:
            return cursor.frame(statement("scoring/texts"), **span_of(keys))

    def _keep_top(self, keys: pl.Series, answered: Answered) -> None:
        if answered.top is not None:
            top = answered.top.with_columns(doc_key=keys.gather(answered.top["row"])).drop("row")
            stored = self.run.store.frame(
                statement("scoring/stored_scores"), wanted=keys.to_frame(), top=self.top
            ).filter(model_id=self.model_id)
            missing = top.join(stored, on=["doc_key", "label"], how="anti", maintain_order="left")
            self.run.append("answer_scores", missing, model_id=self.model_id)

    def _commit(
        self, answers: pl.DataFrame, bookkeeping: Callable[[pl.DataFrame], None] | None
    ) -> None:
        if bookkeeping:
            bookkeeping(answers.select("doc_key"))
        self.run.append("answers", answers)
        self.run.counts["scored"] += len(answers)
        self.run.commit()
