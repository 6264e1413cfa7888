"""Asks SQL how often each text has each term."""

from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from pipeline.features.matching import Occurrences
from pipeline.features.vocabulary import Vocabulary
from warehouse.database import compute
from warehouse.statements import statement


def count(found: Occurrences, vocabulary: Vocabulary) -> Occurrences:
    """Under an additive weighting, subwords are counted for each word, and words for each text."""
    # For one text, hashing every term's prefixes would be most of the work.
    occurs = np.isin(vocabulary.prefixes["term_id"].to_numpy(), found.terms.indices, kind="table")
    prefixes = vocabulary.prefixes[np.flatnonzero(occurs)]

    def grouped(matches: pl.DataFrame, prefixes: pl.DataFrame, shape: tuple[int, int]) -> Any:
        counts = compute(
            statement("features/bag_of_words"),
            matches=matches,
            prefixes=prefixes,
            weighting=vocabulary.weighting,
        )
        docs, term_ids, frequencies = (column.to_numpy() for column in counts)
        return sparse.coo_array((frequencies, (docs, term_ids)), shape)

    matches, shape = _entries(found.terms), (found.terms.shape[0], len(vocabulary))
    if found.words is None:
        return Occurrences(grouped(matches, prefixes, shape))
    words = _entries(found.words)
    if vocabulary.is_additive:
        codes = np.arange(found.words.shape[1], dtype=np.int32)
        each_itself = pl.DataFrame({"term_id": codes, "prefix_id": codes})
        return Occurrences(
            grouped(matches, prefixes, shape), grouped(words, each_itself, found.words.shape)
        )
    in_words = matches.filter(pl.col("term_id") != vocabulary.no_match_id).rename({"doc": "word"})
    matches = words.rename({"term_id": "word"}).join(in_words, on="word")
    return Occurrences(grouped(matches, prefixes, (found.words.shape[0], len(vocabulary))))


def _entries(matrix: Any) -> pl.DataFrame:
    rows = np.repeat(np.arange(matrix.shape[0], dtype=np.int32), np.diff(matrix.indptr))
    return pl.DataFrame({"doc": rows, "term_id": matrix.indices})
