"""What a model kind must do, and what it is given."""

import io
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Self

import msgspec
import numpy as np
import polars as pl
from numpy.typing import NDArray

from pipeline.batches import BATCH_BYTES
from pipeline.features.bag import Floats
from pipeline.features.texts import Texts
from pipeline.features.vocabulary import Vocabulary
from pipeline.models.decisions.decision import Scores
from pipeline.settings import Frozen, Settings

if TYPE_CHECKING:
    from pipeline.features.encoders.encoder import Encoder
    from pipeline.models.examples import Examples

Files = dict[str, bytes]


@dataclass(frozen=True)
class Epoch:
    epoch: int
    loss: float
    accuracy: float
    validation_loss: float
    validation_accuracy: float
    seconds: float


class Kind(ABC):
    """A kind takes what it needs from `Examples` and `Texts`: bags, sequences or plain text.

    Its module imports its heavy library only inside the methods that use it.
    """

    # The settings that only this kind has.
    Options: ClassVar[type[Frozen]] = Frozen
    # Its own defaults for the settings that all kinds share.
    defaults: ClassVar[Mapping[str, Any]] = {}
    # What `train --search` tries where the recipe has no grid, one setting after another.
    grid: ClassVar[Mapping[str, list[Any]]] = {}
    multi_label: ClassVar[bool] = False
    # The module and the extra that installs it, if the kind needs one.
    needs: ClassVar[tuple[str, str] | None] = None
    # The same, if only training needs it.
    needs_to_learn: ClassVar[tuple[str, str] | None] = None
    # Whether it learns from the classes' names and from unlabelled texts, where labels are few.
    reads_names: ClassVar[bool] = False
    # Then it is measured on one hold-out, unless folds are asked for.
    is_slow_to_fit: ClassVar[bool] = False
    # Whether it copes with any number of terms and classes. If not, many classes get fewer terms.
    thins_weights: ClassVar[bool] = False
    # Whether its fits may run at the same time, and the last one needs nothing of the others.
    fits_side_by_side: ClassVar[bool] = False
    # The names of its stages, if there is more to them than the kind's own name.
    stages: ClassVar[tuple[str, ...]] = ()
    # Whether its library spreads one batch over the cores, so that batches should take turns.
    uses_all_cores: ClassVar[bool] = False
    # So much text takes it a few seconds at most.
    batch_bytes: ClassVar[int] = BATCH_BYTES

    # The terms that it reads, if it reads any. They are stored beside its files.
    vocabulary: Vocabulary | None = None
    epochs: tuple[Epoch, ...] = ()

    @classmethod
    @abstractmethod
    def fit(cls, examples: "Examples") -> Self: ...

    def refit(self, examples: "Examples") -> Self:
        """From the rows that it has learnt, and those that it was measured on."""
        return self.fit(examples)

    @abstractmethod
    def scores(self, texts: Texts) -> Scores:
        """A text's scores must not depend on the other texts."""

    @abstractmethod
    def dump(self) -> Files:
        """Data only: loading it must run none of it."""

    @classmethod
    @abstractmethod
    def load(cls, files: Files, terms: pl.DataFrame, settings: Settings) -> Self: ...

    def has_evidence(self, texts: Texts) -> NDArray[np.bool_]:
        """Which texts it can say anything about."""
        if self.vocabulary is None:
            return texts.raw.str.contains(r"\S").to_numpy()
        return texts.bag(self.vocabulary).has_evidence

    def ngram_counts(self, texts: Texts) -> pl.DataFrame:
        """How many n-grams each text has, and how many of those it knows, for watching drift."""
        ngrams = known = np.zeros(len(texts), np.int64)
        if self.vocabulary is not None:
            matches = texts.matches(self.vocabulary)
            ngrams, known = matches.ngrams, matches.known_ngrams
        return pl.DataFrame({"ngrams": ngrams, "known_ngrams": known})

    def contributions(self, texts: Texts, label: int) -> tuple[Floats, float] | None:
        """For one text, each term's exact part of the label's score, and the bias."""
        return None

    def importance(self) -> Floats | None:
        """Of each term, for a kind that cannot tell it by class."""
        return None

    def class_importance(self, output: int) -> Floats | None:
        return None

    def chosen_options(self) -> dict[str, Any]:
        """Those of its own settings that were left open, as its fit has filled them in."""
        return {}

    @property
    def encoder(self) -> "Encoder | None":
        """The pretrained model that it builds on, if any."""
        return None

    @classmethod
    def options(cls, settings: Settings) -> Any:
        own = {
            name: settings.options[name]
            for name in cls.Options.__struct_fields__
            if name in settings.options
        }
        return msgspec.convert(own, cls.Options)


def outputs_needed(examples: "Examples") -> int:
    """One output tells two competing classes apart."""
    classes = len(examples.labels)
    return 1 if classes == 2 and examples.decision.is_exclusive else classes


def needs_softmax(examples: "Examples") -> bool:
    """Otherwise each output answers a question of yes or no."""
    return examples.decision.is_exclusive and len(examples.labels) > 2


def pack(array: NDArray[Any]) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, np.ascontiguousarray(array), allow_pickle=False)
    return buffer.getvalue()


def unpack(content: bytes) -> NDArray[Any]:
    return np.asarray(np.load(io.BytesIO(content), allow_pickle=False))
