"""The linear model answers everything, and a sentence encoder helps where it is least sure."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Any, Protocol, Self

import msgspec
import numpy as np
import polars as pl
from numpy.typing import NDArray

from pipeline.features.bag import Floats
from pipeline.features.encoders.encoder import Encoder
from pipeline.features.texts import Texts
from pipeline.models.decisions.decision import Scores
from pipeline.models.examples import Examples
from pipeline.models.gate import FirstStage, Gate, best_weights
from pipeline.models.kind import Epoch, Files, Kind, pack, unpack
from pipeline.models.linear import Linear
from pipeline.settings import Settings

# The gate has few numbers to fit, and each row costs an encoding.
_MOST_GATE_ROWS = 3000


@dataclass(frozen=True)
class SecondStage:
    encoder: Encoder
    # A row for each of the encoder's dimensions, and one for the bias.
    head: Floats

    def scores(self, texts: pl.Series) -> Floats:
        # Unlike BLAS, einsum adds up a row in the same order however many rows there are.
        products = np.einsum("ij,jk->ik", self.encoder.encode(texts), self.head[:-1])
        return np.asarray(products + self.head[-1])


class Teacher(Protocol):
    """Makes both stages. It is asked again once the held-out rows may be learnt from too."""

    # The settings that were left open, with the values that it gave them.
    chosen: dict[str, Any]
    epochs: tuple[Epoch, ...]

    def teach(self, examples: Examples) -> tuple[Linear, SecondStage]: ...


@dataclass
class Cascade(Kind):
    """What the frozen and the fine-tuned cascade share: all but their teacher."""

    multi_label = True
    needs = ("onnxruntime", "encoder")
    stages = ("linear", "encoder")
    batch_bytes = 400_000

    linear: Linear
    second: SecondStage
    gate: Gate
    # Only while it is being trained.
    teacher: Teacher | None = None

    def __post_init__(self) -> None:
        self.vocabulary = self.linear.vocabulary
        self.epochs = self.teacher.epochs if self.teacher else ()

    @classmethod
    @abstractmethod
    def teacher_for(cls, examples: Examples) -> Teacher: ...

    @classmethod
    def fit(cls, examples: Examples) -> Self:
        teacher = cls.teacher_for(examples)
        fitted = cls(*teacher.teach(examples), Gate.unfitted(), teacher)
        if examples.held_out:
            fitted.gate = fitted._fit_gate(examples.held_out, teacher.chosen["encoded_share"])
        return fitted

    def refit(self, examples: Examples) -> Self:
        """The gate stays as it was measured."""
        assert self.teacher
        linear, second = self.teacher.teach(examples)
        return replace(self, linear=linear, second=second)

    def scores(self, texts: Texts) -> Scores:
        first = self._first_stage(texts)
        values, foreign = first.values, self._is_foreign(first)
        encoded = self.gate.is_unsure(first) | foreign
        if encoded.any():
            values[foreign] = self.gate.blank
            second = self.second.scores(texts.raw.filter(encoded))
            values[encoded] = self.gate.mixed(values[encoded], second)
        return Scores(values, encoded.astype(np.int8))

    def has_evidence(self, texts: Texts) -> NDArray[np.bool_]:
        first = self._first_stage(texts)
        return first.has_evidence | self._is_foreign(first)

    def dump(self) -> Files:
        own = {"head.npy": pack(self.second.head), "gate.json": msgspec.json.encode(self.gate)}
        return self.linear.dump() | self.second.encoder.files | own

    @classmethod
    def load(cls, files: Files, terms: pl.DataFrame, settings: Settings) -> Self:
        if "cutoff.npy" in files:  # Format 1.
            gate = Gate(margin=float(unpack(files["cutoff.npy"])[0]))
        else:
            gate = msgspec.json.decode(files["gate.json"], type=Gate)
        second = SecondStage(Encoder(files), unpack(files["head.npy"]))
        return cls(Linear.load(files, terms, settings), second, gate)

    def chosen_options(self) -> dict[str, Any]:
        return self.teacher.chosen if self.teacher else {}

    def class_importance(self, output: int) -> Floats:
        return self.linear.class_importance(output)

    @property
    def encoder(self) -> Encoder:
        return self.second.encoder

    def _first_stage(self, texts: Texts) -> FirstStage:
        return FirstStage(
            texts.raw,
            self.linear.scores(texts).values,
            self.linear.has_evidence(texts),
            texts.matches(self.linear.vocabulary).known_shares(),
        )

    def _is_foreign(self, first: FirstStage) -> NDArray[np.bool_]:
        """Which texts the encoder answers alone. It must be able to read them."""
        foreign = self.gate.is_foreign(first)
        if foreign.any():
            foreign[foreign] = self.second.encoder.pieces.can_read(first.texts.filter(foreign))
        return foreign

    def _fit_gate(self, held: Examples, share: float) -> Gate:
        held = held.sample(int(_MOST_GATE_ROWS / share))
        first = self._first_stage(Texts(held.rows["text"], held.settings, held.tokens))
        gate = Gate.routing(first, held.rows["label"], held.decision, share)
        if not (unsure := gate.is_unsure(first)).any():
            return Gate.unfitted()
        second = self.second.scores(first.texts.filter(unsure))
        weights = best_weights(first.values[unsure], second, held.targets[unsure], held.decision)
        return msgspec.structs.replace(gate, weights=weights)
