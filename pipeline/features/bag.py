"""A batch of texts as a model sees it: a weighted bag of words, or sequences of ids."""

from collections.abc import Iterable
from functools import cached_property, reduce
from operator import iadd, imul
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from pipeline.features.token_table import TokenTable
from pipeline.features.vocabulary import Vocabulary
from warehouse.database import compute

Floats = NDArray[np.float32]
# Sparse matrices whose product has a row a text and a column a term.
Factors = list[Any]


class Bag:
    """SQL finds the longest term that starts at each token.

    Most weightings then need SQL to group those into counts, which takes several times as long.
    Under the additive one each occurrence simply adds its weight, so the matches are the entries
    of a sparse matrix as they stand, and `Vocabulary.weight_table` accounts for their prefixes.
    """

    def __init__(self, tokens: pl.DataFrame, vocabulary: Vocabulary) -> None:
        self.tokens, self.vocabulary = tokens, vocabulary
        # The texts' n-grams of the greatest length in use, and how many of those are terms.
        self.ngrams = self.known_ngrams = 0
        tables = {lines.name: TokenTable.of(lines) for lines in tokens}
        self._matches = [self._match(name, tables) for name in vocabulary.families]
        self._families = (
            self._matches if vocabulary.is_additive else [self._count(m) for m in self._matches]
        )
        self._squares = [self._squared_lengths(factors) for factors in self._families]

    def __len__(self) -> int:
        return len(self.tokens)

    @cached_property
    def has_evidence(self) -> NDArray[np.bool_]:
        """Which texts hold a known term."""
        return np.asarray(sum(self._squares) > 0)

    def times(self, table: NDArray[np.floating[Any]]) -> Floats:
        """The matrix times weights from `Vocabulary.weight_table`, without building the matrix."""
        products = (_product(factors, table) for factors in self._families)
        scaled = map(imul, products, (scale[:, None] for scale in self._scales()))
        return np.asarray(_total(scaled), np.float32)

    def matrix(self) -> Any:
        """A row a text and a column a term. It stores no zeros, which XGBoost would not take as
        missing.
        """
        parts = zip(self._scales(), self._families, strict=True)
        scaled = (
            sparse.diags_array(scale) @ _product(factors, self.vocabulary.unit)
            for scale, factors in parts
        )
        matrix = sparse.csr_array(_total(scaled), dtype=np.float32)
        matrix.sum_duplicates()
        return matrix

    def sequences(self) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """The known tokens' term ids plus one, text after text, and how many each text has."""
        matches = self._matches[0][0]
        known = matches.indices < len(self.vocabulary)
        return matches.indices[known] + 1, np.add.reduceat(
            known, matches.indptr[:-1], dtype=np.int32
        )

    def _match(self, name: str, tables: dict[str, TokenTable]) -> Factors:
        family, none = self.vocabulary.families[name], len(self.vocabulary)
        if name == "subwords":  # They depend on the word alone, so each distinct one is done once.
            table, words = tables["words"], tables["words"].spelt_out()
            inside = _by_text(words, family.longest_terms(words, none)[0], none + 1)
            return [_by_text(table, table.codes.view(np.int32), len(words.lengths)), inside]
        table = tables[name].recoded(family.lexicon) if name == "words" else tables[name]
        term_ids, of_greatest_length = family.longest_terms(table, none)
        self.ngrams += table.ngram_count(max(family.keys))
        self.known_ngrams += of_greatest_length
        return [_by_text(table, term_ids, none + 1)]

    def _count(self, factors: Factors) -> Factors:
        matches = _entries(factors[-1], "doc", "term_id").filter(
            pl.col("term_id") < len(self.vocabulary)
        )
        if len(factors) > 1:  # Subwords, which were matched to words and not yet to texts.
            matches = _entries(factors[0], "doc", "word").join(
                matches.rename({"doc": "word"}), on="word"
            )
        counts = compute(
            "features/bag_of_words.sql",
            matches=matches,
            prefixes=self.vocabulary.prefixes,
            weighting=self.vocabulary.weighting,
        )
        docs, term_ids, frequencies = (column.to_numpy() for column in counts)
        return [
            sparse.coo_array((frequencies, (docs, term_ids)), (len(self), len(self.vocabulary)))
        ]

    def _squared_lengths(self, factors: Factors) -> NDArray[np.floating[Any]]:
        if not self.vocabulary.is_additive:
            [counts] = factors
            factors = [sparse.coo_array((counts.data**2, counts.coords), counts.shape)]
        return np.atleast_1d(_product(factors, self.vocabulary.squared_rarity))

    def _scales(self) -> list[NDArray[np.floating[Any]]]:
        """Each family of a TF-IDF row has length 1."""
        if not self.vocabulary.is_tf_idf:
            return [np.ones(len(self))] * len(self._squares)
        return [1 / np.sqrt(np.maximum(squares, 1)) for squares in self._squares]


def _by_text(table: TokenTable, columns: NDArray[np.int32], width: int) -> Any:
    """A row for each text, with a 1 in each of its tokens' columns. Repeats add up."""
    starts = table.starts.astype(np.int32)
    return sparse.csr_array(
        (np.ones(starts[-1], np.float32), columns[: starts[-1]], starts), (len(starts) - 1, width)
    )


def _entries(matrix: Any, row: str, column: str) -> pl.DataFrame:
    rows = np.repeat(np.arange(matrix.shape[0], dtype=np.int32), np.diff(matrix.indptr))
    return pl.DataFrame({row: rows, column: matrix.indices})


def _product(factors: Factors, right: Any) -> Any:
    return reduce(lambda product, factor: factor @ product, reversed(factors), right)


def _total(parts: Iterable[Any]) -> Any:
    return reduce(iadd, parts)
