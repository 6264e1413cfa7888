"""The store while a command holds the lock: migrated, mended and published."""

import json
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import duckdb

from warehouse import memory, migrations, publishing, running
from warehouse.copying import KeysByTable, copy_store
from warehouse.database import Database
from warehouse.errors import UserError, is_machine_trouble
from warehouse.folder import Folder
from warehouse.lock import name_holder
from warehouse.manifest import mark_as_current
from warehouse.runs import Run, Start, now
from warehouse.statements import statement
from warehouse.views import Stamp, create_views
from warehouse.wording import command, log


class Writer:
    def __init__(
        self,
        folder: Folder,
        holder: str,
        versions: Callable[[], dict[str, str]],
        before_commit: Callable[[], None],
    ) -> None:
        self.folder, self._versions, self._before_commit = folder, versions, before_commit
        self._views = publishing.published_stamp(folder)
        migrations.refuse_newer(self._views.format)
        name_holder(folder, holder)
        folder.empty_scratch()
        folder.hand_over(folder.store)
        if not folder.store.exists():  # A file cut short at birth could never be opened.
            Database.open(self._copy).close()
            folder.install_store(self._copy)
        self.store = open_store(folder.store, folder)
        # Why readers cannot see all that was committed, if they cannot.
        self.unpublished: str | None = None
        self._has_news = True
        try:
            self._upgrade()
            self.publish()
        except BaseException:
            self.store.close()
            shutil.rmtree(folder.scratch, ignore_errors=True)
            raise

    @contextmanager
    def run(self, start: Start) -> Iterator[Run]:
        """Record a run. An error drops its uncommitted work, and is raised only if it did."""
        self._has_news = True
        run = Run(self.store, start)
        self.folder.hand_over(self.folder.log)
        try:
            self.store.execute("begin")
            yield run
            self._before_commit()
            status = "failed" if run.failures else "ok"
            run.finish(status, "\n".join(run.failures) or None, json.dumps(self._versions()))
        except BaseException as error:
            if not self._recover(run, error):
                raise

    @contextmanager
    def rehearsal(self, start: Start) -> Iterator[Run]:
        """A run that leaves no trace."""
        self.store.execute("begin")
        try:
            yield Run(self.store, start)
        finally:
            self.store.execute("rollback")

    @contextmanager
    def on_a_copy(self, without: KeysByTable) -> Iterator[None]:
        """Work on a copy of the store that lacks some rows. Only if all goes well does the copy
        take the store's place, so a full disk or a kill changes nothing.
        """
        try:
            self.store.execute("checkpoint")  # The copy could not be opened beside the old log.
            copy_store(self.store, self._copy, without)
            self.store.close()
            self.store = open_store(self._copy, self.folder)
            yield
            self.store.execute("checkpoint")
            self.store.close()
            self.folder.install_store(self._copy)
        except Exception as error:
            if not is_machine_trouble(error):
                raise
            size = self.folder.store.stat().st_size
            raise UserError(
                f"Nothing was changed, as the store could not be copied: {error}\n"
                f"That takes up to {size / 1e6:,.0f} MB of free disk in {self.folder.root}."
            ) from None
        finally:
            self._reconnect()

    def publish(self) -> None:
        """Close dead runs, and bring the published copy up to date. A failure stops nothing."""
        try:
            self.store.execute(statement("upkeep/close_dead_runs"), now=now())
            running.record_abandoned(self.store, self.folder)
            publishing.publish_runs(self.store, self.folder)
            if self._views != Stamp.current(self.folder.root):
                publishing.publish_views(self.store, self.folder)
                self._views = Stamp.current(self.folder.root)
            self.unpublished = None
        except (duckdb.Error, OSError, MemoryError) as error:
            self.unpublished = str(error)
            with suppress(duckdb.Error, OSError, UserError):
                self._reconnect()
        self._has_news = False

    def close(self) -> None:
        try:
            if self._has_news:
                self.publish()
        finally:
            self.store.close()
            self.folder.hand_over(self.folder.log)
            shutil.rmtree(self.folder.scratch, ignore_errors=True)
        if self.unpublished is None:
            mark_as_current(self.folder)
            self.folder.holder.unlink()
        else:
            log.warning(
                "The store is safe, but %s lags behind it, as publishing failed: %s\n"
                "Every command tries again.",
                self.folder.query,
                self.unpublished,
            )

    @property
    def _copy(self) -> Path:
        return self.folder.scratch / self.folder.store.name

    def _upgrade(self) -> None:
        version = migrations.format_of(self.store)
        migrations.refuse_newer(version)
        if version < migrations.FORMAT_VERSION:
            with self.on_a_copy(without={}):
                migrations.migrate(self.store)
        if Stamp.of(self.store) != Stamp.current():
            self.store.execute("begin")
            create_views(self.store)
            self.store.execute("commit")

    def _reconnect(self) -> None:
        """After a failed write, DuckDB may refuse all else until the file is opened again."""
        self.store.close()
        self.folder.empty_scratch()
        self.store = open_store(self.folder.store, self.folder)

    def _recover(self, run: Run, error: BaseException) -> bool:
        """Record that a run failed. Returns True if it turns out to be committed after all."""
        # On a full disk even this may fail. The next command then closes the run.
        with suppress(duckdb.Error, OSError, UserError):
            try:
                self.store.execute("rollback")
            except duckdb.Error:  # The commit itself failed, or the checkpoint that follows it.
                self._reconnect()
                query = (
                    "select status from record.run_starts left join record.run_ends using (run_id)"
                )
                found = self.store.rows(f"{query} where run_id = $run", run=run.run_id)
                if not found or found[0]["status"]:  # One made on a copy has vanished with that.
                    return bool(found)
            run.store = self.store
            run.counts.clear()
            self.store.execute("begin")
            run.finish(*running.ending(error), json.dumps(self._versions()))
        return False


def open_store(path: Path, folder: Folder) -> Database:
    """Open the store, or a copy of it, for writing. The caller holds the lock."""
    spill = folder.make_private_folder(folder.scratch / "spill")
    try:
        store = Database.open(path, temp_directory=str(spill), preserve_insertion_order=False)
    except duckdb.IOException as error:
        if "WAL was created for an older version of this database" in str(error):
            folder.log.unlink()  # An earlier backup left it. The newer store has all that it holds.
            return open_store(path, folder)
        advice = "If a SQL client has it open, point that client at query.duckdb instead."
        if not os.access(path, os.W_OK):
            advice = f"If root has taken it over, run {command('status')} on it once as root."
        raise UserError(f"{path} cannot be opened: {error}\n{advice}") from None
    if migrations.format_of(store) == migrations.FORMAT_VERSION:
        memory.set_limit(store)
    return store
