"""A batch of texts as a model sees it: a weighted bag of words, or sequences of ids."""

from dataclasses import dataclass
from functools import cached_property, reduce
from operator import iadd
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from pipeline.features.token_table import TokenTable
from pipeline.features.vocabulary import Vocabulary
from warehouse.database import compute

Floats = NDArray[np.float32]
# Sums of multiples of 1/64 are exact in floating point, whatever their order. So a text's scores
# do not depend on its batch, not even in the last bit.
_GRID = 64


@dataclass(frozen=True)
class _Block:
    """One family's part of the matrix: `entries @ spelling`, each row then divided by its length."""

    entries: Any
    # For subwords, `entries` counts each text's words, and this counts each word's subwords.
    spelling: Any = None

    def times(self, right: Any) -> Any:
        return self.entries @ (right if self.spelling is None else self.spelling @ right)


class Bag:
    """SQL finds each occurrence of a term. Most weightings then need SQL to group them, which
    takes three times as long. Under the additive one every occurrence simply adds its term's
    weight, so the occurrences are the matrix's entries as they stand.
    """

    def __init__(self, tokens: pl.DataFrame, vocabulary: Vocabulary) -> None:
        self.tokens, self.vocabulary = tokens, vocabulary
        self._tables = {lines.name: TokenTable.of(lines) for lines in tokens}
        self._additive = vocabulary.weighting == "additive"
        # The token n-grams in the texts, and how many of those are terms.
        self.ngrams = self.known_ngrams = 0
        self._blocks = [self._block(family) for family in vocabulary.families]
        squares = _on_grid(vocabulary.idf**2)
        self._squares = [np.atleast_1d(block.times(squares)) for block in self._blocks]

    def __len__(self) -> int:
        return len(self.tokens)

    @cached_property
    def has_evidence(self) -> NDArray[np.bool_]:
        """Which texts hold a known term."""
        return np.asarray(sum(self._squares) > 0)

    def times(self, weights: "TermWeights") -> Floats:
        """The matrix times the weights, without building the matrix."""
        parts = [block.times(weights.table) for block in self._blocks]
        if self._additive:
            for part, scale in zip(parts, self._scales(), strict=True):
                part *= scale[:, None]
        return np.asarray(reduce(iadd, parts))

    def matrix(self) -> Any:
        """A row a text and a column a term, with no stored zeros: XGBoost would not see those
        as missing.
        """
        idf = self.vocabulary.idf if self._additive else np.ones(len(self.vocabulary))
        parts = [block.times(sparse.diags_array(idf, dtype=np.float32)) for block in self._blocks]
        if self._additive:
            parts = [sparse.diags_array(s) @ p for p, s in zip(parts, self._scales(), strict=True)]
        matrix = sparse.csr_array(reduce(iadd, parts))
        matrix.sum_duplicates()
        return matrix

    def sequences(self, steps: int) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
        """The ids of each text's last known tokens, end to end, and how many each text has."""
        family = next(iter(self.vocabulary.families))
        found = compute(
            "features/sequences.sql",
            token_table=self._coded(family).frame.with_row_index("position"),
            term_keys=self.vocabulary.families[family].keys,
            steps=steps,
        )
        return found["id"].to_numpy(), np.bincount(found["doc"].to_numpy(), minlength=len(self))

    def _scales(self) -> list[Floats]:
        return [1 / np.sqrt(np.maximum(squares, 1)) for squares in self._squares]

    def _coded(self, family: str) -> TokenTable:
        table = self._tables[family]
        return (
            table.recoded(self.vocabulary.families[family].lexicon) if family == "words" else table
        )

    def _block(self, name: str) -> _Block:
        family, shape = self.vocabulary.families[name], (len(self), len(self.vocabulary))
        if name == "subwords":
            table = self._tables["words"]
            inside = compute(
                "features/subword_matches.sql",
                spellings=table.spellings,
                terms=family.terms.select("term", "term_id"),
                longest=family.longest,
            )
            uses = pl.DataFrame({"doc": table.docs, "code": table.codes})
            if self._additive:
                words = int(table.codes.max(initial=0)) + 1
                return _Block(_sparse(uses, (len(self), words)), _sparse(inside, (words, shape[1])))
            matches = uses.join(inside, on="code")
        else:
            table = self._coded(name)
            matches = compute(
                "features/ngram_matches.sql",
                token_table=table.frame,
                term_keys=family.keys,
                longest=family.longest,
            )
            self.ngrams += table.ngram_count(family.longest)
            self.known_ngrams += len(matches)
        if not self._additive:
            matches = compute(
                "features/bag_of_words.sql",
                matches=matches,
                terms=family.terms.select("term_id", "idf"),
                weighting=self.vocabulary.weighting,
            ).sort("doc", "term_id")
        return _Block(_sparse(matches, shape))


class TermWeights:
    """A row of weights for each term, made ready for `Bag.times`."""

    def __init__(self, weights: Floats, vocabulary: Vocabulary) -> None:
        self.table = self.exact = weights
        if vocabulary.weighting == "additive":
            self._idf = vocabulary.idf.astype(np.float32)[:, None]
            self.table = _on_grid(weights * self._idf)

    def of_class(self, index: int) -> Floats:
        """What each entry of `Bag.matrix` is multiplied by, rounding included."""
        column = self.table[:, index]
        return column if self.table is self.exact else column / self._idf[:, 0]


def _on_grid(values: NDArray[np.floating[Any]]) -> Floats:
    return np.asarray(np.rint(values * _GRID) / _GRID, np.float32)


def _sparse(entries: pl.DataFrame, shape: tuple[int, int]) -> Any:
    """From rows of (row, column) or (row, column, weight). Repeated entries add up."""
    rows, columns, *weights = (column.to_numpy() for column in entries)
    values = weights[0] if weights else np.ones(len(rows), np.float32)
    return sparse.coo_array((values, (rows.view(np.int32), columns.view(np.int32))), shape=shape)
