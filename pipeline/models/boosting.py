"""XGBoost. It reads an absent entry as missing, not zero, so rows stay sparse at every step."""

from typing import Annotated, Any, Self

import numpy as np
import polars as pl
from msgspec import Meta
from scipy.sparse import csr_matrix

from pipeline.batches import CORES
from pipeline.features.bag import Floats
from pipeline.features.texts import Texts
from pipeline.features.vocabulary import Vocabulary
from pipeline.models.decisions.decision import Scores
from pipeline.models.examples import Examples
from pipeline.models.kind import Files, Kind, needs_softmax, pack, unpack
from pipeline.settings import Frozen, Positive, Rate, Settings
from warehouse.errors import UserError


class Boosting(Kind):
    class Options(Frozen, frozen=True):
        rounds: Positive | None = None
        learning_rate: Rate = 0.3
        max_depth: Positive = 6
        term_share: Annotated[float, Meta(gt=0, le=1)] = 0.3

    defaults = {"weighting": "sublinear", "subwords": 0, "min_documents": 2, "select_terms": 5000}
    grid = {"learning_rate": [0.1, 0.3], "max_depth": [4, 8]}
    multi_label = True
    uses_all_cores = True

    vocabulary: Vocabulary

    def __init__(self, booster: Any, ceilings: Floats, vocabulary: Vocabulary) -> None:
        self.booster, self.ceilings, self.vocabulary = booster, ceilings, vocabulary

    @classmethod
    def fit(cls, examples: Examples) -> Self:
        xgboost = _xgboost()

        settings, vocabulary = examples.settings, examples.fit_vocabulary()
        options, classes = cls.options(settings), len(examples.labels)
        objective: dict[str, Any] = {"objective": "binary:logistic"}
        if needs_softmax(examples):
            objective = {"objective": "multi:softprob", "num_class": classes}
        parameters = {
            **objective,
            "learning_rate": options.learning_rate,
            "max_depth": options.max_depth,
            "colsample_bytree": options.term_share,
            # With many classes a row's hessian is tiny, and the usual 1 would forbid most splits.
            "min_child_weight": 0.1,
            "max_delta_step": 2,
            "max_bin": 8,
            "seed": settings.seed,
            "nthread": CORES,
        }
        matrix = examples.matrix(vocabulary)
        rows = xgboost.DMatrix(matrix, examples.targets, weight=examples.weights)
        # A round grows a tree for each class, so few classes need more rounds.
        rounds = options.rounds or min(max(1000 // classes, 40), 500)
        return cls(
            xgboost.train(parameters, rows, rounds), matrix.max(axis=0).toarray(), vocabulary
        )

    def scores(self, texts: Texts) -> Scores:
        margins = self.booster.inplace_predict(self._matrix(texts), predict_type="margin")
        return Scores(
            np.stack([-margins, margins], axis=1) if margins.ndim == 1 else margins.copy()
        )

    def dump(self) -> Files:
        return {
            "booster.ubj": bytes(self.booster.save_raw("ubj")),
            "ceilings.npy": pack(self.ceilings),
        }

    @classmethod
    def load(cls, files: Files, terms: pl.DataFrame, settings: Settings) -> Self:
        xgboost = _xgboost()

        return cls(
            xgboost.Booster(model_file=bytearray(files["booster.ubj"])),
            unpack(files["ceilings.npy"]),
            Vocabulary(terms, settings),
        )

    def contributions(self, texts: Texts, label: int) -> tuple[Floats, float]:
        xgboost = _xgboost()

        parts = self.booster.predict(xgboost.DMatrix(self._matrix(texts)), pred_contribs=True)[0]
        if parts.ndim == 2:
            parts = parts[label]
        elif label == 0:  # Of two classes, the one output is the second's.
            parts = -parts
        return parts[:-1], float(parts[-1])

    def importance(self) -> Floats:
        gains = np.zeros(self.booster.num_features(), np.float32)
        for feature, gain in self.booster.get_score(importance_type="total_gain").items():
            gains[int(feature[1:])] = gain
        return gains

    def _matrix(self, texts: Texts) -> Any:
        """A split on whether a term is there sends a weight above any seen in training the way of
        the missing ones. A very short text has such weights, so they are capped.
        """
        matrix = csr_matrix(texts.bag(self.vocabulary).matrix())
        matrix.data = np.minimum(matrix.data, self.ceilings[matrix.indices])
        return matrix


def _xgboost() -> Any:
    try:
        import xgboost
    except ValueError as error:  # Its own error is one.
        raise UserError(
            "XGBoost could not load its library, which needs OpenMP.\n"
            "On macOS, run: brew install libomp"
        ) from error
    return xgboost
