"""A random forest, on the sparse matrix."""

from typing import TYPE_CHECKING, Self

import numpy as np
import polars as pl

from pipeline.batches import CORES
from pipeline.features.bag import Floats
from pipeline.features.texts import Texts
from pipeline.features.vocabulary import Vocabulary
from pipeline.models.decisions.decision import Scores
from pipeline.models.examples import Examples
from pipeline.models.kind import Files, Kind
from pipeline.settings import Frozen, Positive, Settings

if TYPE_CHECKING:  # It imports numba, which a look at the options should not wait for.
    from pipeline.models.trees import Trees


class Forest(Kind):
    class Options(Frozen, frozen=True):
        trees: Positive = 100
        max_depth: Positive | None = None
        min_leaf: Positive = 1

    defaults = {"weighting": "counts", "subwords": 0, "min_documents": 2, "select_terms": 5000}
    grid = {"min_leaf": [1, 2], "ngrams": [1, 2], "class_weight": ["none", "balanced"]}

    vocabulary: Vocabulary

    def __init__(self, trees: "Trees", vocabulary: Vocabulary) -> None:
        trees.check(len(vocabulary))
        self.trees, self.vocabulary = trees, vocabulary

    @classmethod
    def fit(cls, examples: Examples) -> Self:
        from sklearn.ensemble import RandomForestClassifier

        from pipeline.models.trees import Trees

        settings, vocabulary = examples.settings, examples.fit_vocabulary()
        options = cls.options(settings)
        forest = RandomForestClassifier(
            options.trees,
            max_depth=options.max_depth,
            min_samples_leaf=options.min_leaf,
            # A tree's time grows faster than its rows, so on a big corpus each sees a sample.
            max_samples=20_000 if len(examples) > 20_000 else None,
            random_state=settings.seed,
            n_jobs=CORES,
        )
        forest.fit(examples.matrix(vocabulary), examples.targets, examples.weights)
        return cls(Trees.of(forest), vocabulary)

    def scores(self, texts: Texts) -> Scores:
        votes = self.trees.votes(texts.bag(self.vocabulary).matrix())
        return Scores(np.log(votes + 0.001).astype(np.float32))

    def dump(self) -> Files:
        return self.trees.dump()

    @classmethod
    def load(cls, files: Files, terms: pl.DataFrame, settings: Settings) -> Self:
        from pipeline.models.trees import Trees

        if "forest.skops" in files:  # As format 1 stored it.
            from skops import io

            trees = Trees.of(io.loads(files["forest.skops"], trusted=["sklearn.tree._tree.Tree"]))
        else:
            trees = Trees.load(files)
        return cls(trees, Vocabulary(terms, settings))

    def importance(self) -> Floats:
        return self.trees.importance
