"""Lets the thread that writes the output follow the one that commits the answers."""

import math
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, wait
from contextlib import contextmanager
from queue import SimpleQueue

from pipeline.batches import meanwhile


class Frontier:
    """The key up to which every pending document has its answer committed."""

    def __init__(self) -> None:
        self._reached: float = 0
        self._news: SimpleQueue[float] = SimpleQueue()
        self._is_abandoned = False

    def advance(self, key: float) -> None:
        self._news.put(key)

    def wait_for(self, key: float = math.inf) -> None:
        """Without a key, wait until all of the run's work is committed."""
        while self._reached < key:
            self._reached = self._news.get()
        if self._is_abandoned:
            raise CancelledError

    @contextmanager
    def followed_by(self, follower: Callable[[], None]) -> Iterator[None]:
        """The follower's error is raised last, so it costs no answer."""
        following = meanwhile(follower)
        try:
            yield
            self.advance(math.inf)
            following.result()
        finally:
            self._is_abandoned = True
            self.advance(math.inf)
            wait([following])
