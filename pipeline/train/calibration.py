"""Fits the decision on held-out rows: what a confidence means, and when to ask a person."""

from dataclasses import dataclass

import polars as pl

from pipeline.models.model import Model
from pipeline.models.profile import Profile
from pipeline.train.evaluation import HeldOut
from pipeline.train.thresholds import with_thresholds


@dataclass(frozen=True)
class Calibrated:
    # The held-out model, with its decision and its baseline.
    model: Model
    # The held-out rows beside their answers.
    answers: pl.DataFrame


def calibrate(held: HeldOut) -> Calibrated:
    model, evidence = held.model, held.rows["has_evidence"]
    calibration = model.decision.calibrate(held.scores, held.rows["label"], evidence.to_numpy())
    model = model.with_card(calibration=calibration)
    answers = model.decide(held.scores, evidence)
    correct = (answers["predicted"] == held.rows["label"]).fill_null(False)
    model = model.with_card(
        calibration=with_thresholds(model.card, answers.with_columns(correct=correct))
    )
    answers = model.decide(held.scores, evidence)
    profile = Profile.of(answers.hstack(held.rows["ngrams", "known_ngrams"]))
    model = model.with_card(holdout=profile, holdout_accuracy=correct.sum() / len(correct))
    return Calibrated(model, held.rows.select("doc_key", "label", "fold").hstack(answers))


def uncalibrated(model: Model) -> Model:
    """For one that had no row to hold out."""
    schema = {"predicted": pl.String, "confidence": pl.Float32, "correct": pl.Boolean}
    return model.with_card(calibration=with_thresholds(model.card, pl.DataFrame(schema=schema)))
