"""Opens the store for writing, after repairing whatever an earlier command left undone."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

import duckdb

from warehouse import publishing
from warehouse.database import PORTABLE, Database
from warehouse.errors import UserError
from warehouse.folder import Folder, sync
from warehouse.lock import writer_lock
from warehouse.migrations import migrate, refuse_newer
from warehouse.runs import Run, now
from warehouse.statements import literal
from warehouse.views import create_views, current_stamp, stamp

# DuckDB spills to the scratch folder past this, which is what bounds the memory of a big load.
MEMORY_LIMIT = "512MB"


@dataclass(frozen=True)
class Warehouse:
    """A warehouse folder, and what to record about the command that is using it."""

    folder: Folder
    wait: float = 60
    arguments: list[str] = field(default_factory=list)
    versions: Callable[[], dict[str, str]] = dict

    @contextmanager
    def writer(self, command: str, *, create: bool = False) -> Iterator["Writer"]:
        folder = self.folder
        if create:
            folder.prepare()
        else:
            folder.require()
        with _private_files(), writer_lock(folder, command, self.wait):
            writer = Writer(self)
            try:
                yield writer
            finally:
                writer.close()

    @contextmanager
    def run(self, command: str, task: str | None, *, create: bool = False) -> Iterator[Run]:
        """Open the store for one run."""
        with self.writer(command, create=create) as writer, writer.run(command, task) as run:
            yield run


class Writer:
    """The store, locked, migrated and fully published."""

    def __init__(self, warehouse: Warehouse) -> None:
        self.warehouse, self.folder = warehouse, warehouse.folder
        found = publishing.published_stamp(self.folder)
        refuse_newer(found[0])
        shutil.rmtree(self.folder.scratch, ignore_errors=True)
        self.folder.scratch.mkdir()
        self.store = self._connect()
        try:
            migrate(self.store)
            if stamp(self.store) != current_stamp():
                self.store.execute("begin")
                create_views(self.store)
                self.store.execute("commit")
            self._settle()
            publishing.refresh_views(self.store, self.folder, found)
        except BaseException:
            self.store.connection.close()
            raise

    @contextmanager
    def run(self, command: str, task: str | None) -> Iterator[Run]:
        """Record a run. An error drops its uncommitted work; either way it is then published."""
        self._settled = False
        run = Run(self.store, command, task, self.warehouse.arguments, self.warehouse.versions)
        try:
            self.store.execute("begin")
            yield run
            run.finish("failed" if run.failures else "ok", "\n".join(run.failures) or None)
        except BaseException as error:
            # On a full disk even this may fail. The next command then closes the run.
            with suppress(duckdb.Error, OSError):
                self._abandon(run, error)
            raise
        self._settle()

    @contextmanager
    def rehearsal(self, command: str, task: str | None) -> Iterator[Run]:
        """A run that leaves no trace."""
        self.store.execute("begin")
        try:
            yield Run(self.store, command, task, self.warehouse.arguments, self.warehouse.versions)
        finally:
            self.store.execute("rollback")

    def close(self) -> None:
        self.store.connection.close()
        shutil.rmtree(self.folder.scratch, ignore_errors=True)
        if self._settled:
            self.folder.holder.unlink()

    def _connect(self) -> Database:
        if not self.folder.store.exists():  # A file cut short at birth could never be opened.
            with Database.open(self.folder.scratch / "new.duckdb", **PORTABLE):
                pass
            (self.folder.scratch / "new.duckdb").rename(self.folder.store)
        try:
            return Database.open(
                self.folder.store,
                memory_limit=MEMORY_LIMIT,
                temp_directory=str(self.folder.scratch / "spill"),
                preserve_insertion_order=False,
                **PORTABLE,
            )
        except duckdb.IOException as error:
            raise UserError(
                f"{self.folder.store} cannot be opened: {error}\n"
                "If a SQL client has it open, point that client at query.duckdb instead."
            ) from None

    def _abandon(self, run: Run, error: BaseException) -> None:
        with suppress(duckdb.TransactionException):  # A failed commit has ended it already.
            self.store.execute("rollback")
        if not self.store.value("from record.run_ends where run_id = $run", run=run.run_id):
            self.store.execute("begin")
            run.counts.clear()
            status = "interrupted" if was_interrupted(error) else "failed"
            run.finish(status, str(error) or type(error).__name__)
        self._settle()

    def _settle(self) -> None:
        """Close dead runs, and publish every run that readers cannot see yet."""
        self.store.execute("upkeep/close_dead_runs.sql", now=now())
        for run_id in publishing.unpublished_runs(self.store, self.folder):
            # A run that deleted rows is published last, so a crash here repeats all of this.
            thinned = self.store.column(
                "select thinned_run_id from record.deletions where run_id = $run", run=run_id
            )
            if thinned:
                self._compact()
                publishing.republish(self.store, self.folder, set(thinned))
            publishing.publish(self.store, self.folder, run_id)
        self._settled = True

    def _compact(self) -> None:
        """Copy the store to a new file: deleted rows keep their bytes in the old one."""
        fresh = self.folder.scratch / "compact.duckdb"
        version = PORTABLE["storage_compatibility_version"]
        self.store.execute(f"checkpoint; attach {literal(fresh)} (storage_version '{version}')")
        self.store.execute("copy from database store to compact; detach compact")
        self.store.connection.close()
        sync(fresh)
        fresh.replace(self.folder.store)
        self.store = self._connect()


def was_interrupted(error: BaseException | None) -> bool:
    """DuckDB and polars turn Ctrl-C into errors of their own."""
    while error is not None:
        if isinstance(error, KeyboardInterrupt | duckdb.InterruptException):
            return True
        error = error.__cause__ or error.__context__
    return False


def is_disk_trouble(error: BaseException) -> bool:
    """A full disk or a missing permission is no bug of ours."""
    failed_commit = isinstance(error, duckdb.TransactionException | duckdb.FatalException)
    return failed_commit or isinstance(error, OSError | duckdb.IOException)


@contextmanager
def _private_files() -> Iterator[None]:
    """DuckDB makes its own files, such as the log, and only the umask can keep those private."""
    before = os.umask(0o077)
    try:
        yield
    finally:
        os.umask(before)
