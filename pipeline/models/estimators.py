"""Gets a weight for each feature and class out of scikit-learn's logistic regression."""

import threading
import warnings
from contextlib import ExitStack, nullcontext
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipeline.models.examples import Examples
from pipeline.models.kind import outputs_needed

# A row a feature, and a bias a class.
Weights = tuple[Any, NDArray[Any]]

# liblinear's random state is shared by the whole process.
_LIBLINEAR = threading.Lock()


class _Quiet:
    """Hides scikit-learn's warnings while any thread fits. Their filters are the process's too."""

    def __init__(self) -> None:
        self._lock, self._filters, self._fits = threading.Lock(), ExitStack(), 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._fits:
                self._filters.enter_context(warnings.catch_warnings())
                warnings.filterwarnings("ignore", "(?s).*(converge|number of unique classes)")
            self._fits += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._fits -= 1
            if not self._fits:
                self._filters.close()


quietly = _Quiet()


def fit_regression(
    regression: Any, matrix: Any, examples: Examples, row_weights: NDArray[Any] | None
) -> Weights:
    def fit(matrix: Any, targets: NDArray[Any]) -> None:
        with quietly, _LIBLINEAR if regression.solver == "liblinear" else nullcontext():
            regression.fit(matrix, targets, row_weights)

    if examples.decision.is_exclusive:
        fit(matrix, examples.targets)
        return for_each_class(regression.coef_.T, regression.intercept_, examples)
    matrix = matrix.astype(np.float64)
    weights = np.zeros((matrix.shape[1], len(examples.labels)), np.float32)
    bias = np.ones(len(examples.labels))
    for label, flags in enumerate(examples.targets.T):
        if not flags.all():
            fit(matrix, flags)
            weights[:, label], bias[label] = regression.coef_[0], regression.intercept_[0]
    return weights, bias


def for_each_class(weights: NDArray[Any], bias: NDArray[Any], examples: Examples) -> Weights:
    """Of two competing classes only the second is learnt, and the first is its opposite."""
    if outputs_needed(examples) == len(examples.labels):
        return weights, bias
    return np.hstack([-weights, weights]), np.hstack([-bias, bias])
