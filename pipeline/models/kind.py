"""What a model kind must do, and what it is given."""

import io
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import msgspec
import numpy as np
import polars as pl
from numpy.typing import NDArray

from pipeline.features.bag import Bag, Floats
from pipeline.features.vocabulary import Vocabulary
from pipeline.settings import Frozen, Settings

if TYPE_CHECKING:
    from pipeline.models.examples import Examples

Files = dict[str, bytes]


class Scores(NamedTuple):
    # A row a text and a column a class. Higher is likelier, on a scale like that of log-odds.
    values: Floats
    # For a kind with several stages, the number of the one that answered each text.
    stages: NDArray[np.int8] | None = None


@dataclass(frozen=True)
class Epoch:
    epoch: int
    loss: float
    accuracy: float
    validation_loss: float
    validation_accuracy: float
    seconds: float


class Kind(ABC):
    """A kind's module imports its heavy library only inside the methods that use it."""

    # The settings that only this kind has.
    Options: ClassVar[type[Frozen]] = Frozen
    # Its own defaults for the settings that all kinds share.
    defaults: ClassVar[Mapping[str, Any]] = {}
    # What `train --search` tries where the recipe has no grid, one setting after another.
    grid: ClassVar[Mapping[str, list[Any]]] = {}
    multi_label: ClassVar[bool] = False
    # The module and the extra that installs it, if the kind needs one.
    needs: ClassVar[tuple[str, str] | None] = None
    # The names of its stages, if there is more to them than the kind's own name.
    stages: ClassVar[tuple[str, ...]] = ()
    # Whether its library spreads one batch over the cores, so that batches should take turns.
    uses_all_cores: ClassVar[bool] = False

    epochs: tuple[Epoch, ...] = ()

    @classmethod
    @abstractmethod
    def fit(cls, examples: "Examples", vocabulary: Vocabulary, settings: Settings) -> Self: ...

    @abstractmethod
    def scores(self, texts: pl.Series, bag: Bag) -> Scores:
        """A text's scores must not depend on the other texts."""

    @abstractmethod
    def dump(self) -> Files:
        """Data only: loading it must run none of it."""

    @classmethod
    @abstractmethod
    def load(cls, files: Files, vocabulary: Vocabulary, settings: Settings) -> Self: ...

    def contributions(self, bag: Bag, label: int) -> tuple[Floats, float] | None:
        """For one text, each term's exact part of the label's score, and the bias."""
        return None

    def importance(self) -> Floats | None:
        """A row a term, with a column for each class or one for all."""
        return None

    def encoder_checksum(self) -> str | None:
        """Of the pretrained model that it builds on, if any."""
        return None

    @classmethod
    def options(cls, settings: Settings) -> Any:
        return msgspec.convert(settings.options, cls.Options)


def pack(array: NDArray[Any]) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, np.ascontiguousarray(array), allow_pickle=False)
    return buffer.getvalue()


def unpack(content: bytes) -> NDArray[Any]:
    return np.asarray(np.load(io.BytesIO(content), allow_pickle=False))
