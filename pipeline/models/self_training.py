"""Learns a cascade's two stages from a few labels and many unlabelled texts.

Each round guesses the unlabelled texts' classes by their vectors and by their terms, and learns
from the surest guesses of each class. The two views err differently, and correct each other.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from pipeline.features.bag import Floats
from pipeline.features.encoders.encoder import Encoder
from pipeline.models.estimators import fit_regression
from pipeline.models.examples import Examples
from pipeline.models.linear import Linear

# The share of each class's guesses that each round keeps.
_KEPT = (0.3, 0.45, 0.6, 0.75, 0.9)
# A true label weighs 1.
_GUESS_WEIGHT = 0.1
# How far a common class is favoured. With more, it would swallow the rare ones round by round.
_PRIOR = 0.1
_SHRINKAGE, _SMOOTHING = 0.6, 0.01
# How widely each stage's scores spread, so that the gate's usual weights suit them.
_LINEAR_SPREAD, _HEAD_SPREAD = 0.8, 4


def self_train(
    examples: Examples, unlabelled: Examples, encoder: Encoder, head_cost: float
) -> tuple[Linear, Floats]:
    """The linear model, and the head."""
    from sklearn.linear_model import LogisticRegression

    texts = pl.concat([examples.rows["text"], unlabelled.rows["text"]])
    vectors = encoder.encode(texts)
    centre = vectors.mean(axis=0)
    vectors = vectors - centre
    truth, classes = examples.targets, len(examples.labels)
    known = np.ones(len(truth)) if examples.weights is None else examples.weights
    guesses = np.append(truth, np.zeros(len(unlabelled), truth.dtype))
    weights = np.append(known, np.zeros(len(unlabelled))).astype(np.float32)

    def guess(scores: Floats, kept: float) -> Any:
        """A row a text, with its weight in the column of its class."""
        guesses[len(truth) :], is_sure = _surest(scores[len(truth) :], kept)
        weights[len(truth) :] = _GUESS_WEIGHT * is_sure
        return _flags(guesses, weights, classes)

    def guessed() -> Examples:
        labels = pl.Series(examples.labels.names).gather(guesses)
        tokens = pl.concat([examples.tokens, unlabelled.tokens])
        return replace(examples, rows=pl.DataFrame({"text": texts, "label": labels}), tokens=tokens)

    flags = guess(_by_vectors(vectors, _flags(guesses, weights, classes)), _KEPT[0])
    vocabulary = guessed().fit_vocabulary()
    matrix = guessed().matrix(vocabulary)
    for kept in _KEPT[1:]:
        by_terms = matrix @ _naive_bayes(matrix, flags)
        flags = guess(_by_vectors(vectors, flags) + by_terms / _spread(by_terms), kept)

    terms = _naive_bayes(matrix, flags)
    terms *= _LINEAR_SPREAD / _spread(matrix[::10] @ terms)
    used = weights > 0
    regression = LogisticRegression(C=head_cost, max_iter=40, tol=1e-3)
    head, bias = fit_regression(regression, vectors[used], guessed().where(used), weights[used])
    head = np.vstack([head, bias - centre @ head]) * _HEAD_SPREAD / _spread(vectors @ head + bias)
    return Linear(terms, np.zeros(classes), vocabulary), head.astype(np.float32)


def _by_vectors(vectors: Floats, flags: Any) -> Floats:
    """How far each text points toward each class's mean, counting least the directions in which
    the texts of one class differ.
    """
    sizes = flags.sum(axis=0)
    means = flags.T @ vectors / sizes[:, None]
    within = (vectors.T * flags.sum(axis=1)) @ vectors - (means.T * sizes) @ means
    shrinkage = _SHRINKAGE * np.mean(vectors**2) * np.eye(len(within), dtype=np.float32)
    directions = np.linalg.solve(within / sizes.sum() + shrinkage, means.T)
    scores = vectors @ (directions / np.sqrt((directions * means.T).sum(axis=0).clip(1e-12)))
    return np.asarray(scores / _spread(scores) + _PRIOR * np.log(sizes + _GUESS_WEIGHT))


def _naive_bayes(matrix: Any, flags: Any) -> Floats:
    """A row of weights for each term, as if the classes were of one size."""
    counts = (flags.T @ matrix).T.toarray(order="C")
    totals = counts.sum(axis=0).clip(1e-9)
    weights = np.log(counts * (totals.mean() / totals) + _SMOOTHING)
    return np.asarray(weights - weights.mean(axis=1, keepdims=True))


def _surest(scores: Floats, share: float) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """Each text's best class, and whether it is among that share of the class's surest texts."""
    doubt = np.exp(4 * (scores - scores.max(axis=1, keepdims=True))).sum(axis=1)
    rows = pl.DataFrame({"best": scores.argmax(axis=1), "doubt": doubt})
    is_sure = (pl.col("doubt").rank("ordinal") <= share * pl.len()).over("best")
    return rows["best"].to_numpy(), rows.select(is_sure).to_series().to_numpy()


def _flags(guesses: NDArray[Any], weights: Floats, classes: int) -> Any:
    rows = np.flatnonzero(weights)
    return sparse.csr_array((weights[rows], (rows, guesses[rows])), (len(guesses), classes))


def _spread(scores: Floats) -> float:
    return max(float(scores.std(axis=1).mean()), 1e-9)
