"""The kinds that are one matrix of weights. They differ only in how they learn it."""

from abc import abstractmethod
from itertools import pairwise
from typing import Annotated, Any, Self

import numpy as np
import polars as pl
from msgspec import Meta
from numpy.typing import NDArray

from pipeline.allocator import release_freed_memory
from pipeline.batches import in_parallel
from pipeline.features.bag import Floats, Rows
from pipeline.features.texts import Texts
from pipeline.features.vocabulary import Vocabulary
from pipeline.models.decisions.decision import Scores
from pipeline.models.estimators import Weights, fit_regression, for_each_class, quietly
from pipeline.models.examples import Examples
from pipeline.models.kind import Files, Kind, needs_softmax, outputs_needed, pack, unpack
from pipeline.models.weights import hold_weights, read_weights
from pipeline.settings import Frozen, Rate, Settings

_MOST_SCORES = 500_000


class WeightMatrix(Kind):
    fits_side_by_side = True
    vocabulary: Vocabulary

    def __init__(self, weights: Any, bias: NDArray[Any], vocabulary: Vocabulary) -> None:
        self.weights, self.bias = hold_weights(weights, vocabulary), bias.astype(np.float32)
        self.vocabulary = vocabulary

    @classmethod
    @abstractmethod
    def learn(cls, examples: Examples, vocabulary: Vocabulary) -> Weights:
        """A row of weights for each term, and a bias for each class."""

    @classmethod
    def fit(cls, examples: Examples) -> Self:
        vocabulary = examples.fit_vocabulary()
        return cls(*cls.learn(examples, vocabulary), vocabulary)

    def scores(self, texts: Texts) -> Scores:
        values = self.weights.scores(texts.bag(self.vocabulary))
        values += self.bias
        return Scores(values)

    def dump(self) -> Files:
        return self.weights.dump() | {"bias.npy": pack(self.bias)}

    @classmethod
    def load(cls, files: Files, terms: pl.DataFrame, settings: Settings) -> Self:
        weights = read_weights(files, len(terms))
        return cls(weights, unpack(files["bias.npy"]), Vocabulary(terms, settings))

    def contributions(self, texts: Texts, label: int) -> tuple[Floats, float]:
        row = texts.bag(self.vocabulary).matrix().toarray()[0]
        return row * self.weights.of_class(label), float(self.bias[label])

    def class_importance(self, output: int) -> Floats:
        return self.weights.of_class(output)


class Linear(WeightMatrix):
    """A linear SVM. For short texts by character, naive Bayes is added, at no cost in scoring."""

    class Options(Frozen, frozen=True):
        cost: Rate = 1.0
        bayes_share: Annotated[float, Meta(ge=0, le=100)] | None = None

    grid = {
        "weighting": ["sublinear"],
        "bayes_share": [0, 0.25, 0.5, 1],
        "cost": [0.5, 2],
        "class_weight": ["balanced"],
        "min_documents": [1],
    }
    multi_label = True
    thins_weights = True

    @classmethod
    def learn(cls, examples: Examples, vocabulary: Vocabulary) -> Weights:
        settings, is_exclusive = examples.settings, examples.decision.is_exclusive
        options, counts = cls.options(settings), examples.counts(vocabulary)
        flags = examples.labels.indicator(examples.rows["label"]).astype(np.float32)
        weights, bias = _svm(examples, counts, flags, options.cost)
        share = options.bayes_share
        if share is None:
            suits = "characters" in settings.families and settings.is_additive
            share = 0.5 if suits and is_exclusive else 0
        if share and isinstance(weights, np.ndarray):  # Naive Bayes has a weight for every term.
            bayes = _complement_bayes(counts, _by_batch(flags, counts))
            sample = counts[0].matrix()[: _MOST_SCORES // len(bias)]
            spread, bayes_spread = (_centred(sample @ part).std() for part in (weights, bayes))
            bayes *= share * spread / max(bayes_spread, 1e-9)
            weights += bayes
        return weights, bias


class Logistic(WeightMatrix):
    class Options(Frozen, frozen=True):
        cost: Rate | None = None

    defaults = {"weighting": "sublinear"}
    grid = {"cost": [3, 10, 30, 100], "class_weight": ["none", "balanced"]}
    multi_label = True

    @classmethod
    def learn(cls, examples: Examples, vocabulary: Vocabulary) -> Weights:
        from sklearn.linear_model import LogisticRegression

        settings, cost = examples.settings, 4
        solver: dict[str, Any] = {"solver": "liblinear", "dual": True}
        if needs_softmax(examples):
            cost, solver = 20, {"solver": "saga", "tol": 0.01}
        elif not examples.decision.is_exclusive:
            cost = 1
        cost = cls.options(settings).cost or cost
        regression = LogisticRegression(C=cost, max_iter=200, random_state=settings.seed, **solver)
        return fit_regression(regression, examples.matrix(vocabulary), examples, examples.weights)


class Bayes(WeightMatrix):
    class Options(Frozen, frozen=True):
        smoothing: Rate = 0.03

    grid = {"smoothing": [0.01, 0.03, 0.1, 0.3, 1]}

    @classmethod
    def learn(cls, examples: Examples, vocabulary: Vocabulary) -> Weights:
        from sklearn.naive_bayes import MultinomialNB

        bayes = MultinomialNB(alpha=cls.options(examples.settings).smoothing)
        matrix = examples.matrix(vocabulary)
        with quietly:
            bayes.fit(matrix, examples.targets, examples.weights)
        return _centred(bayes.feature_log_prob_.T), bayes.class_log_prior_


def _by_batch(by_text: Any, counts: list[Rows]) -> list[Any]:
    ends = np.cumsum([rows.texts.shape[0] for rows in counts]).tolist()
    return [by_text[start:end] for start, end in pairwise([0, *ends])]


def _svm(examples: Examples, counts: list[Rows], flags: Any, cost: float) -> Weights:
    from pipeline.models import svm  # Scoring must not wait for numba.

    squares = list(in_parallel(Rows.squared_lengths, counts))
    release_freed_memory()
    # Repeats lengthen the rows of long texts, and the cost is meant for rows of length 1.
    cost /= max(np.concatenate(squares).mean() / len(examples.settings.families), 1)
    if not examples.decision.is_exclusive:  # Each cut-off is fitted, so smoothness counts most.
        cost /= 10
    by_row = examples.weights
    costs = np.full(len(examples), cost * (1 if by_row is None else by_row), np.float32)
    flags = flags[:, -outputs_needed(examples) :]
    batches = list(
        map(svm.Batch, counts, squares, _by_batch(flags, counts), _by_batch(costs, counts))
    )
    return for_each_class(*svm.solve(batches, examples.settings.seed), examples)


def _complement_bayes(counts: list[Rows], flags: list[Any]) -> Floats:
    """Weights from how rare each term is outside each class."""
    inside = np.zeros((counts[0].words.shape[1], flags[0].shape[1]), np.float32)
    for rows, own in zip(counts, flags, strict=True):
        sums = (own.T.tocsr() @ rows.matrix()).tocoo()
        inside[sums.col, sums.row] += sums.data
    outside = inside.sum(axis=1, keepdims=True) - inside + 0.1
    return _centred(np.log(outside.sum(axis=0, dtype=float).astype(np.float32) / outside))


def _centred(rows: NDArray[Any]) -> NDArray[Any]:
    """Adding one number to all of a row's classes changes no answer."""
    return np.asarray(rows - rows.mean(axis=1, keepdims=True))
