"""A weight for each term and class: all of them or, where they are too many, only the largest."""

from typing import Any

import numpy as np
import scipy
from numpy.typing import NDArray

from pipeline.features.bag import Bag, Floats
from pipeline.features.vocabulary import Vocabulary
from pipeline.models.kind import Files, pack, unpack

_COMMON_SHARE = 0.25


class DenseWeights:
    def __init__(self, weights: NDArray[Any], vocabulary: Vocabulary) -> None:
        # Half precision halves what is stored, and is far finer than the weights are certain.
        self._stored = np.asarray(weights, np.float16, order="C")
        self._table = vocabulary.weight_table(self._stored.astype(np.float32))

    def scores(self, bag: Bag) -> Floats:
        return bag.times(self._table)

    def of_class(self, output: int) -> Floats:
        return self._stored[:, output].astype(np.float32)

    def dump(self) -> Files:
        return {"weights.npy": pack(self._stored)}


class SparseWeights:
    def __init__(self, weights: Any) -> None:
        self._by_class = scipy.sparse.csc_array(weights)
        self._by_class.data = self._by_class.data.astype(np.float16).astype(np.float32)
        self._by_class.check_format()  # SciPy would follow a damaged index unchecked.
        by_term = self._by_class.tocsr()
        # A few common terms count for many classes, and are far quicker to add as full rows.
        self._is_common = np.diff(by_term.indptr) > _COMMON_SHARE * by_term.shape[1]
        self._common, self._rare = by_term[self._is_common].toarray(), by_term[~self._is_common]

    def scores(self, bag: Bag) -> Floats:
        matrix = bag.matrix()
        scores: Floats = matrix[:, self._is_common] @ self._common
        scores += (matrix[:, ~self._is_common] @ self._rare).toarray()
        return scores

    def of_class(self, output: int) -> Floats:
        return np.asarray(self._by_class[:, [output]].toarray()[:, 0])

    def dump(self) -> Files:
        return {
            "kept_weights.npy": pack(self._by_class.data.astype(np.float16)),
            "kept_terms.npy": pack(self._by_class.indices),
            "class_starts.npy": pack(self._by_class.indptr),
        }


def hold_weights(weights: Any, vocabulary: Vocabulary) -> DenseWeights | SparseWeights:
    if isinstance(weights, np.ndarray):
        return DenseWeights(weights, vocabulary)
    return SparseWeights(weights)


def read_weights(files: Files, terms: int) -> Any:
    if "weights.npy" in files:
        return unpack(files["weights.npy"])
    values, rows, starts = (
        unpack(files[f"{name}.npy"]) for name in ("kept_weights", "kept_terms", "class_starts")
    )
    shape = (terms, len(starts) - 1)
    return scipy.sparse.csc_array((values.astype(np.float32), rows, starts), shape)
