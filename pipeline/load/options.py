"""What a user can say about how a file joins its task."""

from dataclasses import dataclass, field
from enum import StrEnum

from pipeline.read.options import ReadOptions
from warehouse.errors import UsageError
from warehouse.wording import option


class Split(StrEnum):
    TRAIN = "train"
    TEST = "test"
    NEW = "new"


@dataclass(frozen=True)
class LoadOptions:
    read: ReadOptions = field(default_factory=ReadOptions)
    split: Split | None = None
    # Without a split, where the labelled rows go.
    labelled_split: Split = Split.TRAIN
    replace: bool = False
    append: bool = False
    update: bool = False
    # Whether the file was given to `score`.
    nightly: bool = False

    def __post_init__(self) -> None:
        if self.replace and self.append:
            raise UsageError(
                f"Give {option('replace', True)} or {option('append', True)}, not both."
            )
