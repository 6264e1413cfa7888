"""Asks SQL how often each text has each term."""

from typing import Any

import numpy as np
import polars as pl
import scipy

from pipeline.features.matching import Occurrences
from pipeline.features.vocabulary import Vocabulary
from warehouse.statements import statement
from warehouse.workbench import compute


def count(found: Occurrences, vocabulary: Vocabulary) -> Occurrences:
    """Under an additive weighting, subwords are counted for each word, and words for each text."""
    matches = _entries(found.terms).filter(pl.col("term_id") != vocabulary.no_match_id)
    # Hashing the prefixes of terms that do not occur would be most of the work.
    occurs = np.zeros(len(vocabulary), bool)
    occurs[matches["term_id"].to_numpy()] = True
    prefixes = vocabulary.prefixes.filter(occurs[vocabulary.prefixes["term_id"].to_numpy()])

    def grouped(matches: pl.DataFrame, prefixes: pl.DataFrame, shape: tuple[int, int]) -> Any:
        counts = compute(
            statement("features/bag_of_words"),
            matches=matches,
            prefixes=prefixes,
            weighting=vocabulary.weighting,
        )
        docs, term_ids, frequencies = (column.to_numpy() for column in counts)
        return scipy.sparse.coo_array((frequencies, (docs, term_ids)), shape)

    shape = (found.terms.shape[0], len(vocabulary))
    if found.words is None:
        return Occurrences(grouped(matches, prefixes, shape))
    words = _entries(found.words)
    if vocabulary.is_additive:
        codes = np.arange(found.words.shape[1], dtype=np.int32)
        each_itself = pl.DataFrame({"term_id": codes, "prefix_id": codes})
        return Occurrences(
            grouped(matches, prefixes, shape), grouped(words, each_itself, found.words.shape)
        )
    matches = words.rename({"term_id": "word"}).join(matches.rename({"doc": "word"}), on="word")
    return Occurrences(grouped(matches, prefixes, (found.words.shape[0], len(vocabulary))))


def _entries(matrix: Any) -> pl.DataFrame:
    rows = np.repeat(np.arange(matrix.shape[0], dtype=np.int32), np.diff(matrix.indptr))
    return pl.DataFrame({"doc": rows, "term_id": matrix.indices})
