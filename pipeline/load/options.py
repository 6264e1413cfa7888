"""What a user can say about how a file joins its task."""

from dataclasses import dataclass, field
from enum import StrEnum

from pipeline.read.options import ReadOptions


class Split(StrEnum):
    TRAIN = "train"
    TEST = "test"
    NEW = "new"


@dataclass(frozen=True)
class LoadOptions:
    read: ReadOptions = field(default_factory=ReadOptions)
    split: Split | None = None
    replace: bool = False
    append: bool = False
    update: bool = False
    # Whether the file was given to `score`.
    nightly: bool = False
