"""Cuts work into batches of about equal bytes, and runs them on all cores, in order."""

import math
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import pairwise
from typing import TypeVar

import numpy as np
import polars as pl

Item = TypeVar("Item")
Result = TypeVar("Result")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
BATCH_BYTES = 4_000_000
_LEAST_BATCH_BYTES = 100_000
_LEAST_SHARE, MOST_SHARE = 500_000, 2_000_000
# Even an empty text costs a row of scores.
_ROW_BYTES = 16


def slices(text_bytes: pl.Series, batch_bytes: int = BATCH_BYTES) -> list[slice]:
    """Runs of rows that hold about `batch_bytes` of text each, given each row's size."""
    ends = np.cumsum(text_bytes.to_numpy() + _ROW_BYTES, dtype=np.int64)
    if not len(ends):
        return []
    cuts = np.searchsorted(ends, np.arange(batch_bytes, ends[-1], batch_bytes))
    return [slice(*pair) for pair in pairwise(sorted({0, *cuts.tolist(), len(ends)}))]


def even_slices(text_bytes: pl.Series, most_bytes: int, fewest: int) -> list[slice]:
    """Batches of one size: as large as may be, and yet so many, unless they would be tiny."""
    total = int(text_bytes.cast(pl.Int64).sum()) + _ROW_BYTES * len(text_bytes)
    size = total // max(math.ceil(total / most_bytes), fewest) + 1
    return slices(text_bytes, min(max(size, _LEAST_BATCH_BYTES), most_bytes))


def shares(text_bytes: pl.Series, most_bytes: int = MOST_SHARE) -> list[slice]:
    """Batches that grow with the whole, since each pays for reading a vocabulary that does too.

    They do not depend on the number of cores, and so no model does.
    """
    share = max(int(text_bytes.cast(pl.Int64).sum()) // 16, _LEAST_SHARE)
    return slices(text_bytes, min(share, most_bytes))


def in_parallel(
    work: Callable[[Item], Result], items: Iterable[Item], threads: int = CORES
) -> Iterator[Result]:
    """Like `map`, but on threads, and never more than a few items ahead of the consumer."""
    pool = ThreadPoolExecutor(threads)
    running: deque[Future[Result]] = deque()
    try:
        for item in items:
            running.append(pool.submit(work, item))
            if len(running) > 2 * threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def meanwhile(work: Callable[[], Result]) -> Future[Result]:
    """Start some work on another thread. If its result is never asked for, it is lost."""
    pool = ThreadPoolExecutor(1)
    future = pool.submit(work)
    pool.shutdown(wait=False)
    return future
