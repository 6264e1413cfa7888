"""A trained model: texts in, answers out."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import msgspec
import numpy as np
import polars as pl

from pipeline.batches import CORES, in_parallel, slices
from pipeline.features.bag import Floats
from pipeline.features.texts import Texts
from pipeline.features.vocabulary import NO_TERMS
from pipeline.models.decisions import Calibration, Decision, decision_for
from pipeline.models.decisions.decision import Scores
from pipeline.models.kind import Kind
from pipeline.models.labels import Labels
from pipeline.models.profile import Profile
from pipeline.settings import Frozen, Settings

Result = TypeVar("Result")


class Probe(Frozen, frozen=True):
    text: str
    probabilities: tuple[float, ...]


class Card(Frozen, frozen=True, kw_only=True):
    """All of a model but its vocabulary and its weights."""

    settings: Settings
    # The class of each of the kind's outputs.
    labels: tuple[str, ...]
    label_separator: str | None
    calibration: Calibration = msgspec.field(default=Calibration(), name="decision")
    # What its answers to held-out rows looked like: the baseline until there are real nights.
    holdout: Profile = msgspec.field(default_factory=Profile)
    holdout_accuracy: float | None = None
    probes: tuple[Probe, ...] = ()
    versions: dict[str, str] = {}
    encoder_checksum: str | None = None
    # The settings that someone chose. Its successors start from them. Format 1 noted none.
    choices: dict[str, Any] | None = None

    @property
    def decision(self) -> Decision:
        return decision_for(Labels(self.labels, self.label_separator), self.calibration)


class Wanted(NamedTuple):
    """What to give beside the answers."""

    # How many of each text's likeliest classes.
    top: int = 0
    tokens: bool = False


ANSWERS_ONLY = Wanted()


class Answered(NamedTuple):
    # predicted, confidence, status and stage. The stage is null where the first one answered.
    answers: pl.DataFrame
    # ngrams and known_ngrams.
    counts: pl.DataFrame
    # row, rank, label and probability, for the texts that have an answer.
    top: pl.DataFrame | None = None
    tokens: pl.DataFrame | None = None


@dataclass(frozen=True)
class Model:
    card: Card
    classifier: Kind

    @cached_property
    def decision(self) -> Decision:
        return self.card.decision

    @property
    def classes(self) -> tuple[str, ...]:
        return self.decision.classes.names

    @property
    def terms(self) -> pl.DataFrame:
        vocabulary = self.classifier.vocabulary
        return NO_TERMS if vocabulary is None else vocabulary.terms

    @property
    def stages(self) -> tuple[str, ...]:
        return self.classifier.stages or (self.card.settings.model,)

    @property
    def threads(self) -> int:
        return 1 if self.classifier.uses_all_cores else CORES

    @property
    def batch_bytes(self) -> int:
        """More for a large vocabulary, which each batch must hash anew. Less where there are so
        many classes that the scores would outweigh the texts.
        """
        more = 2 if len(self.terms) > 200_000 and not self.classifier.encoder else 1
        return more * self.classifier.batch_bytes * 200 // max(len(self.card.labels), 200)

    @property
    def tolerance(self) -> float:
        """How far a chance may move on another machine, or under other versions of libraries.

        Sums then differ in their last bits, and an encoder that rounds to bytes magnifies that.
        """
        encoder = self.classifier.encoder
        return 0.1 if encoder and encoder.is_quantized else 0

    def with_card(self, **changes: Any) -> "Model":
        return replace(self, card=msgspec.structs.replace(self.card, **changes))

    def probabilities(self, raw: pl.Series) -> Floats:
        return self.decision.probabilities(self.scores(Texts(raw, self.card.settings)))

    def answer(self, raw: pl.Series, wanted: Wanted = ANSWERS_ONLY) -> Answered:
        texts = Texts(raw, self.card.settings)
        scores, has_evidence = self.scores(texts), self.classifier.has_evidence(texts)
        answers = self.decide(scores, pl.Series(has_evidence))
        return Answered(
            answers,
            self.classifier.ngram_counts(texts),
            self._top(scores, has_evidence, wanted.top) if wanted.top else None,
            texts.tokens if wanted.tokens else None,
        )

    def answer_all(self, raw: pl.Series) -> pl.DataFrame:
        return pl.concat(self.in_batches(lambda batch: self.answer(batch).answers, raw))

    def in_batches(self, work: Callable[[pl.Series], Result], raw: pl.Series) -> list[Result]:
        """Apply a function to any number of texts, on all cores. There is at least one batch."""
        parts = slices(raw.str.len_bytes(), self.batch_bytes // 2)
        if len(parts) <= 1:
            return [work(raw)]
        return list(in_parallel(lambda part: work(raw[part]), parts, self.threads))

    def decide(self, scores: Scores, has_evidence: pl.Series) -> pl.DataFrame:
        predicted, confidence = self.decision.choose(scores)
        stage = pl.lit(None, pl.String)
        if scores.stages is not None:
            stage = pl.lit(pl.Series([None, *self.stages[1:]]).gather(scores.stages))
        return pl.select(
            predicted=pl.when(has_evidence).then(predicted),
            confidence=pl.when(has_evidence).then(pl.Series(confidence)).otherwise(0),
            status=self.decision.status(predicted, confidence, has_evidence.to_numpy()),
            stage=stage,
        )

    def scores(self, texts: Texts) -> Scores:
        if not len(texts):  # Most libraries refuse a batch with no rows.
            return Scores(np.zeros((0, len(self.card.labels)), np.float32))
        return self.classifier.scores(texts)

    def _top(self, scores: Scores, has_evidence: np.ndarray, count: int) -> pl.DataFrame:
        rows = np.flatnonzero(has_evidence)
        chances = self.decision.probabilities(scores)[rows]
        # Scores also rank the classes whose chance rounds to 0 or 1.
        merits = scores.values[rows] if self.classes == self.card.labels else chances
        best = np.argsort(-merits, axis=1, kind="stable")[:, :count]
        columns = {
            "row": np.repeat(rows, best.shape[1]),
            "rank": np.tile(np.arange(1, best.shape[1] + 1, dtype=np.int16), len(rows)),
            "label": pl.Series(self.classes, dtype=pl.String).gather(best.ravel()),
            "probability": np.take_along_axis(chances, best, axis=1).ravel(),
        }
        return pl.DataFrame(columns)
