"""A text gets each label whose score passes that label's cut-off, and at least its best one."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from pipeline.features.bag import Floats
from pipeline.models.decisions.decision import Calibration, Decision, Scores, best_sharpness

_LEAST_HITS, _LEAST_PRECISION = 5, 0.15


class SeveralLabels(Decision):
    """The first sharpness is for each label's chance, and the second for the whole set's."""

    is_exclusive = False
    merit = "macro_f1"

    def targets(self, labels: pl.Series) -> NDArray[np.bool_]:
        """A row of flags for each text."""
        return np.asarray(self.labels.indicator(labels).toarray(), bool)

    def log_loss(self, log_odds: NDArray[np.float64], targets: NDArray[np.bool_]) -> float:
        return float(np.logaddexp(0, np.where(targets, -log_odds, log_odds)).sum())

    def calibrate(
        self, scores: Scores, labels: pl.Series, has_evidence: NDArray[np.bool_]
    ) -> Calibration:
        from sklearn.linear_model import LogisticRegression

        values, truth = scores.values, self.targets(labels)
        # For a rare label, or one that the model cannot tell, the best F1 would give it to all.
        shared = _best_cutoff(values.ravel(), truth.ravel())
        own = [_best_cutoff(*pair) for pair in zip(values.T, truth.T, strict=True)]
        cutoffs = tuple((each if each.is_trustworthy else shared).score for each in own)
        sharpness = best_sharpness(lambda factor: _sigmoid(values * factor), truth)
        flags = _flags(values, cutoffs)
        # Two made-up rows, one right and one wrong, let this fit even where all answers are alike.
        evidence = np.append(_log_chance(values, flags, sharpness), [0, -20])[:, None]
        exact = np.append((flags == truth).all(axis=1), [True, False])
        fitted = LogisticRegression().fit(evidence, exact)
        slope, offset = float(fitted.coef_[0, 0]), float(fitted.intercept_[0])
        return Calibration((sharpness, slope), cutoffs=cutoffs, offset=offset)

    def output_chances(self, scores: Scores) -> Floats:
        return _sigmoid(scores.values * self.calibration.sharpness[0])

    def choose(self, scores: Scores) -> tuple[pl.Series, Floats]:
        sharpness, slope = self.calibration.sharpness
        is_retired = [name in self.calibration.retired for name in self.labels.names]
        flags = _flags(scores.values, np.where(is_retired, np.inf, self.calibration.cutoffs or 0))
        log_odds = slope * _log_chance(scores.values, flags, sharpness) + self.calibration.offset
        rows, classes = np.nonzero(flags)
        names = pl.Series(self.labels.names, dtype=pl.String).gather(classes)
        joined = pl.col("label").str.join(self.labels.separator or "")
        pairs = pl.DataFrame({"row": rows, "label": names})
        if self.classes != self.labels:
            pairs = pairs.unique().sort("row", "label")
        return pairs.group_by("row", maintain_order=True).agg(joined)["label"], _sigmoid(log_odds)

    def chance_against(self, chances: NDArray[np.float64], label: int) -> NDArray[np.float64]:
        return 1 - chances[:, label]

    def doubt(self, scores: Scores, labels: pl.Series) -> NDArray[np.float64]:
        """The chances are independent and may all be low, so the other class must be likely too."""
        _, likeliest_other = self._rivals(scores, labels)
        return np.asarray(np.minimum(super().doubt(scores, labels), 0.5 + likeliest_other / 2))


class _Cutoff(NamedTuple):
    score: float
    is_trustworthy: bool


def _best_cutoff(values: Floats, truth: NDArray[np.bool_]) -> _Cutoff:
    """The score from which on giving a label has the best F1."""
    order = np.argsort(-values)
    hits = np.cumsum(truth[order])
    best = int((hits / (np.arange(1, len(order) + 1) + truth.sum())).argmax())
    is_trustworthy = hits[best] >= _LEAST_HITS and hits[best] / (best + 1) >= _LEAST_PRECISION
    return _Cutoff(float(values[order[best : best + 2]].mean()), is_trustworthy)


def _flags(values: Floats, cutoffs: ArrayLike) -> NDArray[np.bool_]:
    flags = values >= np.asarray(cutoffs, np.float32)
    flags[np.arange(len(flags)), values.argmax(axis=1)] |= ~flags.any(axis=1)
    return flags


def _log_chance(values: Floats, flags: NDArray[np.bool_], sharpness: float) -> Floats:
    """Of exactly these labels, if each were independent of the others."""
    return np.asarray(np.log(_sigmoid(np.where(flags, values, -values) * sharpness)).sum(axis=1))


def _sigmoid(values: NDArray[np.floating[Any]]) -> Floats:
    return np.asarray(1 / (1 + np.exp(-np.clip(values, -60, 60))), np.float32)
