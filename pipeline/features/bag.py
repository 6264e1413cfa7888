"""A batch of texts as a weighted bag of words."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import scipy  # It imports scipy.sparse on first use, so score does that beside reading a file.
from numpy.typing import NDArray

from pipeline.features.frequencies import count
from pipeline.features.matching import Matches, Occurrences
from pipeline.features.vocabulary import Vocabulary

Floats = NDArray[np.float32]


def squared_lengths(matrix: Any) -> Any:
    """Of the rows of a matrix in CSR form. Its own `power` would sort them first."""
    squares = (matrix.data**2, matrix.indices, matrix.indptr)
    return scipy.sparse.csr_array(squares, matrix.shape).sum(axis=1)


class Rows(NamedTuple):
    """A matrix of texts and terms in a tenth of the room: a word's subwords are listed once."""

    # A row a text. It has a column for each term, and then one for each row of `words`.
    texts: Any
    # A row a distinct word, and a column a term.
    words: Any

    def matrix(self) -> Any:
        first, *rest = self._parts()
        return sum(rest, start=first)

    def squared_lengths(self) -> Floats:
        return np.asarray(sum(map(squared_lengths, self._parts())), np.float32)

    def _parts(self) -> list[Any]:
        """They share no term, since subwords are terms of their own."""
        words, terms = self.words.shape
        if not words:
            return [self.texts]
        return [self.texts[:, :terms], self.texts[:, terms:] @ self.words]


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
            families = [count(each, vocabulary) for each in families]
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
            scipy.sparse.diags_array(scale) @ family.times(self.vocabulary.match_to_term_weights)
            for family, scale in zip(self.families, self._scales(), strict=True)
        ]
        matrix = scipy.sparse.csr_array(sum(parts[1:], start=parts[0]), dtype=np.float32)
        matrix.sum_duplicates()
        return matrix

    def counted(self) -> Rows:
        """The same matrix from SQL's counts, whatever the weighting. Models learn from this."""
        vocabulary, families = self.vocabulary, self.families
        if vocabulary.is_additive:
            families = [count(each, vocabulary) for each in families]
        words = scipy.sparse.coo_array((0, len(vocabulary)))
        rows, columns, values = [], [], []
        for family, scale in zip(families, self._scales(), strict=True):
            entries, first_column = family.terms * vocabulary.rarity, 0
            if family.words is not None:
                words, entries, first_column = entries, family.words, len(vocabulary)
            rows.append(entries.row)
            columns.append(entries.col + first_column)
            values.append(entries.data * scale[entries.row])
        texts = scipy.sparse.csr_array(
            (np.concatenate(values), (np.concatenate(rows), np.concatenate(columns))),
            (len(self.has_evidence), len(vocabulary) + words.shape[0]),
            np.float32,
        )
        return Rows(texts, scipy.sparse.csr_array(words, dtype=np.float32))

    @cached_property
    def _squared_lengths(self) -> list[NDArray[np.floating[Any]]]:
        families = self.families
        if not self.vocabulary.is_additive:
            counts = (family.terms for family in families)
            families = [
                Occurrences(scipy.sparse.coo_array((c.data**2, c.coords), c.shape)) for c in counts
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
