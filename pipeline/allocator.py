"""Tells glibc when to keep freed memory and when to give it back. Elsewhere this does nothing."""

import ctypes
import os
from contextlib import suppress

_TRIM_THRESHOLD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -3, -8


def keep_freed_memory() -> None:
    """Otherwise glibc hands each large array back, and the next batch waits for new pages."""
    with suppress(OSError, AttributeError):
        mallopt = ctypes.CDLL("libc.so.6").mallopt
        mallopt(_MMAP_THRESHOLD, 32 << 20)
        mallopt(_TRIM_THRESHOLD, 128 << 20)
        mallopt(_ARENA_MAX, max((os.cpu_count() or 1) // 2, 1))  # Each has its own free memory.


def release_freed_memory() -> None:
    """Also what lies between blocks that are in use, which it would keep for good."""
    with suppress(OSError, AttributeError):
        ctypes.CDLL("libc.so.6").malloc_trim(0)
