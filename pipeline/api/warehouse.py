"""A warehouse, and what concerns all of its tasks."""

from __future__ import annotations

import os
from collections.abc import Callable, Generator
from datetime import date, datetime
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Unpack

from pipeline.api.calls import current_call, operation
from pipeline.api.keywords import (
    Night,
    PathLike,
    ScoreKeywords,
    as_path,
    load_options,
    moment,
    refuse_unknown,
)
from pipeline.api.task import Task, confirming
from warehouse.errors import GateError
from warehouse.folder import Folder

if TYPE_CHECKING:
    import polars as pl

    from pipeline.audit.erasing import Erasure
    from pipeline.audit.verify import Verified
    from pipeline.load.loading import Load
    from pipeline.read.listing import Input
    from pipeline.report.overview import Drift, Status
    from pipeline.score.scoring import Scored
    from pipeline.train.training import Trained
    from warehouse.store import Store

_DEMO = Path(__file__).parents[1] / "demo"


class Warehouse:
    """A folder that holds tasks, with their documents, models and answers.

    Without a path it is `$LABELMILL_WAREHOUSE`, or `./labelmill-data`. The first `load` makes it.
    Nothing stays open between calls, so threads and processes may share it. One writes at a time,
    and the others `wait` that many seconds. With `progress`, long work shows a bar.
    """

    def __init__(
        self, path: PathLike | None = None, *, wait: float = 60, progress: bool = False
    ) -> None:
        chosen = path or os.environ.get("LABELMILL_WAREHOUSE") or "labelmill-data"
        self.path = Folder.at(Path(chosen)).root
        self.wait, self.progress = wait, progress

    def __repr__(self) -> str:
        return f"Warehouse({str(self.path)!r})"

    def task(self, name: str) -> Task:
        """One classification problem. It need not exist yet."""
        return Task(self, name)

    def sql(
        self, query: str, /, *, output: PathLike | None = None, **parameters: object
    ) -> pl.DataFrame:
        """Answer one SELECT over the views. Each other keyword is bound as `$keyword`."""
        import polars as pl

        from pipeline.output import write_file

        rows = pl.concat(self.sql_batches(query, parameters))
        if output:
            write_file([rows], as_path(output))
        return rows

    def sql_batches(
        self, query: str, parameters: dict[str, object] | None = None, *, keep_times: bool = True
    ) -> Generator[pl.DataFrame, None, None]:
        """The same in batches, the first of them empty. Without `keep_times`, times are text."""
        from warehouse.asking import ask

        return ask(self._store(), query, parameters or {}, keep_times=keep_times)

    def write_sql(self, query: str, target: PathLike | IO[bytes], format: str | None = None) -> int:
        """Stream an answer of any size as csv, json, jsonl or parquet. Returns its rows."""
        from pipeline.output import output_format, write_file, write_stream

        if isinstance(target, str | os.PathLike):
            name = output_format(as_path(target), format)
            return write_file(
                self.sql_batches(query, keep_times=name == "parquet"), as_path(target), name
            )
        return write_stream(self.sql_batches(query, keep_times=False), target, format or "csv")

    @operation
    def score(
        self, task: str | None = None, *data: Any, **options: Unpack[ScoreKeywords]
    ) -> list[Scored]:
        """The nightly job, for one task or for all. It takes what `Task.score` takes.

        It holds no answers in memory, and returns a summary for each task. A bad file or a tripped
        gate raises nothing: see each summary's `failures` and `gates`.
        """
        from pipeline.api.frames import as_inputs

        return self._score(task, as_inputs(data), options, collect=False)

    def status(self, task: str | None = None) -> Status:
        """The tasks, the latest nights and the latest runs."""
        from pipeline.report import overview

        return overview.status(self._store(), task)

    def models(self, task: str | None = None) -> pl.DataFrame:
        """The models and their figures."""
        from pipeline.report import overview

        return overview.models(self._store(), task)

    @operation
    def drift(
        self,
        task: str | None = None,
        *,
        nights: int = 14,
        accept: Night | None = None,
        dismiss: Night | None = None,
        fail_on_drift: bool = False,
    ) -> Drift:
        """How the nights are shifting. First, `accept` takes a night as normal, and `dismiss`
        clears the alarms up to one. A night is named by its run, or by its day.
        """
        from pipeline.report import overview
        from pipeline.score.alarms import what_to_do

        if accept is not None or dismiss is not None:
            from pipeline.score import clearing

            for clear, night in ((clearing.accept, accept), (clearing.dismiss, dismiss)):
                if night is not None:
                    clear(self._store(), task, str(night))
        result = overview.drift(self._store(), task, nights)
        if fail_on_drift and result.alarms:
            raise GateError(what_to_do(result.alarms))
        return result

    @operation
    def verify(self, run: int | None = None) -> Verified:
        """Recompute a scoring run, by default the last, and check the whole published copy."""
        from pipeline.audit.verify import verify

        return verify(self._store(), run)

    @operation
    def prune(
        self,
        task: str | None = None,
        *,
        before: datetime | date | str,
        yes: bool | Callable[[Erasure], bool] = False,
    ) -> Erasure:
        """Drop unlabelled texts and unused models from before a date. For `yes`, see `forget`."""
        from pipeline.audit.pruning import prune

        return prune(self._store(), task, moment(before, "before"), confirming(yes))

    @operation
    def backup(self, folder: PathLike) -> Warehouse:
        """Copy the warehouse to a folder, replacing any earlier backup. Returns the copy."""
        from warehouse.backup import back_up

        back_up(self._store(), Folder.at(Path(folder)))
        return Warehouse(folder, wait=self.wait, progress=self.progress)

    @operation
    def share(self, group: str) -> None:
        """Let a Unix group read `query.duckdb` and the published files. The store stays private."""
        store = self._store()
        with store.run("share", None, create=True):
            store.folder.share(group)

    @operation
    def demo(self) -> tuple[Load, Trained, Scored]:
        """Load, train and score a small built-in corpus, as the task `demo`."""
        task = self.task("demo")
        loaded, trained = task.load(_DEMO / "tickets.csv"), task.train()
        return loaded, trained, self.score(task.name, _DEMO / "tonight.csv")[0]

    @staticmethod
    def recipes() -> dict[str, str]:
        """What each built-in recipe is for, by its name."""
        from pipeline.train.recipes import recipe_summaries

        return recipe_summaries()

    @staticmethod
    def recipe(name: str) -> str:
        """A recipe's TOML, to copy and change."""
        from pipeline.train.recipes import recipe_text

        return recipe_text(name)

    def _store(self) -> Store:
        from pipeline.read.sources import printable
        from pipeline.versions import loaded_versions
        from warehouse.store import Store

        arguments = list(map(printable, self._arguments()))
        return Store(Folder(self.path), self.wait, arguments, loaded_versions, self._before_commit)

    def _arguments(self) -> tuple[str, ...]:
        """What `runs` shows of the present call."""
        return current_call.get()

    def _before_commit(self) -> None:
        """Called just before a run's last commit."""

    def _score(
        self, task: str | None, inputs: list[Input], options: ScoreKeywords, *, collect: bool
    ) -> list[Scored]:
        from pipeline.score.request import ScoreRequest
        from pipeline.score.scoring import score

        refuse_unknown(options, ScoreKeywords)
        output, since = options.get("output"), options.get("since")
        request = ScoreRequest(
            inputs=inputs,
            load=load_options(options),
            output=as_path(output) if output else None,
            collect=collect,
            top=options.get("top") or 0,
            keep_tokens=options.get("keep_tokens", False),
            cluster=options.get("cluster"),
            shadow_model=options.get("model"),
            rescore=options.get("rescore", False),
            since=moment(since, "since") if since else None,
            run=options.get("run"),
            max_rejects=options.get("max_rejects", 0),
            min_rows=options.get("min_rows", 0),
            fail_on_drift=options.get("fail_on_drift", False),
        )
        return score(self._store(), task, request)
