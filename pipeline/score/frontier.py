"""Lets the thread that writes the output follow the one that answers."""

import math
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, wait
from contextlib import contextmanager
from threading import Condition

import polars as pl

from pipeline.batches import meanwhile


class Frontier:
    """The key that the answering has reached, and the answers that the store may still lack."""

    def __init__(self) -> None:
        self._reached: float = 0
        self._latest: list[pl.DataFrame] = []
        self._news = Condition()
        self._is_abandoned = False

    def advance(self, key: float, latest: list[pl.DataFrame]) -> None:
        with self._news:
            self._reached, self._latest = key, latest
            self._news.notify()

    def wait_for(self, key: float = math.inf) -> list[pl.DataFrame]:
        """Without a key, wait until all of the run's work is committed.

        Returns the latest answers. All those before them have been committed.
        """
        with self._news:
            self._news.wait_for(lambda: self._reached >= key)
            if self._is_abandoned:
                raise CancelledError
            return self._latest

    @contextmanager
    def followed_by(self, follower: Callable[[], None]) -> Iterator[None]:
        """The follower's error is raised last, so it costs no answer."""
        following = meanwhile(follower)
        try:
            yield
            self.advance(math.inf, self._latest)
            following.result()
        finally:
            self._is_abandoned = True
            self.advance(math.inf, [])
            wait([following])
