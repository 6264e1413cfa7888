"""Opens the published copy, which never blocks a writer and is never blocked by one."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import duckdb

from warehouse.database import Database
from warehouse.errors import UserError, WarehouseBusyError, is_machine_trouble
from warehouse.folder import Folder
from warehouse.lock import writer_lock
from warehouse.manifest import Manifest, is_current, published_sizes, table_file
from warehouse.migrations import FORMAT_VERSION, format_of, refuse_newer
from warehouse.publishing import published_stamp
from warehouse.running import abandoned_notes
from warehouse.store import Store
from warehouse.views import Stamp
from warehouse.wording import command


@contextmanager
def published(store: Store, *, any_format: bool = False) -> Iterator[Database]:
    """The views, over all that has been committed. If the published copy is behind or damaged, it
    is mended first or, failing that, the store itself is read.
    """
    folder = store.folder
    folder.require()
    stamp = published_stamp(folder)
    refuse_newer(stamp.format)
    if _needs_a_writer(folder, stamp):
        trouble = _mend(store)
        if folder.holder.exists():
            with idle_store(folder) as database:
                if database and folder.holder.exists():  # A writer may have finished just now.
                    yield database
                    return
        stamp = published_stamp(folder)
        if stamp.folder != str(folder.root) or not (any_format or stamp.format == FORMAT_VERSION):
            raise trouble or UserError(
                f"{folder.query} is not ready: the warehouse is new, moved or being upgraded.\n"
                f"Try again in a moment, or have its owner run {command('status')}."
            )
        if not folder.holder.exists() and (damaged := damaged_files(folder)):
            raise UserError(
                f"{damaged[0]} is missing or damaged.\n"
                f"Have the warehouse's owner run {command('status')}, which mends it."
            )
    try:
        with Database.open_read_only(folder.query) as database:
            yield database
    except duckdb.Error as error:
        if str(folder.published) not in str(error):
            raise
        raise UserError(
            f"{error}\nDelete that file, and the next command writes it again from the store."
        ) from None


@contextmanager
def idle_store(folder: Folder) -> Iterator[Database | None]:
    """The store itself, to read. None if a writer has it, if this user may not open it, or if it
    has yet to be migrated.
    """
    with ExitStack() as stack:
        found = None
        if os.access(folder.store, os.W_OK):
            with suppress(WarehouseBusyError, duckdb.IOException):
                stack.enter_context(writer_lock(folder, wait=0))
                database = stack.enter_context(Database.open_read_only(folder.store))
                found = database if format_of(database) == FORMAT_VERSION else None
        yield found


def damaged_files(folder: Folder) -> list[Path]:
    """The published files that are not as their manifest lists them."""
    with suppress(FileNotFoundError):  # A writer is replacing them.
        damaged = Manifest.read(folder).damaged(published_sizes(folder))
        return [table_file(folder, run_id, table) for run_id, table in damaged]
    return []


def _needs_a_writer(folder: Folder, stamp: Stamp) -> bool:
    return bool(
        stamp != Stamp.current(folder.root)
        or folder.holder.exists()
        or not is_current(folder)
        or damaged_files(folder)
        or abandoned_notes(folder)
    )


def _mend(store: Store) -> Exception | None:
    """Open the store for writing, which mends. A live writer has done that already."""
    if not os.access(store.folder.store, os.W_OK):
        return None
    try:
        with suppress(WarehouseBusyError), store.writer("mend", wait=0):
            pass
    except Exception as error:
        if not isinstance(error, UserError) and not is_machine_trouble(error):
            raise
        return error
    return None
