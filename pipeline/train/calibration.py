"""Fits the decision on held-out rows: what a confidence means, and when to ask a person."""

from collections.abc import Callable
from dataclasses import dataclass

import msgspec
import numpy as np
import polars as pl
from numpy.typing import NDArray

from pipeline.features.bag import Floats
from pipeline.models.decision import Decision
from pipeline.models.kind import Scores
from pipeline.models.model import Model
from pipeline.models.profile import Profile
from pipeline.train.evaluation import HeldOut

# Without a `precision` setting: aim for this accuracy, but never review more than this share.
DEFAULT_PRECISION = 0.95
MOST_REVIEWED = 0.2
# Above any confidence, so that every answer goes to review.
UNREACHABLE = 2.0
_ONE_SIDED_95 = 1.645
_LEAST_HITS, _LEAST_PRECISION = 5, 0.15
_MOST_SCORES = 1_000_000


@dataclass(frozen=True)
class Calibrated:
    # The held-out model, with its decision and its baseline.
    model: Model
    # The held-out rows beside their answers.
    answers: pl.DataFrame


def calibrate(held: HeldOut) -> Calibrated:
    model, evidence = held.model, held.rows["has_evidence"]
    truth = model.labels.indicator(held.rows["label"])
    usable = np.flatnonzero(evidence.to_numpy())
    decision = Decision()
    if model.labels.separator:
        decision = _fit_several(held.scores.values, truth.toarray() > 0)
    elif len(usable):
        decision = _fit_single(held.scores, truth.indices, usable)
    answers = model.with_card(decision=decision).decide(held.scores, evidence)
    correct = (answers["predicted"] == held.rows["label"]).fill_null(False)
    threshold = _threshold(
        answers["confidence"].to_numpy()[usable],
        correct.to_numpy()[usable],
        model.card.settings.precision,
    )
    model = model.with_card(decision=msgspec.structs.replace(decision, threshold=threshold))
    answers = model.decide(held.scores, evidence)
    profile = Profile.of(answers, held.ngrams, held.known_ngrams)
    model = model.with_card(holdout=profile, holdout_accuracy=correct.sum() / len(correct))
    return Calibrated(model, held.rows.select("doc_key", "label", "fold").hstack(answers))


def uncalibrated(model: Model) -> Model:
    """For a corpus too small to hold any row out."""
    cutoffs = (0.0,) * len(model.labels) if model.labels.separator else None
    threshold = UNREACHABLE if model.card.settings.precision else 0
    return model.with_card(decision=Decision(threshold=threshold, cutoffs=cutoffs))


def _fit_single(scores: Scores, targets: NDArray[np.int32], usable: NDArray[np.int64]) -> Decision:
    """One sharpness for each stage, under which the confidences best foretell which are right."""

    def sharpness(rows: NDArray[np.int64]) -> float:
        rows = rows[:: len(rows) * scores.values.shape[1] // _MOST_SCORES + 1]
        sample = Scores(scores.values[rows])
        correct = sample.values.argmax(axis=1) == targets[rows]
        return _best_factor(lambda factor: Decision((factor,)).choose(sample)[1], correct)

    stages = np.zeros(len(targets)) if scores.stages is None else scores.stages
    groups = [usable[stages[usable] == stage] for stage in range(int(stages.max()) + 1)]
    fitted = [sharpness(rows if len(rows) >= 30 else usable) for rows in groups]
    return Decision((fitted[0], fitted[-1]))


def _fit_several(values: Floats, truth: NDArray[np.bool_]) -> Decision:
    from sklearn.linear_model import LogisticRegression

    # For a rare label, or one that the model cannot tell, the best F1 is to give it to all texts.
    shared = _best_cutoff(values.ravel(), truth.ravel())[0]
    own = [_best_cutoff(*pair) for pair in zip(values.T, truth.T, strict=True)]
    cutoffs = tuple(
        cutoff if hits >= _LEAST_HITS and precision >= _LEAST_PRECISION else shared
        for cutoff, hits, precision in own
    )
    sharpness = _best_factor(
        lambda f: Decision((f,), cutoffs=cutoffs).probabilities(Scores(values)), truth
    )
    raw = Decision((sharpness, 1), cutoffs=cutoffs)
    flags, _ = raw.choose(Scores(values))
    # Two made-up rows, one right and one wrong, let this fit even where all answers are alike.
    evidence = np.append(raw.log_chance(values, flags), [0, -20])[:, None]
    exact = np.append((flags == truth).all(axis=1), [True, False])
    fitted = LogisticRegression().fit(evidence, exact)
    slope, offset = float(fitted.coef_[0, 0]), float(fitted.intercept_[0])
    return Decision((sharpness, slope), cutoffs=cutoffs, offset=offset)


def _best_factor(chances_under: Callable[[float], Floats], happened: NDArray[np.bool_]) -> float:
    from scipy.optimize import minimize_scalar

    # As in Platt's method, n right answers in a row show only a chance of (n + 1) / (n + 2).
    targets = np.where(happened, 1 - 1 / (happened.sum() + 2), 1 / ((~happened).sum() + 2))

    def loss(log_factor: float) -> float:
        chances = np.clip(chances_under(float(np.exp(log_factor))).astype(float), 1e-7, 1 - 1e-7)
        return float(-np.mean(targets * np.log(chances) + (1 - targets) * np.log1p(-chances)))

    return float(np.exp(minimize_scalar(loss, bounds=(-5, 4), options={"xatol": 0.005}).x))


def _best_cutoff(values: Floats, truth: NDArray[np.bool_]) -> tuple[float, int, float]:
    """The score from which on giving a label has the best F1, and its hits and precision there."""
    order = np.argsort(-values)
    hits = np.cumsum(truth[order])
    best = int((hits / (np.arange(1, len(order) + 1) + truth.sum())).argmax())
    return float(values[order[best : best + 2]].mean()), int(hits[best]), hits[best] / (best + 1)


def _threshold(confidence: Floats, correct: NDArray[np.bool_], precision: float | None) -> float:
    """The lowest confidence from which on the answers are accurate enough."""
    if not len(confidence):
        return UNREACHABLE if precision else 0
    order = np.argsort(-confidence, kind="stable")
    confidence, count = confidence[order], np.arange(1, len(order) + 1)
    accuracy = np.cumsum(correct[order]) / count
    enough = (
        _lower_bound(accuracy, count) >= precision if precision else accuracy >= DEFAULT_PRECISION
    )
    enough[:-1] &= confidence[:-1] > confidence[1:]  # Equal confidences pass or fail together.
    threshold = float(confidence[enough][-1]) if enough.any() else UNREACHABLE
    if precision:
        return threshold
    return min(max(threshold, 0.5), float(np.quantile(confidence, MOST_REVIEWED)))


def _lower_bound(share: NDArray[np.float64], count: NDArray[np.int64]) -> NDArray[np.float64]:
    """Wilson's."""
    z2 = _ONE_SIDED_95**2 / count
    return np.asarray((share + z2 / 2 - np.sqrt(z2 * (share * (1 - share) + z2 / 4))) / (1 + z2))
