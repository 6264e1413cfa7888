"""From any kind's scores to a label, a calibrated confidence and a status."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pipeline.features.bag import Floats
from pipeline.models.kind import Scores
from pipeline.settings import Frozen

_NAMES = ["ok", "review", "no_evidence"]
_STATUSES = pl.Series(_NAMES, dtype=pl.Enum(_NAMES))


class Decision(Frozen, frozen=True):
    # What the scores are multiplied by, for each stage. It cannot change their order.
    sharpness: tuple[float, ...] = (1.0, 1.0)
    # An answer less confident than this goes to review.
    threshold: float = 0.0
    # In a multi-label task: the score at which each label is given, and a shift of all its odds.
    cutoffs: tuple[float, ...] | None = None
    offset: float = 0.0

    def probabilities(self, scores: Scores) -> Floats:
        if self.cutoffs is not None:
            return _sigmoid(scores.values * self.sharpness[0])
        odds = self._odds(scores, scores.values.max(axis=1))
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))

    def choose(self, scores: Scores) -> tuple[NDArray[Any], Floats]:
        """Each text's class number or row of flags, and the chance that it is exactly right."""
        if self.cutoffs is not None:
            return self._choose_several(scores.values)
        best = scores.values.argmax(axis=1)
        top = np.take_along_axis(scores.values, best[:, None], axis=1)[:, 0]
        return best, 1 / np.einsum("ij->i", self._odds(scores, top))

    def log_chance(self, values: Floats, flags: NDArray[np.bool_]) -> Floats:
        """Of exactly these labels, if each were independent of the others."""
        agreement = _sigmoid(np.where(flags, values, -values) * self.sharpness[0])
        return np.asarray(np.log(agreement).sum(axis=1))

    def status(self, confidence: Floats, has_evidence: NDArray[np.bool_]) -> pl.Series:
        codes = np.where(has_evidence, confidence < self.threshold, 2).astype(np.uint8)
        return _STATUSES.gather(codes)

    def _odds(self, scores: Scores, top: Floats) -> Floats:
        """Each class's odds against the best one."""
        odds = scores.values - top[:, None]
        sharpness = np.asarray(self.sharpness, np.float32)
        odds *= sharpness[0] if scores.stages is None else sharpness[scores.stages, None]
        # Below this the result is a denormal number, which is slow and as good as zero.
        np.maximum(odds, -60, out=odds)
        return np.asarray(np.exp(odds, out=odds))

    def _choose_several(self, values: Floats) -> tuple[NDArray[np.bool_], Floats]:
        flags = values >= np.asarray(self.cutoffs, np.float32)
        flags[np.arange(len(flags)), values.argmax(axis=1)] |= ~flags.any(axis=1)
        return flags, _sigmoid(self.sharpness[1] * self.log_chance(values, flags) + self.offset)


def _sigmoid(values: NDArray[np.floating[Any]]) -> Floats:
    return np.asarray(1 / (1 + np.exp(-np.clip(values, -60, 60))), np.float32)
