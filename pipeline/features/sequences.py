"""Texts as rows of term ids, for the networks."""

import numpy as np
from numpy.typing import NDArray

from pipeline.features.matching import Matches


class Sequences:
    """Batches hold texts of like length, so that almost no step is padding."""

    def __init__(self, batches: list[Matches], steps: int) -> None:
        ids, lengths = zip(*map(_known_tokens, batches), strict=True)
        self.ids = np.concatenate([*ids, np.zeros(1, np.int32)])
        self.ends = np.cumsum(np.concatenate(lengths))
        self.lengths = np.minimum(np.concatenate(lengths), steps)

    def batches(self, rows: NDArray[np.int64], size: int) -> list[NDArray[np.int64]]:
        by_length = rows[np.argsort(self.lengths[rows], kind="stable")]
        return [by_length[start : start + size] for start in range(0, len(rows), size)]

    def padded(self, rows: NDArray[np.int64]) -> NDArray[np.int32]:
        """The end of each text, with zeros in front, which the network masks."""
        back = np.arange(max(self.lengths[rows].max(), 1), 0, -1)
        places = np.where(back <= self.lengths[rows, None], self.ends[rows, None] - back, -1)
        return self.ids[places]


def _known_tokens(matches: Matches) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """Their term ids plus one, text after text, and how many each text has."""
    tokens = matches.families[0].terms
    is_known = tokens.indices < tokens.shape[1] - 1
    counts = np.add.reduceat(is_known, tokens.indptr[:-1], dtype=np.int32)
    return tokens.indices[is_known] + 1, counts
