"""A random forest, on the sparse matrix."""

from typing import Any, Self

import numpy as np
import polars as pl

from pipeline.batches import CORES
from pipeline.features.bag import Bag, Floats
from pipeline.features.vocabulary import Vocabulary
from pipeline.models.examples import Examples
from pipeline.models.kind import Files, Kind, Scores
from pipeline.settings import Frozen, Positive, Settings


class Forest(Kind):
    class Options(Frozen, frozen=True):
        trees: Positive = 100
        max_depth: Positive | None = None
        min_leaf: Positive = 1

    defaults = {"weighting": "counts", "subwords": 0, "min_documents": 2, "select_terms": 5000}
    grid = {"min_leaf": [1, 2], "ngrams": [1, 2], "class_weight": ["none", "balanced"]}

    def __init__(self, forest: Any) -> None:
        self.forest = forest

    @classmethod
    def fit(cls, examples: Examples, vocabulary: Vocabulary, settings: Settings) -> Self:
        from sklearn.ensemble import RandomForestClassifier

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
        forest.fit(
            examples.matrix(vocabulary), examples.targets, examples.weights(settings.class_weight)
        )
        # Batches run side by side already, and one thread adds the trees in one order.
        return cls(forest.set_params(n_jobs=1))

    def scores(self, texts: pl.Series, bag: Bag) -> Scores:
        return Scores(np.log(self.forest.predict_proba(bag.matrix()) + 0.001).astype(np.float32))

    def dump(self) -> Files:
        from zipfile import ZIP_DEFLATED

        from skops import io

        return {"forest.skops": io.dumps(self.forest, compression=ZIP_DEFLATED, compresslevel=1)}

    @classmethod
    def load(cls, files: Files, vocabulary: Vocabulary, settings: Settings) -> Self:
        from skops import io

        return cls(io.loads(files["forest.skops"], trusted=["sklearn.tree._tree.Tree"]))

    def importance(self) -> Floats:
        return np.asarray(self.forest.feature_importances_[:, None], np.float32)
