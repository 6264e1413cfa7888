"""Which texts a cascade sends to its encoder, and how the two stages' scores are mixed."""

from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pipeline.features.bag import Floats
from pipeline.models.decisions import Decision
from pipeline.models.decisions.decision import Scores
from pipeline.settings import Frozen
from pipeline.text.scripts import is_spaced

# The weights of the linear scores, of the encoder's and of 1, where no rows say otherwise.
_USUAL_WEIGHTS = np.array([2, 0.7, 0])
# A model knows the scripts that at least this share of its texts are written in.
_LEAST_SCRIPT_SHARE = 0.1


class FirstStage(NamedTuple):
    """What the linear model makes of some texts."""

    texts: pl.Series
    values: Floats
    has_evidence: NDArray[np.bool_]
    # The share of each text's tokens at which a term starts.
    known: NDArray[np.float64]


class Gate(Frozen, frozen=True):
    # A text goes to the encoder if its answer is at most this far from changing. None sends all.
    margin: float | None = None
    # With several labels, the linear score at which each is given.
    cutoffs: tuple[float, ...] | None = None
    # A text is foreign if at most this share of its tokens is known, or if it is in a spaced script
    # and the model's texts were not. Its few known terms would mislead, so `blank` stands for them.
    least_known: float = -1
    knows_spaced: bool = True
    blank: float = 0
    # Of the linear scores, of the encoder's, and of 1.
    weights: tuple[float, float, float] = (1, 1, 0)

    @classmethod
    def unfitted(cls) -> Self:
        """For a corpus too small to hold any row out."""
        return cls(least_known=0, weights=(1, 0.35, 0))

    @classmethod
    def routing(cls, held: FirstStage, labels: pl.Series, decision: Decision, share: float) -> Self:
        """One that sends this share of the held-out texts to the encoder."""
        cutoffs = decision.calibrate(Scores(held.values), labels, held.has_evidence).cutoffs
        margins = _margins(held.values, cutoffs)
        return cls(
            margin=float(np.quantile(margins, share)) if share < 1 else None,
            cutoffs=cutoffs,
            least_known=float(np.median(held.known)) / 2,
            knows_spaced=bool(is_spaced(held.texts).mean() >= _LEAST_SCRIPT_SHARE),
            blank=float(held.values.mean()),
        )

    def is_unsure(self, first: FirstStage) -> NDArray[np.bool_]:
        if self.margin is None:
            return first.has_evidence
        return first.has_evidence & (_margins(first.values, self.cutoffs) <= self.margin)

    def is_foreign(self, first: FirstStage) -> NDArray[np.bool_]:
        little_known = first.known <= self.least_known
        return little_known if self.knows_spaced else little_known | is_spaced(first.texts)

    def mixed(self, first: Floats, second: Floats) -> Floats:
        of_first, of_second, shift = self.weights
        return np.asarray(first * of_first + second * of_second + shift)


def best_weights(
    first: Floats, second: Floats, targets: NDArray[Any], decision: Decision
) -> tuple[float, float, float]:
    """Those under which the true labels are likeliest, on the scale of the first scores alone.

    So one set of cut-offs serves both stages.
    """
    from scipy.optimize import minimize

    def fitted(other: Floats) -> NDArray[np.float64]:
        def loss(weights: NDArray[np.float64]) -> float:
            log_odds = weights[0] * first.astype(float) + weights[1] * other + weights[2]
            # The penalty keeps a handful of rows from sending a weight to an extreme.
            penalty = np.sum((weights - _USUAL_WEIGHTS) ** 2)
            return decision.log_loss(log_odds, targets) + float(penalty)

        bounds = [(0.1, None), (0.05, None), (None, None)]
        return np.asarray(minimize(loss, _USUAL_WEIGHTS, bounds=bounds).x)

    (of_first, of_second, shift), (scale, _, own_shift) = fitted(second), fitted(0 * second)
    return float(of_first / scale), float(of_second / scale), float((shift - own_shift) / scale)


def _margins(values: Floats, cutoffs: tuple[float, ...] | None) -> Floats:
    """How far each text's answer is from changing."""
    best = np.partition(values, -2, axis=1)
    if cutoffs is None:
        return best[:, -1] - best[:, -2]
    above = values - np.array(cutoffs, np.float32)
    # A text that passes no cut-off gets its best label, which is only a guess.
    return np.asarray(np.minimum(np.abs(above).min(axis=1), above.max(axis=1)))
