"""A random forest, on the sparse matrix."""

from typing import Any, Self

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


class Forest(Kind):
    class Options(Frozen, frozen=True):
        trees: Positive = 100
        max_depth: Positive | None = None
        min_leaf: Positive = 1

    defaults = {"weighting": "counts", "subwords": 0, "min_documents": 2, "select_terms": 5000}
    grid = {"min_leaf": [1, 2], "ngrams": [1, 2], "class_weight": ["none", "balanced"]}

    vocabulary: Vocabulary

    def __init__(self, forest: Any, vocabulary: Vocabulary) -> None:
        self.forest, self.vocabulary = forest, vocabulary

    @classmethod
    def fit(cls, examples: Examples) -> Self:
        from sklearn.ensemble import RandomForestClassifier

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
        # Batches run side by side already, and one thread adds the trees in one order.
        return cls(forest.set_params(n_jobs=1), vocabulary)

    def scores(self, texts: Texts) -> Scores:
        votes = self.forest.predict_proba(texts.bag(self.vocabulary).matrix())
        return Scores(np.log(votes + 0.001).astype(np.float32))

    def dump(self) -> Files:
        from zipfile import ZIP_DEFLATED

        from skops import io

        return {"forest.skops": io.dumps(self.forest, compression=ZIP_DEFLATED, compresslevel=1)}

    @classmethod
    def load(cls, files: Files, terms: pl.DataFrame, settings: Settings) -> Self:
        from skops import io

        forest = io.loads(files["forest.skops"], trusted=["sklearn.tree._tree.Tree"])
        if not all(_is_sound(each.tree_, len(terms)) for each in forest.estimators_):
            raise ValueError("a tree leads outside its nodes or its terms")
        return cls(forest, Vocabulary(terms, settings))

    def importance(self) -> Floats:
        return np.asarray(self.forest.feature_importances_, np.float32)


def _is_sound(tree: Any, terms: int) -> bool:
    """scikit-learn follows these numbers unchecked, so a wrong one would crash the process."""
    if not 0 < tree.node_count == tree.capacity or tree.n_features != terms:
        return False
    splits = np.flatnonzero(tree.children_left != -1)
    children = np.stack([tree.children_left[splits], tree.children_right[splits]])
    features = tree.feature[splits]
    leads_on = (splits < children) & (children < tree.node_count)
    return bool(leads_on.all() and ((features >= 0) & (features < terms)).all())
