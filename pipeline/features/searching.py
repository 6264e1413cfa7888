"""Asks SQL for the longest term that starts at each token."""

from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pipeline.features.token_table import TokenTable
from pipeline.features.vocabulary import Family
from warehouse.database import compute
from warehouse.statements import statement

# Up to here, what counts is the number of queries, and not their size.
FEW_TOKENS = 5_000


class Search(NamedTuple):
    family: Family
    table: TokenTable


class Longest(NamedTuple):
    # For each position of the table: the term, and whether it has the family's greatest length.
    term_ids: NDArray[np.int32]
    is_greatest: NDArray[np.bool_]


def longest_terms(searches: list[Search], no_match_id: int) -> list[Longest]:
    if sum(len(table.codes) for _, table in searches) <= FEW_TOKENS:
        return _in_one_query(searches, no_match_id)
    return [_length_by_length(family, table, no_match_id) for family, table in searches]


def _length_by_length(family: Family, table: TokenTable, no_match_id: int) -> Longest:
    """A shorter term is looked for only where no longer one was found, which halves the joining."""
    term_ids = np.full(table.starts[-1], no_match_id, np.int32)

    def look_for(n: int, positions: NDArray[np.int64] | None) -> None:
        matches = family.starting(table.frame(positions), n)
        term_ids[matches["position"].to_numpy()] = matches["term_id"].to_numpy()

    look_for(family.lengths[-1], None)
    is_greatest = term_ids != no_match_id
    for n in reversed(family.lengths[:-1]):
        look_for(n, np.flatnonzero(term_ids == no_match_id))
    return Longest(term_ids, is_greatest)


def _in_one_query(searches: list[Search], no_match_id: int) -> list[Longest]:
    """Every family and length at every position, against the terms that start with a token here."""
    rows, keys = [], []
    for family, table in searches:
        lengths, positions = np.indices((len(family.lengths), table.starts[-1])).reshape(2, -1)
        rows.append(table.frame(positions).hstack([pl.Series("n", lengths + family.lengths[0])]))
        may_occur = np.isin(family.first_codes, table.codes, kind="table")
        keys.append(family.all_keys[np.flatnonzero(may_occur)])
    asked = pl.concat(rows)
    asked.replace_column(0, pl.Series("position", np.arange(len(asked))))
    sql = statement("features/mixed_ngram_matches")
    matches = compute(sql, token_table=asked, term_keys=pl.concat(keys))
    numbers, term_ids = (column.to_numpy() for column in matches)
    found, first = [], 0
    for (family, table), own_rows, own_keys in zip(searches, rows, keys, strict=True):
        # Another family's term may have the same key.
        is_own = (
            (first <= numbers)
            & (numbers < first + len(own_rows))
            & np.isin(term_ids, own_keys["term_id"].to_numpy(), kind="table")
        )
        by_length = np.full((len(family.lengths), table.starts[-1]), no_match_id, np.int32)
        by_length.put(numbers[is_own] - first, term_ids[is_own])
        longest = by_length[0]
        for longer in by_length[1:]:
            longest = np.where(longer == no_match_id, longest, longer)
        found.append(Longest(longest, by_length[-1] != no_match_id))
        first += len(own_rows)
    return found
