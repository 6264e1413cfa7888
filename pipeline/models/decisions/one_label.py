"""A text gets its best class. The confidence is that class's share of a softmax."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pipeline.features.bag import Floats
from pipeline.models.decisions.decision import Calibration, Decision, Scores, best_sharpness

_MOST_SCORES = 1_000_000
_LEAST_ROWS_A_STAGE = 30


class OneLabel(Decision):
    is_exclusive = True
    merit = "accuracy"

    def targets(self, labels: pl.Series) -> NDArray[np.int32]:
        """Each text's class number."""
        return np.asarray(self.labels.indicator(labels).indices, np.int32)

    def log_loss(self, log_odds: NDArray[np.float64], targets: NDArray[np.int32]) -> float:
        from scipy.special import log_softmax

        return float(-log_softmax(log_odds, axis=1)[np.arange(len(targets)), targets].sum())

    def calibrate(
        self, scores: Scores, labels: pl.Series, has_evidence: NDArray[np.bool_]
    ) -> Calibration:
        """A sharpness a stage, under which the confidences best foretell which are right."""
        targets, usable = self.targets(labels), np.flatnonzero(has_evidence)
        if not len(usable):
            return Calibration()

        def sharpness(rows: NDArray[np.int64]) -> float:
            rows = rows[:: len(rows) * scores.values.shape[1] // _MOST_SCORES + 1]
            sample = Scores(scores.values[rows])
            correct = sample.values.argmax(axis=1) == targets[rows]
            return best_sharpness(lambda factor: _best(sample, (factor,))[1], correct)

        stages = np.zeros(len(targets)) if scores.stages is None else scores.stages
        groups = [usable[stages[usable] == stage] for stage in range(int(stages.max()) + 1)]
        fitted = [
            sharpness(rows if len(rows) >= _LEAST_ROWS_A_STAGE else usable) for rows in groups
        ]
        return Calibration((fitted[0], fitted[-1]))

    def output_chances(self, scores: Scores) -> Floats:
        odds = _odds(scores, scores.values.max(axis=1), self.calibration.sharpness)
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))

    def choose(self, scores: Scores) -> tuple[pl.Series, Floats]:
        if len(self.classes) < len(self.labels):
            chances = self.probabilities(scores)
            names = pl.Series(self.classes.names, dtype=pl.String)
            return names.gather(chances.argmax(axis=1)), chances.max(axis=1).clip(max=1)
        best, confidence = _best(scores, self.calibration.sharpness)
        return pl.Series(self.labels.names, dtype=pl.String).gather(best), confidence

    def chance_against(self, chances: NDArray[np.float64], label: int) -> NDArray[np.float64]:
        """Added up, since one less a chance that is nearly 1 would be mostly rounding."""
        return np.asarray(np.delete(chances, label, axis=1).sum(axis=1))


def _best(scores: Scores, sharpness: tuple[float, ...]) -> tuple[NDArray[np.int64], Floats]:
    best = scores.values.argmax(axis=1)
    top = np.take_along_axis(scores.values, best[:, None], axis=1)[:, 0]
    return best, 1 / np.einsum("ij->i", _odds(scores, top, sharpness))


def _odds(scores: Scores, top: Floats, sharpness: tuple[float, ...]) -> Floats:
    """Each class's odds against the best one."""
    odds, factors = scores.values - top[:, None], np.asarray(sharpness, np.float32)
    odds *= factors[0] if scores.stages is None else factors[scores.stages, None]
    # Below this the result is a denormal number, which is slow and as good as zero.
    np.maximum(odds, -60, out=odds)
    return np.asarray(np.exp(odds, out=odds))
