"""Tells the allocators when to keep freed memory, and when to give it back."""

import ctypes
import os
from contextlib import suppress

_TRIM_THRESHOLD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -3, -8


def keep_freed_memory() -> None:
    """Otherwise they hand each large array back, and the next batch waits for new pages.

    polars and pyarrow read their settings when they are imported. Any C library but glibc ignores
    the rest.
    """
    os.environ.setdefault("_RJEM_MALLOC_CONF", "dirty_decay_ms:5000,narenas:1")
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    with suppress(OSError, AttributeError):
        mallopt = ctypes.CDLL("libc.so.6").mallopt
        mallopt(_MMAP_THRESHOLD, 32 << 20)
        mallopt(_TRIM_THRESHOLD, 128 << 20)
        mallopt(_ARENA_MAX, max((os.cpu_count() or 1) // 2, 1))  # Each has its own free memory.


def release_freed_memory() -> None:
    """Also what lies between blocks that are in use, which it would keep for good."""
    with suppress(OSError, AttributeError):
        ctypes.CDLL("libc.so.6").malloc_trim(0)
