"""Fits the decision on held-out rows: what a confidence means, and when to ask a person."""

from dataclasses import dataclass

import msgspec
import numpy as np
import polars as pl
from numpy.typing import NDArray

from pipeline.features.bag import Floats
from pipeline.models.decisions import Calibration
from pipeline.models.model import Model
from pipeline.models.profile import Profile
from pipeline.train.evaluation import HeldOut
from pipeline.train.significance import wilson_bound

# Without a `precision` setting: aim for this accuracy, but never review more than this share.
DEFAULT_PRECISION = 0.95
MOST_REVIEWED = 0.2
# Above any confidence, so that every answer goes to review.
UNREACHABLE = 2.0
_ONE_SIDED_95 = 1.645


@dataclass(frozen=True)
class Calibrated:
    # The held-out model, with its decision and its baseline.
    model: Model
    # The held-out rows beside their answers.
    answers: pl.DataFrame


def calibrate(held: HeldOut) -> Calibrated:
    model, evidence = held.model, held.rows["has_evidence"]
    calibration = model.decision.calibrate(held.scores, held.rows["label"], evidence.to_numpy())
    answers = model.with_card(calibration=calibration).decide(held.scores, evidence)
    correct = (answers["predicted"] == held.rows["label"]).fill_null(False)
    threshold = _threshold(
        answers["confidence"].filter(evidence).to_numpy(),
        correct.filter(evidence).to_numpy(),
        model.card.settings.precision,
    )
    model = model.with_card(calibration=msgspec.structs.replace(calibration, threshold=threshold))
    answers = model.decide(held.scores, evidence)
    profile = Profile.of(answers, held.ngrams, held.known_ngrams)
    model = model.with_card(holdout=profile, holdout_accuracy=correct.sum() / len(correct))
    return Calibrated(model, held.rows.select("doc_key", "label", "fold").hstack(answers))


def uncalibrated(model: Model) -> Model:
    """With no row to hold out, nothing shows that any of its answers can be trusted."""
    return model.with_card(calibration=Calibration(threshold=UNREACHABLE))


def _threshold(confidence: Floats, correct: NDArray[np.bool_], precision: float | None) -> float:
    """The lowest confidence from which on the answers are accurate enough."""
    if not len(confidence):
        return UNREACHABLE if precision else 0
    order = np.argsort(-confidence, kind="stable")
    confidence, count = confidence[order], np.arange(1, len(order) + 1)
    accuracy = np.cumsum(correct[order]) / count
    enough = (
        wilson_bound(accuracy, count, -_ONE_SIDED_95) >= precision
        if precision
        else accuracy >= DEFAULT_PRECISION
    )
    enough[:-1] &= confidence[:-1] > confidence[1:]  # Equal confidences pass or fail together.
    threshold = float(confidence[enough][-1]) if enough.any() else UNREACHABLE
    if precision:
        return threshold
    return min(max(threshold, 0.5), float(np.quantile(confidence, MOST_REVIEWED)))
