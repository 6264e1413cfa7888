"""Copies a warehouse into another folder, which is then a warehouse too."""

from dataclasses import replace

from warehouse.copying import copy_store
from warehouse.errors import UserError
from warehouse.folder import Folder
from warehouse.lock import name_holder, writer_lock
from warehouse.migrations import format_of
from warehouse.store import Store
from warehouse.writer import open_store

_STARTS = "select run_id, started_at from record.run_starts"


def back_up(store: Store, target: Folder) -> None:
    """Replaces an earlier backup of the same warehouse, and nothing else."""
    store.folder.require()
    if target.root.is_relative_to(store.folder.root):
        raise UserError(f"{target.root} is part of the warehouse. Choose another folder.")
    target.prepare()
    with writer_lock(target, store.wait):
        name_holder(target, "backup")
        target.empty_scratch()
        fresh = target.scratch / target.store.name
        try:
            with store.writer("backup") as writer:
                runs = writer.store.frame(_STARTS).rows()
                if not _runs_in(target) <= set(runs):
                    raise UserError(
                        f"{target.root} holds a warehouse with runs that this one does not have, "
                        "so it is no earlier backup of it.\nChoose another folder."
                    )
                copy_store(writer.store, fresh, without={})
            target.log.unlink(missing_ok=True)
            target.install_store(fresh)
        finally:
            target.empty_scratch()
    with replace(store, folder=target).writer("backup"):
        pass  # Opening it publishes it.


def _runs_in(folder: Folder) -> set[tuple[object, ...]]:
    if not folder.store.exists():
        return set()
    with open_store(folder.store, folder) as earlier:
        return set(earlier.frame(_STARTS).rows()) if format_of(earlier) else set()
