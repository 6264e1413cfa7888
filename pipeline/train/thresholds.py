"""From held-out answers and the settings to the confidence below which a person is asked."""

import msgspec
import numpy as np
import polars as pl

from pipeline.models.decisions import Calibration
from pipeline.models.decisions.decision import UNREACHABLE
from pipeline.models.labels import Labels
from pipeline.models.model import Card
from pipeline.train.significance import wilson_bound

# Where nothing is asked for: aim for this accuracy, but review no more than this share, and yet
# every answer that is less confident than the last.
_USUAL_PRECISION, _MOST_REVIEWED, _LEAST_CONFIDENCE = 0.95, 0.2, 0.1
_ONE_SIDED_95 = 1.645
_STEPS = (0.0, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99)


def with_thresholds(card: Card, answers: pl.DataFrame) -> Calibration:
    """The answers have predicted, confidence and correct. With none, nothing shows that any answer
    can be trusted.
    """
    settings, general = card.settings, card.settings.threshold
    if general is None:
        general = (
            _for_precision(answers, settings.precision) if settings.precision else _usual(answers)
        )
    own = {
        label: _for_precision(of_class(answers, label, card.label_separator), precision)
        for label, precision in settings.class_precisions.items()
    }
    own |= settings.class_thresholds
    return msgspec.structs.replace(card.calibration, threshold=general, class_thresholds=own)


def of_class(answers: pl.DataFrame, label: str, separator: str | None) -> pl.DataFrame:
    given = Labels(separator=separator).lists(answers["predicted"])
    return answers.filter(given.list.contains(label))


def trade_off(answers: pl.DataFrame, threshold: float) -> pl.DataFrame:
    """A row for this threshold and some others: the share accepted, and how precise that is."""
    steps = pl.DataFrame({"threshold": sorted({*_STEPS, threshold})})
    reached = steps.join_asof(
        _curve(answers).reverse(), left_on="threshold", right_on="confidence", strategy="forward"
    )
    accepted = pl.col("count").fill_null(0) / max(len(answers), 1)
    return reached.select("threshold", accepted.alias("accepted"), "precision", "at_least")


def best_shown(answers: pl.DataFrame) -> float:
    """The highest precision that these answers can vouch for."""
    return float(_curve(answers)["at_least"].to_numpy().max(initial=0))


def _for_precision(answers: pl.DataFrame, precision: float) -> float:
    return _lowest(_curve(answers).filter(pl.col("at_least") >= precision))


def _usual(answers: pl.DataFrame) -> float:
    confidence = answers.drop_nulls("predicted")["confidence"].to_numpy()
    if not len(confidence):
        return UNREACHABLE
    precise = _lowest(_curve(answers).filter(pl.col("precision") >= _USUAL_PRECISION))
    sparing = float(np.quantile(confidence, _MOST_REVIEWED))
    return max(min(max(precise, 0.5), sparing), _LEAST_CONFIDENCE)


def _curve(answers: pl.DataFrame) -> pl.DataFrame:
    """For each confidence, from the highest down: the answers so far, and their precision."""
    alike = answers.drop_nulls("predicted").group_by(pl.col("confidence").cast(pl.Float64))
    steps = alike.agg(pl.len(), pl.sum("correct")).sort("confidence", descending=True)
    count = steps["len"].cum_sum().to_numpy().astype(float)
    precision = steps["correct"].cum_sum().to_numpy() / count
    at_least = wilson_bound(precision, count, -_ONE_SIDED_95)
    return steps.select("confidence", count=count, precision=precision, at_least=at_least)


def _lowest(steps: pl.DataFrame) -> float:
    return float(steps["confidence"][-1]) if len(steps) else UNREACHABLE
