"""A batch of texts as a model sees it: a weighted bag of words, or sequences of ids."""

from collections.abc import Iterable
from functools import cached_property, reduce
from operator import iadd, imul
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from pipeline.features.token_table import TokenTable
from pipeline.features.vocabulary import Family, Vocabulary
from warehouse.database import compute

Floats = NDArray[np.float32]


class _Frequencies(NamedTuple):
    """One family's term frequencies, a row a text: `entries`, times `spelling` if there is one."""

    entries: Any
    # For subwords, the entries count each text's words, and this counts each word's subwords.
    spelling: Any = None

    def times(self, right: Any) -> Any:
        return self.entries @ (right if self.spelling is None else self.spelling @ right)


class Bag:
    """SQL finds each occurrence of a term. Most weightings then need SQL to group those, which
    takes three times as long again. Under the additive one each occurrence simply adds its term's
    weight, so the occurrences are the matrix's entries as they stand.
    """

    def __init__(self, tokens: pl.DataFrame, vocabulary: Vocabulary) -> None:
        self.tokens, self.vocabulary = tokens, vocabulary
        self._tables = {lines.name: TokenTable.of(lines) for lines in tokens}
        # The token n-grams in the texts, and how many of those are terms.
        self.ngrams = self.known_ngrams = 0
        self._families = [self._frequencies(family) for family in vocabulary.families]
        self._squares = [self._squared_lengths(family) for family in self._families]

    def __len__(self) -> int:
        return len(self.tokens)

    @cached_property
    def has_evidence(self) -> NDArray[np.bool_]:
        """Which texts hold a known term."""
        return np.asarray(sum(self._squares) > 0)

    def times(self, table: NDArray[np.floating[Any]]) -> Floats:
        """The matrix times weights from `Vocabulary.weight_table`, without building the matrix."""
        products = (family.times(table) for family in self._families)
        scaled = map(imul, products, (scale[:, None] for scale in self._scales()))
        return np.asarray(_total(scaled), np.float32)

    def matrix(self) -> Any:
        """A row a text and a column a term. It stores no zeros, which XGBoost would not take as
        missing.
        """
        rarity = sparse.diags_array(self.vocabulary.rarity, format="csr")
        parts = zip(self._scales(), self._families, strict=True)
        scaled = (sparse.diags_array(scale) @ family.times(rarity) for scale, family in parts)
        matrix = sparse.csr_array(_total(scaled), dtype=np.float32)
        matrix.sum_duplicates()
        return matrix

    def sequences(self) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
        """The ids of each text's known tokens, end to end, and how many each text has."""
        family = next(iter(self.vocabulary.families))
        found = compute(
            "features/sequences.sql",
            token_table=self._coded(family).frame.with_row_index("position"),
            term_keys=self.vocabulary.families[family].keys[1],
        )
        return found["id"].to_numpy(), np.bincount(found["doc"].to_numpy(), minlength=len(self))

    def _frequencies(self, name: str) -> _Frequencies:
        family, terms = self.vocabulary.families[name], len(self.vocabulary)
        if name == "subwords":  # They depend on the word alone, so each distinct one is done once.
            table = self._tables["words"]
            words, uses = table.spelt_out(), table.frame.select("doc", word="first")
            inside = _matches(words, family).rename({"doc": "word"})
            if self.vocabulary.is_additive:
                count = len(words.lengths)
                return _Frequencies(_sparse(uses, len(self), count), _sparse(inside, count, terms))
            matches = uses.join(inside.cast({"word": pl.UInt32}), on="word").drop("word")
        else:
            table = self._coded(name)
            matches = _matches(table, family)
            self.ngrams += table.ngram_count(family.lengths)
            self.known_ngrams += len(matches)
        if not self.vocabulary.is_additive:
            matches = compute(
                "features/bag_of_words.sql", matches=matches, weighting=self.vocabulary.weighting
            )
        return _Frequencies(_sparse(matches, len(self), terms))

    def _coded(self, family: str) -> TokenTable:
        table = self._tables[family]
        return (
            table.recoded(self.vocabulary.families[family].lexicon) if family == "words" else table
        )

    def _squared_lengths(self, family: _Frequencies) -> NDArray[np.floating[Any]]:
        if not self.vocabulary.is_additive:
            family = _Frequencies(
                _coordinates(family.entries.data**2, family.entries.coords, family.entries.shape)
            )
        return np.atleast_1d(family.times(self.vocabulary.squared_rarity))

    def _scales(self) -> list[NDArray[np.floating[Any]]]:
        """Each family of a TF-IDF row has length 1."""
        if not self.vocabulary.is_tf_idf:
            return [np.ones(len(self))] * len(self._squares)
        return [1 / np.sqrt(np.maximum(squares, 1)) for squares in self._squares]


def _matches(table: TokenTable, family: Family) -> pl.DataFrame:
    """A join for each length, as small hash tables are quicker than one large one."""
    return pl.concat(
        compute("features/ngram_matches.sql", token_table=table.frame, term_keys=keys, n=n)
        for n, keys in family.keys.items()
    )


def _total(parts: Iterable[Any]) -> Any:
    return reduce(iadd, parts)


def _sparse(entries: pl.DataFrame, height: int, width: int) -> Any:
    """From rows of (row, column) or (row, column, value). Repeated entries add up."""
    rows, columns, *values = (column.to_numpy() for column in entries)
    data = values[0] if values else np.ones(len(rows), np.float32)
    return _coordinates(data, (rows.view(np.int32), columns.view(np.int32)), (height, width))


def _coordinates(data: Any, coords: tuple[Any, Any], shape: tuple[int, int]) -> Any:
    matrix = sparse.coo_array(shape, dtype=data.dtype)
    # Set afterwards, since checking their range takes a tenth of a batch's time.
    matrix.data, matrix.coords, matrix.has_canonical_format = data, coords, False
    return matrix
