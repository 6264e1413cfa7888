"""A batch of texts as a weighted bag of words."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from pipeline.features.matching import Matches, Occurrences
from pipeline.features.vocabulary import Vocabulary
from warehouse.database import compute
from warehouse.statements import statement

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class Bag:
    """Each term's frequency in each text. Its rarity and the text's length are applied on use."""

    families: list[Occurrences]
    vocabulary: Vocabulary
    # For each family, what a text's squared length is multiplied by.
    stretches: list[Floats | float]

    @classmethod
    def of(cls, matches: Matches, vocabulary: Vocabulary) -> "Bag":
        """Most weightings need SQL to group the matches into counts, which takes several times as
        long as finding them. Under the additive ones each match simply adds its weight.
        """
        families = matches.families
        if not vocabulary.is_additive:
            families = [_count(each, matches.texts, vocabulary) for each in families]
        is_damped = vocabulary.weighting == "damped"
        return cls(families, vocabulary, [t.repetition if is_damped else 1 for t in matches.tables])

    @cached_property
    def has_evidence(self) -> NDArray[np.bool_]:
        """Which texts hold a known term."""
        return np.asarray(sum(self._squared_lengths) > 0)

    def times(self, table: NDArray[np.floating[Any]]) -> Floats:
        """The matrix times weights from `Vocabulary.weight_table`, without building the matrix."""
        products = [family.times(table) for family in self.families]
        for product, scale in zip(products, self._scales(), strict=True):
            product *= scale[:, None]
        return np.asarray(sum(products[1:], start=products[0]), np.float32)

    def matrix(self) -> Any:
        """A row a text and a column a term. It stores no zeros, which XGBoost would not take as
        missing.
        """
        parts = [
            sparse.diags_array(scale) @ family.times(self.vocabulary.match_to_term_weights)
            for family, scale in zip(self.families, self._scales(), strict=True)
        ]
        matrix = sparse.csr_array(sum(parts[1:], start=parts[0]), dtype=np.float32)
        matrix.sum_duplicates()
        return matrix

    @cached_property
    def _squared_lengths(self) -> list[NDArray[np.floating[Any]]]:
        families = self.families
        if not self.vocabulary.is_additive:
            counts = (family.terms for family in families)
            families = [
                Occurrences(sparse.coo_array((c.data**2, c.coords), c.shape)) for c in counts
            ]
        return [np.atleast_1d(family.times(self.vocabulary.squared_rarity)) for family in families]

    def _scales(self) -> list[NDArray[np.floating[Any]]]:
        """Each family of a TF-IDF row has length 1."""
        if not self.vocabulary.is_tf_idf:
            return [np.ones(len(squares)) for squares in self._squared_lengths]
        return [
            1 / np.sqrt(np.maximum(squares * stretch, 1))
            for squares, stretch in zip(self._squared_lengths, self.stretches, strict=True)
        ]


def _count(found: Occurrences, texts: int, vocabulary: Vocabulary) -> Occurrences:
    is_term = pl.col("term_id") != vocabulary.no_match_id
    if found.words is None:
        matches = _entries(found.terms, "doc", "term_id").filter(is_term)
    else:
        in_words = _entries(found.terms, "word", "term_id").filter(is_term)
        matches = _entries(found.words, "doc", "word").join(in_words, on="word")
    # For one text, hashing every term's prefixes would be most of the work.
    occurs = np.isin(vocabulary.prefixes["term_id"].to_numpy(), found.terms.indices, kind="table")
    counts = compute(
        statement("features/bag_of_words"),
        matches=matches,
        prefixes=vocabulary.prefixes[np.flatnonzero(occurs)],
        weighting=vocabulary.weighting,
    )
    docs, term_ids, frequencies = (column.to_numpy() for column in counts)
    return Occurrences(sparse.coo_array((frequencies, (docs, term_ids)), (texts, len(vocabulary))))


def _entries(matrix: Any, row: str, column: str) -> pl.DataFrame:
    rows = np.repeat(np.arange(matrix.shape[0], dtype=np.int32), np.diff(matrix.indptr))
    return pl.DataFrame({row: rows, column: matrix.indices})
