"""labelmill's models as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets, is_multilabel
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from pipeline.api.frames import as_column, as_texts
from pipeline.api.keywords import PathLike, listed
from pipeline.api.model import Columns, Model
from pipeline.models.labels import Labels
from pipeline.read.fields import as_text
from pipeline.registry.archive import Archive
from pipeline.train.corpus import Corpus
from pipeline.train.learning import learn
from pipeline.train.recipes import build_recipe
from warehouse.hashing import hash_texts

_SEPARATOR = ","


class TextClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Trains as `train` does, with no warehouse. Any setting can be a keyword, such as `cost=0.5`.

    X is a list or column of texts, or a frame, whose text columns `text` may name. y has a label a
    text or, for several labels, a row of flags. The fitted `model_` is a `labelmill.Model`.
    """

    def __init__(
        self,
        model: str | None = None,
        *,
        recipe: PathLike | None = None,
        text: Columns = None,
        **settings: Any,
    ) -> None:
        self.model, self.recipe, self.text, self._settings = model, recipe, text, settings

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The parameters, with each setting that was given among them."""
        return {"model": self.model, "recipe": self.recipe, "text": self.text, **self._settings}

    def set_params(self, **parameters: Any) -> Self:
        """Change parameters, or any setting. An unknown one is refused by `fit`."""
        TextClassifier.__init__(self, **self.get_params() | parameters)
        return self

    def fit(self, X: Any, y: Any) -> Self:
        """Learn a model, and calibrate it on rows that it holds out."""
        recipe = build_recipe(self.recipe, self.model, self._settings)
        texts, self._columns = as_texts(X, listed(self.text), [])
        check_consistent_length(texts, y)
        self._has_flags = is_multilabel(y)
        labels = self._spell_flags(y) if self._has_flags else self._spell_labels(y)
        documents = pl.DataFrame({"text": texts, "text_hash": hash_texts(texts), "label": labels})
        documents = documents.with_row_index("doc_key").with_columns(
            split=pl.lit("train"), is_chosen=False
        )
        corpus = Corpus("y", documents.drop_nulls("label"), _SEPARATOR if self._has_flags else None)
        self.model_ = Model(Archive(learn(corpus, recipe).packed, self._columns))
        return self

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """The calibrated chances: a row a text, and a column for each of `classes_`."""
        check_is_fitted(self)
        learnt = self.model_.predict_proba(self._texts(X)).astype(float)
        if not self._has_flags:
            learnt /= learnt.sum(axis=1, keepdims=True)
        chances = np.zeros((len(learnt), len(self.classes_)))
        chances[:, [self._names.index(name) for name in self.model_.classes]] = learnt
        return chances

    def predict(self, X: Any) -> NDArray[Any]:
        """Each text's likeliest class, however unsure, or its row of flags."""
        check_is_fitted(self)
        if not self._has_flags:
            return np.asarray(self.classes_[self.predict_proba(X).argmax(axis=1)])
        answers = self.model_.predict(self._texts(X))
        flags = Labels(tuple(self._names), _SEPARATOR).indicator(answers["predicted"])
        return np.asarray(flags.toarray(), int)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.classifier_tags.multi_label = True
        return tags

    def _texts(self, X: Any) -> pl.Series:
        texts, _ = as_texts(X, self._columns, [])
        return texts

    def _spell_labels(self, y: Any) -> pl.Series:
        y = column_or_1d(y)
        if as_column(y).null_count():
            raise ValueError("y has missing labels. Leave those rows out.")
        check_classification_targets(y)
        self.classes_, numbers = np.unique(y, return_inverse=True)
        names = as_text(pl.Series(self.classes_.tolist()))
        self._names: list[str] = names.to_list()
        return names.gather(numbers)

    def _spell_flags(self, y: Any) -> pl.Series:
        flags = sparse.lil_array(y if sparse.issparse(y) else np.asarray(y))
        self.classes_ = np.arange(flags.shape[1])
        self._names = [
            str(name).replace(_SEPARATOR, " ") for name in getattr(y, "columns", self.classes_)
        ]
        joined = [
            _SEPARATOR.join(sorted(self._names[i] for i in row)) or None for row in flags.rows
        ]
        return pl.Series(joined, dtype=pl.String)
