"""Asks SQL for the longest term that starts at each token."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipeline.features.token_table import TokenTable
from pipeline.features.vocabulary import Family

# Up to here, what counts is the number of queries, and not their size.
FEW_TOKENS = 20_000


class Longest(NamedTuple):
    # For each position of the table: the term, and whether it has the family's greatest length.
    term_ids: NDArray[np.int32]
    is_greatest: NDArray[np.bool_]


def longest_terms(family: Family, table: TokenTable) -> Longest:
    search = _in_one_query if len(table.codes) <= FEW_TOKENS else _length_by_length
    return search(family, table)


def _length_by_length(family: Family, table: TokenTable) -> Longest:
    """A shorter term is looked for only where no longer one was found, which halves the work."""
    index, (*shorter, greatest) = family.index, family.lengths
    term_ids = index.find(table, greatest)
    is_greatest = term_ids != index.no_match_id
    if shorter:
        positions = np.flatnonzero(~is_greatest)
        for n in reversed(shorter):
            term_ids[positions] = found = index.find(table, n, positions)
            positions = positions[found == index.no_match_id]
    return Longest(term_ids, is_greatest)


def _in_one_query(family: Family, table: TokenTable) -> Longest:
    """Every length at every position."""
    index = family.index
    lengths, positions = np.meshgrid(family.lengths, np.arange(table.starts[-1]), indexing="ij")
    found = index.find(table, lengths.ravel(), positions.ravel()).reshape(lengths.shape)
    longest = found[0]
    for longer in found[1:]:
        longest = np.where(longer == index.no_match_id, longest, longer)
    return Longest(longest, found[-1] != index.no_match_id)
