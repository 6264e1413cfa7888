"""What a user can ask of `score`."""

from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from pipeline.load.options import LoadOptions
from pipeline.read.listing import Input
from warehouse.errors import UsageError
from warehouse.wording import option


@dataclass(frozen=True)
class ScoreRequest:
    inputs: list[Input] = field(default_factory=list)
    load: LoadOptions = field(default_factory=LoadOptions)
    output: Path | None = None
    # Whether the caller wants the answers in memory.
    collect: bool = False
    # How many of each text's likeliest classes to keep.
    top: int = 0
    keep_tokens: bool = False
    cluster: str | None = None
    # A challenger, whose answers leave `predictions` as it is.
    shadow_model: int | None = None
    rescore: bool = False
    # These two narrow a shadow run or a rescoring.
    since: datetime | None = None
    run: int | None = None
    # The gates.
    max_rejects: int = 0
    min_rows: int = 0
    fail_on_drift: bool = False

    @property
    def is_nightly(self) -> bool:
        return self.shadow_model is None and not self.rescore

    def check(self, task: str | None) -> None:
        model, rescore, since, run = map(option, ("model", "rescore", "since", "run"))
        is_narrowed = self.since is not None or self.run is not None
        if task is None and (self.inputs or self.output or self.shadow_model is not None):
            raise UsageError(f"Files, {option('output')} and {model} need a task.")
        if self.rescore and self.shadow_model is not None:
            raise UsageError(f"{rescore} uses the production model, so not {model}.")
        if self.inputs and (self.rescore or is_narrowed):
            raise UsageError(
                f"{rescore}, {since} and {run} are about stored texts, so give no others."
            )
        if self.is_nightly and is_narrowed:
            raise UsageError(f"{since} and {run} go with {rescore} or {model}.")
        if self.top < 0:
            raise UsageError(f"{option('top')} cannot be negative.")
