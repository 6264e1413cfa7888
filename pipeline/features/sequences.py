"""Texts as rows of term ids, for the networks."""

import numpy as np
from numpy.typing import NDArray

from pipeline.features.bag import Bag


class Sequences:
    """Batches hold texts of like length, so that almost no step is padding."""

    def __init__(self, bags: list[Bag], steps: int) -> None:
        ids, lengths = zip(*(bag.sequences() for bag in bags), strict=True)
        self.ids = np.concatenate([*ids, np.zeros(1, np.int32)])
        self.ends = np.cumsum(np.concatenate(lengths))
        self.lengths = np.minimum(np.concatenate(lengths), steps)

    def batches(self, rows: NDArray[np.int64], size: int) -> list[NDArray[np.int64]]:
        by_length = rows[np.argsort(self.lengths[rows], kind="stable")]
        return np.split(by_length, range(size, len(rows), size))

    def padded(self, rows: NDArray[np.int64]) -> NDArray[np.int32]:
        """The end of each text, with zeros in front, which the network masks."""
        back = np.arange(max(self.lengths[rows].max(), 1), 0, -1)
        places = np.where(back <= self.lengths[rows, None], self.ends[rows, None] - back, -1)
        return self.ids[places]
