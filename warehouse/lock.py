"""Lets one command write at a time, and tells the next one who that is."""

import math
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from warehouse.errors import WarehouseBusyError
from warehouse.folder import Folder
from warehouse.runs import now
from warehouse.wording import log, option

# So short a wait, as for `status`, is not worth a mail from cron.
_QUIET_SECONDS = 1


@contextmanager
def writer_lock(folder: Folder, wait: float) -> Iterator[None]:
    """Hold the lock. The system frees it when the process dies, however it dies."""
    lock = FileLock(folder.lock, mode=0o600)
    try:
        try:
            lock.acquire(timeout=min(wait, _QUIET_SECONDS))
        except Timeout:
            if wait > _QUIET_SECONDS:
                how_long = "" if math.isinf(wait) else f" up to {wait:g} s"
                log.warning("Waiting%s for %s.", how_long, _holder(folder))
            lock.acquire(timeout=max(wait - _QUIET_SECONDS, 0))
    except Timeout:
        raise WarehouseBusyError(
            f"After {wait:g} s the warehouse is still held by {_holder(folder)}.\n"
            f"Try again when that has finished, or wait longer with {option('wait')}."
        ) from None
    try:
        folder.hand_over(folder.lock)
        yield
    finally:
        lock.release()


def name_holder(folder: Folder, command: str) -> None:
    holder = f"`{command}` (pid {os.getpid()} on {socket.gethostname()}, since {now()})"
    folder.holder.touch(0o600)
    folder.hand_over(folder.holder)
    folder.holder.write_text(holder, encoding="utf-8")


def _holder(folder: Folder) -> str:
    try:
        return folder.holder.read_text(encoding="utf-8")
    except FileNotFoundError:
        return "another command"
