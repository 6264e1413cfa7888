"""What every sort of decision must do."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pipeline.features.bag import Floats
from pipeline.models.labels import Labels
from pipeline.settings import Frozen

# Above any confidence, so that every answer goes to review.
UNREACHABLE = 2.0
_NAMES = ["ok", "review", "no_evidence"]
_STATUSES = pl.Series(_NAMES, dtype=pl.Enum(_NAMES))


class Scores(NamedTuple):
    # A row a text and a column a class. Higher is likelier, on a scale like that of log-odds.
    values: Floats
    # For a kind with several stages, the number of the one that answered each text.
    stages: NDArray[np.int8] | None = None


class Calibration(Frozen, frozen=True):
    """The numbers that a decision has fitted on held-out rows."""

    # What the scores are multiplied by, for each stage. It cannot change their order.
    sharpness: tuple[float, ...] = (1.0, 1.0)
    # An answer less confident than this goes to review.
    threshold: float = 0.0
    # With several labels: the score at which each is given, and a shift of the whole set's odds.
    cutoffs: tuple[float, ...] | None = None
    offset: float = 0.0
    # Those classes' own, in place of the general one.
    class_thresholds: dict[str, float] = {}
    # Classes that it has learnt, and that its task no longer has.
    retired: tuple[str, ...] = ()


@dataclass(frozen=True)
class Decision(ABC):
    # The name of each of the kind's outputs. After a merge, several share one.
    labels: Labels
    calibration: Calibration

    # Whether the classes compete. Where they do not, a kind learns each one on its own.
    is_exclusive: ClassVar[bool]
    # The figure by which one model is better than another.
    merit: ClassVar[str]

    @cached_property
    def classes(self) -> Labels:
        return Labels(tuple(sorted(set(self.labels.names))), self.labels.separator)

    @abstractmethod
    def targets(self, labels: pl.Series) -> NDArray[Any]:
        """What a kind learns to give for these labels."""

    @abstractmethod
    def log_loss(self, log_odds: NDArray[np.float64], targets: NDArray[Any]) -> float:
        """The sum over the texts."""

    @abstractmethod
    def calibrate(
        self, scores: Scores, labels: pl.Series, has_evidence: NDArray[np.bool_]
    ) -> Calibration:
        """All but the threshold."""

    @abstractmethod
    def output_chances(self, scores: Scores) -> Floats:
        """The chance of each output."""

    @abstractmethod
    def choose(self, scores: Scores) -> tuple[pl.Series, Floats]:
        """Each text's answer, and the chance that it is exactly right."""

    @abstractmethod
    def chance_against(self, chances: NDArray[np.float64], label: int) -> NDArray[np.float64]:
        """That each text does not have a label."""

    def doubt(self, scores: Scores, labels: pl.Series) -> NDArray[np.float64]:
        """From 0 to 1: how much likelier another class is than those that each text has."""
        least_likely_given, likeliest_other = self._rivals(scores, labels)
        return np.asarray(likeliest_other / (likeliest_other + least_likely_given + 1e-30))

    def probabilities(self, scores: Scores) -> Floats:
        """The chance of each of `classes`."""
        chances = self.output_chances(scores)
        if self.classes == self.labels:
            return chances
        _, places = np.unique(np.array(self.labels.names, object), return_inverse=True)
        order = np.argsort(places, kind="stable")
        starts = np.flatnonzero(np.diff(places[order], prepend=-1))
        merge = np.add if self.is_exclusive else np.maximum
        return np.asarray(merge.reduceat(chances[:, order], starts, axis=1))

    def is_unsure(self, predicted: pl.Series, confidence: Floats) -> NDArray[np.bool_]:
        """An answer with several labels must pass the threshold of each."""
        fitted = self.calibration
        own = fitted.class_thresholds | dict.fromkeys(fitted.retired, UNREACHABLE)
        if not own:
            return confidence < fitted.threshold
        each = pl.element().replace_strict(own, default=fitted.threshold, return_dtype=pl.Float32)
        return np.asarray(
            confidence < self.labels.lists(predicted).list.eval(each).list.max().to_numpy()
        )

    def status(
        self, predicted: pl.Series, confidence: Floats, has_evidence: NDArray[np.bool_]
    ) -> pl.Series:
        is_unsure = self.is_unsure(predicted, confidence)
        return _STATUSES.gather(np.where(has_evidence, is_unsure, 2).astype(np.uint8))

    def _rivals(self, scores: Scores, labels: pl.Series) -> tuple[NDArray[Any], NDArray[Any]]:
        chances, given = self.probabilities(scores), self.labels.indicator(labels).toarray() > 0
        least_likely_given = np.where(given, chances, 1).min(axis=1).astype(float)
        return least_likely_given, np.where(given, 0, chances).max(axis=1)


def best_sharpness(chances_under: Callable[[float], Floats], happened: NDArray[np.bool_]) -> float:
    """The factor under which the chances best foretell what happened."""
    from scipy.optimize import minimize_scalar

    # As in Platt's method, n right answers in a row show only a chance of (n + 1) / (n + 2).
    targets = np.where(happened, 1 - 1 / (happened.sum() + 2), 1 / ((~happened).sum() + 2))

    def loss(log_factor: float) -> float:
        chances = np.clip(chances_under(float(np.exp(log_factor))).astype(float), 1e-7, 1 - 1e-7)
        return float(-np.mean(targets * np.log(chances) + (1 - targets) * np.log1p(-chances)))

    return float(np.exp(minimize_scalar(loss, bounds=(-5, 4), options={"xatol": 0.005}).x))
