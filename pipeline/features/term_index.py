"""One family's terms as a hash table, in which SQL looks n-grams up.

A join would do the same, but build its table anew for each batch, and take up to 60% longer.
"""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pipeline.features.token_table import TokenTable
from warehouse.statements import statement
from warehouse.workbench import SharedList, compute, compute_column

_MOST_ROUNDS = 100


class TermIndex:
    def __init__(self, terms: TokenTable, term_ids: NDArray[np.int32], no_match_id: int) -> None:
        """Each term is a little text of its own. The first ones are the quickest to find."""
        self.no_match_id = no_match_id
        spelt = terms.ngrams(terms.lengths, terms.starts[:-1])
        size = 1 << (4 * len(spelt) + 100).bit_length()
        while True:
            keyed = compute(statement("features/term_keys"), terms=spelt, size=size)
            keys, *choices = (column.to_numpy() for column in keyed)
            if (holders := _settle(keys, np.stack(choices), size)) is not None:
                break
            size *= 2
        entries = np.append(keys ^ term_ids, 0)
        self._size, self._slots = size, SharedList(pl.Series("slots", entries[holders]))

    def find(
        self,
        table: TokenTable,
        n: int | NDArray[np.int64],
        positions: NDArray[np.int64] | None = None,
    ) -> NDArray[np.int32]:
        """The term of `n` tokens that starts at each of the positions, or at every one."""
        found: NDArray[np.int32] = compute_column(
            statement("features/ngram_matches"),
            token_table=self._slots.beside(table.ngrams(n, positions)),
            n=n if isinstance(n, int) else None,
            size=self._size,
            no_match=self.no_match_id,
        )
        return found


def _settle(
    keys: NDArray[np.int64], choices: NDArray[np.int64], size: int
) -> NDArray[np.int32] | None:
    """The key that holds each slot, or -1, by cuckoo hashing: one that loses its slot takes its
    other one. Once in a long while that never ends, and then there is no result.
    """
    holders = np.full(size, -1, np.int32)
    choice = np.zeros(len(keys), np.int8)
    moving = np.arange(len(keys), dtype=np.int32)[::-1]  # The last to come keeps a slot.
    for _ in range(_MOST_ROUNDS):
        slots = choices[choice[moving], moving]
        ousted = holders[slots]
        holders[slots] = moving
        moving = np.concatenate([moving, np.unique(ousted[ousted >= 0])])
        moving = moving[keys[holders[choices[choice[moving], moving]]] != keys[moving]]
        if not len(moving):
            return holders
        choice[moving] ^= 1
    return None
