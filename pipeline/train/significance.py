"""Accuracy and macro-F1 under resampling: intervals, and the one paired test between models."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pipeline.models.labels import Labels

_RESAMPLES = 1000
_TWO_SIDED_95 = 1.96


@dataclass(frozen=True)
class Estimate:
    value: float
    # The 95% interval.
    low: float
    high: float

    @classmethod
    def of(cls, figures: NDArray[np.float64]) -> "Estimate":
        low, high = np.quantile(figures[1:], [0.025, 0.975])
        return cls(float(figures[0]), float(low), float(high))


@dataclass(frozen=True)
class Resampled:
    """A model's figures: first on the rows as they are, then on each resample."""

    accuracy: NDArray[np.float64]
    macro_f1: NDArray[np.float64]

    def gain_over(self, other: "Resampled") -> Estimate:
        """The paired test. The gap in macro-F1 is beyond noise if its interval leaves out zero."""
        return Estimate.of(self.macro_f1 - other.macro_f1)


def resample(truth: pl.Series, answers: list[pl.Series], classes: Labels) -> list[Resampled]:
    """Measure several models' answers to the same rows, all on the same resamples."""
    # Rows that are alike in every column are drawn as one, which makes the rows' number no matter.
    columns = [column.alias(str(index)) for index, column in enumerate([truth, *answers])]
    kinds = pl.DataFrame(columns).group_by(pl.all()).len().sort(pl.all())
    counts = kinds["len"].to_numpy()
    # The Bayesian bootstrap weighs rows instead of dropping them, so no rare class ever vanishes.
    drawn = np.random.default_rng(0).dirichlet(counts, _RESAMPLES) * len(truth)
    weights = np.vstack([counts, drawn]).astype(float)
    return [measure(kinds["0"], kinds[each.name], weights, classes) for each in columns[1:]]


def measure(
    truth: pl.Series, predicted: pl.Series, weights: NDArray[Any], classes: Labels
) -> Resampled:
    """For each row of weights. Macro-F1 is over those of the classes that are true or predicted."""
    true, given = classes.indicator(truth), classes.indicator(predicted)
    hits, mentions = weights @ true.multiply(given), weights @ (true + given)
    f1 = 2 * hits / np.maximum(mentions, 1e-300)
    right = (predicted == truth).fill_null(False).to_numpy()
    accuracy = weights @ right / weights.sum(axis=1)
    return Resampled(accuracy, f1.sum(axis=1) / (mentions > 0).sum(axis=1))


def wilson_bound(share: NDArray[Any], count: NDArray[Any], deviations: float) -> NDArray[Any]:
    """How high a share may truly be or, with a negative number of deviations, how low."""
    z2 = deviations**2 / count
    spread = np.sign(deviations) * np.sqrt(z2 * (share * (1 - share) + z2 / 4))
    return np.asarray((share + z2 / 2 + spread) / (1 + z2))


def with_intervals(figures: pl.DataFrame) -> pl.DataFrame:
    """Adds the ends of the 95% interval to rows that have accuracy and documents."""
    share, count = figures["accuracy"].to_numpy(), figures["documents"].to_numpy()
    return figures.with_columns(
        accuracy_low=wilson_bound(share, count, -_TWO_SIDED_95),
        accuracy_high=wilson_bound(share, count, _TWO_SIDED_95),
    )
