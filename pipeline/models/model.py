"""A trained model: texts in, answers out."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import msgspec
import polars as pl

from pipeline.batches import BATCH_BYTES, CORES
from pipeline.features.bag import Bag
from pipeline.features.vocabulary import Vocabulary
from pipeline.models.decision import Decision
from pipeline.models.kind import Kind, Scores
from pipeline.models.labels import Labels
from pipeline.models.profile import Profile
from pipeline.settings import Frozen, Settings
from pipeline.text.tokens import tokenize


class Probe(Frozen, frozen=True):
    text: str
    probabilities: tuple[float, ...]


class Card(Frozen, frozen=True, kw_only=True):
    """All of a model but its vocabulary and its weights."""

    settings: Settings
    labels: tuple[str, ...]
    label_separator: str | None
    decision: Decision = Decision()
    # What its answers to held-out rows looked like: the baseline until there are real nights.
    holdout: Profile = msgspec.field(default_factory=Profile)
    holdout_accuracy: float | None = None
    probes: tuple[Probe, ...] = ()
    versions: dict[str, str] = {}
    encoder_checksum: str | None = None


class Answered(NamedTuple):
    # predicted, confidence, status and stage. The stage is null where the first one answered.
    answers: pl.DataFrame
    profile: Profile
    tokens: pl.DataFrame


@dataclass(frozen=True)
class Model:
    card: Card
    vocabulary: Vocabulary
    classifier: Kind

    @property
    def labels(self) -> Labels:
        return Labels(self.card.labels, self.card.label_separator)

    @property
    def stages(self) -> tuple[str, ...]:
        return self.classifier.stages or (self.card.settings.model,)

    @property
    def threads(self) -> int:
        return 1 if self.classifier.uses_all_cores else CORES

    @property
    def batch_bytes(self) -> int:
        """Less where there are so many classes that the scores would outweigh the texts."""
        return BATCH_BYTES * 200 // max(len(self.card.labels), 200)

    def with_card(self, **changes: Any) -> "Model":
        return replace(self, card=msgspec.structs.replace(self.card, **changes))

    def bag(self, texts: pl.Series) -> Bag:
        return Bag(tokenize(texts, self.card.settings), self.vocabulary)

    def scores(self, texts: pl.Series) -> Scores:
        return self.classifier.scores(texts, self.bag(texts))

    def answer(self, texts: pl.Series) -> Answered:
        bag = self.bag(texts)
        answers = self.decide(self.classifier.scores(texts, bag), pl.Series(bag.has_evidence))
        return Answered(answers, Profile.of(answers, bag.ngrams, bag.known_ngrams), bag.tokens)

    def decide(self, scores: Scores, has_evidence: pl.Series) -> pl.DataFrame:
        choices, confidence = self.card.decision.choose(scores)
        stage = pl.lit(None, pl.String)
        if scores.stages is not None:
            stage = pl.lit(pl.Series([None, *self.stages[1:]]).gather(scores.stages))
        return pl.select(
            predicted=pl.when(has_evidence).then(self.labels.spell(choices)),
            confidence=pl.when(has_evidence).then(pl.Series(confidence)).otherwise(0),
            status=self.card.decision.status(confidence, has_evidence.to_numpy()),
            stage=stage,
        )
