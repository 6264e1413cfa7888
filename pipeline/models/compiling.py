"""Compiles the few loops that no array operation can stand in for."""

from collections.abc import Callable
from typing import Any

import numba


def compiled(function: Callable[..., None]) -> Any:
    try:
        return numba.njit(function, nogil=True, cache=True)
    except RuntimeError:  # There is no folder that it may keep the machine code in.
        return numba.njit(function, nogil=True)
