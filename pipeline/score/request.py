"""What a user can ask of `score`."""

from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from pipeline.load.options import LoadOptions


@dataclass(frozen=True)
class ScoreRequest:
    paths: list[Path] = field(default_factory=list)
    load: LoadOptions = field(default_factory=LoadOptions)
    output: Path | None = None
    keep_tokens: bool = False
    cluster: str | None = None
    # A challenger, whose answers leave `predictions` as it is.
    shadow_model: int | None = None
    rescore: bool = False
    # These two narrow a shadow run or a rescoring.
    since: datetime | None = None
    run: int | None = None

    @property
    def is_nightly(self) -> bool:
        return self.shadow_model is None and not self.rescore
