"""Lets one command write at a time, and tells the next one who that is."""

import os
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from warehouse.errors import WarehouseBusyError
from warehouse.folder import Folder
from warehouse.runs import now


@contextmanager
def writer_lock(folder: Folder, command: str, wait: float) -> Iterator[None]:
    """Hold the lock. The system frees it when the process dies, however it dies."""
    lock = FileLock(folder.lock)
    try:
        try:
            lock.acquire(timeout=0)
        except Timeout:
            if wait:
                print(f"Waiting up to {wait:g} s for {_holder(folder)}.", file=sys.stderr)
            lock.acquire(timeout=wait)
    except Timeout:
        raise WarehouseBusyError(
            f"After {wait:g} s the warehouse is still held by {_holder(folder)}.\n"
            "Try again when that has finished, or wait longer with --wait SECONDS."
        ) from None
    try:
        holder = f"`{command}` (pid {os.getpid()} on {socket.gethostname()}, since {now()})"
        folder.holder.write_text(holder, encoding="utf-8")
        yield
    finally:
        lock.release()


def _holder(folder: Folder) -> str:
    try:
        return folder.holder.read_text(encoding="utf-8")
    except FileNotFoundError:
        return "another command"
