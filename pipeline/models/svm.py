"""A linear SVM for each class, with the squared hinge loss, by dual coordinate descent.

A term's weights for many classes lie side by side, so one visit to a text serves them all. The
steps shrink to nothing over the second half of the sweeps, which does the work of many more.
"""

import math
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from pipeline.batches import CORES, in_parallel
from pipeline.features.bag import Floats, Rows
from pipeline.models.compiling import compiled

# A thread solves so many classes at once. Each needs four bytes for every text.
_FEWEST_CLASSES, _MOST_CLASSES = 32, 128
# Within the bounds, it takes as many sweeps as visit this many pairs of a text and a class.
_FEWEST_SWEEPS, _MOST_SWEEPS, _VISITS = 4, 10, 100_000_000
# Past the first number of weights, only the second is kept.
_MOST_WEIGHTS, _KEPT_WEIGHTS = 100_000_000, 30_000_000


class Batch(NamedTuple):
    rows: Rows
    squared_lengths: Floats
    # Sparse: a row a text, with a 1 for each of its classes.
    flags: Any
    # What an error costs, for each text.
    costs: Floats


def solve(batches: list[Batch], seed: int) -> tuple[Any, Floats]:
    """A row of weights for each term, and a bias for each class.

    Where the weights would be too many, they are a sparse matrix of each class's largest.
    """
    terms, classes = batches[0].rows.words.shape[1], batches[0].flags.shape[1]
    pairs = classes * sum(len(batch.costs) for batch in batches)
    sweeps = min(max(_VISITS // pairs, _FEWEST_SWEEPS), _MOST_SWEEPS)
    count = max(math.ceil(classes / _MOST_CLASSES), min(classes // _FEWEST_CLASSES, CORES))
    is_whole = terms * classes <= _MOST_WEIGHTS

    def solve_group(group: NDArray[np.int64]) -> tuple[Any, Floats]:
        solved = _solve_classes(batches, group, sweeps, seed)
        weights, bias = solved[:-1], solved[-1].copy()
        return weights if is_whole else _largest(weights, _KEPT_WEIGHTS // classes), bias

    groups = np.array_split(np.arange(classes), count)
    weights, biases = zip(*in_parallel(solve_group, groups), strict=True)
    return np.hstack(weights) if is_whole else sparse.hstack(weights), np.concatenate(biases)


def _largest(weights: Floats, count: int) -> Any:
    """At most so many of each column."""
    kept = sparse.csc_array(weights)
    for start, end in pairwise(kept.indptr):
        own = kept.data[start:end]
        if len(own) > count:
            own[np.argpartition(np.abs(own), -count)[:-count]] = 0
    kept.eliminate_zeros()
    return kept.copy()  # Which frees the room of the others.


def _solve_classes(
    batches: list[Batch], classes: NDArray[np.int64], sweeps: int, seed: int
) -> Floats:
    """The last row is the bias. No class has a say in another's weights."""
    weights = np.zeros((batches[0].rows.words.shape[1] + 1, len(classes)), np.float32)
    flags = [batch.flags[:, classes].astype(bool) for batch in batches]
    duals = [np.zeros(each.shape, np.float32) for each in flags]
    random = np.random.default_rng(seed)
    left = visits = sweeps * sum(map(len, duals))
    for _ in range(sweeps):
        for number in random.permutation(len(batches)):
            rows, squared_lengths, _, costs = batches[number]
            order = random.permutation(len(costs))
            paces = np.minimum(2 * (left - np.arange(len(order))) / visits, 1)
            left -= len(order)
            texts = (*_arrays(rows.texts), squared_lengths, flags[number].toarray(), costs)
            _visit(order, paces, texts, _arrays(rows.words), duals[number], weights)
    return weights


def _arrays(matrix: Any) -> tuple[Any, Any, Any]:
    """Unsigned, which spares each use a test for an index that counts from the end."""
    starts, columns = (np.asarray(each, np.int32) for each in (matrix.indptr, matrix.indices))
    return starts.view(np.uint32), columns.view(np.uint32), matrix.data


@compiled
def _visit(order: Any, paces: Any, texts: Any, words: Any, duals: Floats, weights: Floats) -> None:
    """Take one step for each text and class."""
    starts, columns, values, squared_lengths, flags, costs = texts
    word_starts, subwords, subword_values = words
    bias, classes = len(weights) - 1, weights.shape[1]
    terms = np.empty(len(weights) + len(subwords) + 3, np.uint32)
    amounts, scores = np.empty(len(terms), np.float32), np.empty(classes, np.float32)
    one = np.float32(1)
    for visit, text in enumerate(order):
        # The text's terms, with its words spelt out. The bias is a term that every text has.
        terms[0], amounts[0], size = bias, 1, 1
        for entry in range(starts[text], starts[text + 1]):
            if columns[entry] < bias:
                terms[size], amounts[size] = columns[entry], values[entry]
                size += 1
            else:
                word = columns[entry] - bias
                for part in range(word_starts[word], word_starts[word + 1]):
                    terms[size] = subwords[part]
                    amounts[size] = values[entry] * subword_values[part]
                    size += 1

        # Four terms at a time, so that the waits for their weights overlap.
        scores[:], terms[size : size + 3], amounts[size : size + 3] = 0, bias, 0
        for entry in range(0, size, 4):
            a, b = weights[terms[entry]], weights[terms[entry + 1]]
            c, d = weights[terms[entry + 2]], weights[terms[entry + 3]]
            of_a, of_b = amounts[entry], amounts[entry + 1]
            of_c, of_d = amounts[entry + 2], amounts[entry + 3]
            for k in range(classes):
                scores[k] += (of_a * a[k] + of_b * b[k]) + (of_c * c[k] + of_d * d[k])

        # Few classes move: its own, and those that it is near to being taken for.
        own, ridge = duals[text], np.float32(0.5 / costs[text])
        step = np.float32(paces[visit] / (squared_lengths[text] + 1 + ridge))
        for k in range(classes):
            sign = one if flags[text, k] else -one
            change = max(step * (one - sign * scores[k] - ridge * own[k]), -own[k])
            if change != 0:
                own[k] += change
                for entry in range(size):
                    weights[terms[entry], k] += sign * change * amounts[entry]
