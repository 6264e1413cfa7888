"""A warehouse as one command uses it: to write at once, or to compute first."""

import json
import math
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field

from warehouse import running
from warehouse.folder import Folder
from warehouse.lock import writer_lock
from warehouse.runs import Run, Start
from warehouse.writer import Writer


@dataclass(frozen=True)
class Store:
    """A warehouse folder, and what to record about the command that is using it."""

    folder: Folder
    # How many seconds to wait for another writer.
    wait: float = 60
    arguments: list[str] = field(default_factory=list)
    versions: Callable[[], dict[str, str]] = dict
    # Called just before a run's last commit.
    before_commit: Callable[[], None] = lambda: None

    def start(self, command: str, task: str | None) -> Start:
        arguments = json.dumps(self.arguments, ensure_ascii=False)
        return Start(command, task, arguments, json.dumps(self.versions()))

    @contextmanager
    def writer(
        self, command: str, *, create: bool = False, wait: float | None = None
    ) -> Iterator[Writer]:
        """Hold the lock, with the store open. What was committed is published on the way out."""
        if create:
            self.folder.prepare()
        else:
            self.folder.require()
        with writer_lock(self.folder, self.wait if wait is None else wait):
            writer = Writer(self.folder, command, self.versions, self.before_commit)
            try:
                yield writer
            finally:
                writer.close()

    @contextmanager
    def run(self, command: str, task: str | None, *, create: bool = False) -> Iterator[Run]:
        """Hold the lock for one short run."""
        with (
            self.writer(command, create=create) as writer,
            writer.run(self.start(command, task)) as run,
        ):
            yield run

    @contextmanager
    def long_run(self, command: str, task: str) -> Iterator[Start]:
        """Begin a run without the lock. It reads through `writer`, and ends with `committing`."""
        self.folder.require()
        start = self.start(command, task)
        try:
            with running.noted(self.folder, start):
                yield start
        except BaseException:
            with suppress(Exception), self.writer(command, wait=0):
                pass  # Opening the store records the failure. If it is busy, the next writer will.
            raise

    def committing(self, start: Start) -> AbstractContextManager[Writer]:
        """Wait for the lock as long as it takes, since the work would be lost otherwise."""
        return self.writer(start.command, wait=math.inf)
