"""The linear model answers everything, and a sentence encoder helps where it is least sure."""

from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
import polars as pl
from msgspec import Meta

from pipeline.features.bag import Floats
from pipeline.features.texts import Texts
from pipeline.models.decisions.decision import Scores
from pipeline.models.encoder import Encoder, fetch_encoder
from pipeline.models.examples import Examples
from pipeline.models.kind import Files, Kind, pack, unpack
from pipeline.models.linear import Linear
from pipeline.settings import Rate, Settings
from warehouse.errors import UserError
from warehouse.wording import setting


@dataclass
class Cascade(Kind):
    class Options(Linear.Options, frozen=True):
        encoder: str = "Xenova/all-MiniLM-L6-v2"
        encoded_share: Annotated[float, Meta(gt=0, le=1)] = 0.2
        head_cost: Rate = 30

    grid = {"head_cost": [10, 30, 100]}
    needs = ("onnxruntime", "encoder")
    stages = ("linear", "encoder")

    linear: Linear
    encoder: Encoder
    # A row for each of the encoder's dimensions and one for the bias, already scaled by the mix.
    head: Floats
    # A text goes to the encoder if its best two linear scores are closer than this.
    cutoff: float

    def __post_init__(self) -> None:
        self.vocabulary = self.linear.vocabulary

    @classmethod
    def fit(cls, examples: Examples) -> Self:
        options, vocabulary = cls.options(examples.settings), examples.fit_vocabulary()
        encoder = fetch_encoder(options.encoder)
        if not encoder.can_read(examples.rows["text"]):
            raise UserError(
                f"The encoder {options.encoder} cannot read the language of these texts.\n"
                f"Name a multilingual one with {setting('encoder', 'NAME_OR_FOLDER')}."
            )
        vectors = encoder.encode_for_training(examples.rows["text"])

        def both(rows: np.ndarray) -> tuple[Linear, Floats]:
            part = examples.where(rows)
            head = _fit_head(vectors[rows], part, options.head_cost)
            return Linear.fit_on(part, vocabulary), head

        held = examples.validation(5)
        if held.sum() < 5:
            raise UserError("A cascade needs more training rows, to hold some out for its cut-off.")
        linear, head = both(~held)
        trial = examples.where(held)
        first = np.vstack(trial.features(lambda texts: linear.scores(texts).values))
        cutoff = float(np.quantile(_margins(first), options.encoded_share))
        unsure = _margins(first) <= cutoff
        mix = _best_mix(first[unsure], _apply(head, vectors[held][unsure]), trial.targets[unsure])
        linear, head = both(np.ones(len(examples), bool))
        return cls(linear, encoder, head * np.float32(mix), cutoff)

    def scores(self, texts: Texts) -> Scores:
        values = self.linear.scores(texts).values
        unsure = (_margins(values) <= self.cutoff) & self.has_evidence(texts)
        if unsure.any():
            values[unsure] += _apply(self.head, self.encoder.encode(texts.raw.filter(unsure)))
        return Scores(values, unsure.astype(np.int8))

    def dump(self) -> Files:
        own = {"head.npy": pack(self.head), "cutoff.npy": pack(np.array([self.cutoff]))}
        return self.linear.dump() | self.encoder.files | own

    @classmethod
    def load(cls, files: Files, terms: pl.DataFrame, settings: Settings) -> Self:
        linear = Linear.load(files, terms, settings)
        return cls(
            linear, Encoder(files), unpack(files["head.npy"]), float(unpack(files["cutoff.npy"])[0])
        )

    def importance(self) -> Floats:
        return self.linear.importance()

    def encoder_checksum(self) -> str:
        return self.encoder.checksum


def _fit_head(vectors: Floats, examples: Examples, cost: float) -> Floats:
    from sklearn.linear_model import LogisticRegression

    fitted = LogisticRegression(C=cost, max_iter=1000)
    fitted.fit(vectors, examples.targets, examples.weights)
    head = np.vstack([fitted.coef_.T, fitted.intercept_]).astype(np.float32)
    return np.hstack([-head, head]) / np.float32(2) if head.shape[1] == 1 else head


def _apply(head: Floats, vectors: Floats) -> Floats:
    # Unlike BLAS, einsum adds up a row in the same order however many rows there are.
    return np.asarray(np.einsum("ij,jk->ik", vectors, head[:-1]) + head[-1])


def _margins(values: Floats) -> Floats:
    best = np.partition(values, -2, axis=1)
    return best[:, -1] - best[:, -2]


def _best_mix(first: Floats, second: Floats, targets: np.ndarray) -> float:
    """The share of the second scores under which the true labels are likeliest."""
    from scipy.optimize import minimize
    from scipy.special import log_softmax

    def loss(weights: np.ndarray) -> float:
        chances = log_softmax(weights[0] * first.astype(float) + weights[1] * second, axis=1)
        # The penalty keeps a handful of rows from sending either weight to an extreme.
        return float(
            -chances[np.arange(len(targets)), targets].sum() + np.sum((weights - (2, 0.5)) ** 2)
        )

    weights = minimize(loss, np.array([2, 0.5]), bounds=[(0.1, None), (0, None)]).x
    return float(weights[1] / weights[0])
