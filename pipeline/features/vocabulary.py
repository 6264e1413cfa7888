"""The terms that a fit knows."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pipeline.batches import in_parallel, slices
from pipeline.features.token_table import TokenTable
from pipeline.settings import Settings
from warehouse.database import compute

_COUNTING_BYTES = 1_000_000


@dataclass(frozen=True)
class Family:
    """One family's terms, in the forms that the counting statements join against."""

    lengths: range
    # The keys of its terms, by their length in tokens.
    keys: dict[int, pl.DataFrame]
    lexicon: pl.DataFrame


class Vocabulary:
    """`terms` has a row for each column of the matrix: family, term, documents and idf."""

    def __init__(self, terms: pl.DataFrame, settings: Settings) -> None:
        self.terms, self.weighting = terms, settings.weighting
        self.is_additive = self.weighting == "additive"
        self.is_tf_idf = self.weighting not in {"counts", "binary"}
        # What each term's frequency is multiplied by.
        self.rarity: NDArray[np.float64] = (
            terms["idf"].to_numpy() if self.is_tf_idf else np.ones(len(terms))
        )
        numbered = terms.with_columns(term_id=pl.int_range(len(terms), dtype=pl.Int32))
        self.families = {
            name: _family(name, lengths, numbered.filter(family=name))
            for name, lengths in settings.families.items()
        }

    def __len__(self) -> int:
        return len(self.terms)

    @cached_property
    def squared_rarity(self) -> NDArray[np.floating[Any]]:
        return self._summable(self.rarity**2)

    def weight_table(self, weights: NDArray[np.float32]) -> NDArray[np.floating[Any]]:
        """What one unit of each term's frequency adds to each class, before a text's scaling."""
        return self._summable(weights * self.rarity.astype(np.float32)[:, None])

    def _summable(self, values: NDArray[np.floating[Any]]) -> NDArray[np.floating[Any]]:
        """A join returns a text's terms in an order that depends on its batch; its scores must not.

        Multiples of 1/64 add up exactly in any order, even in quick single precision. Logarithms
        are no such multiples, so the other weightings add in double precision.
        """
        if not self.is_additive:
            return values.astype(np.float64)
        return np.asarray(np.rint(values * 64) / 64, np.float32)


def fit_vocabulary(tokens: pl.DataFrame, classes: pl.Series, settings: Settings) -> Vocabulary:
    """Count every term of the texts, and keep those that the settings ask for."""
    # Only the chi-square selection needs counts by class, and there are many times more of those.
    groups = (
        classes.rank("dense")
        if settings.select_terms
        else pl.zeros(len(tokens), pl.UInt32, eager=True)
    )
    tokens = tokens.with_columns(groups.alias("class"))

    def kept(family: str) -> pl.DataFrame:
        batches = [
            tokens[part]
            for part in slices(tokens[_column(family)].str.len_bytes(), _COUNTING_BYTES)
        ]
        counts = in_parallel(partial(_count, family, settings.families[family]), batches)
        return compute(
            "features/vocabulary.sql",
            counts=pl.concat(counts),
            classes=tokens.select("class"),
            texts=len(tokens),
            min_documents=settings.min_documents,
            max_terms=settings.max_terms or 2**62,
            select_terms=settings.select_terms or None,
        ).select(pl.lit(family).alias("family"), pl.all())

    return Vocabulary(pl.concat(map(kept, settings.families)), settings)


def _column(family: str) -> str:
    return "characters" if family == "characters" else "words"


def _count(family: str, lengths: range, tokens: pl.DataFrame) -> pl.DataFrame:
    table = TokenTable.of(tokens[_column(family)])
    count = partial(
        compute,
        token_table=table.frame,
        spellings=table.spellings,
        classes=tokens.select("class").with_row_index("doc"),
    )
    if family == "subwords":
        return count("features/subword_counts.sql", longest=lengths[-1])
    return pl.concat(count("features/ngram_counts.sql", family=family, n=n) for n in lengths)


def _family(name: str, lengths: range, terms: pl.DataFrame) -> Family:
    # Only readable terms are stored. Each is keyed by reading it as a little text of its own.
    table = TokenTable.of(terms["term"].alias("words" if name == "words" else "characters"))
    starts = np.cumsum(table.lengths + 1) - table.lengths - 1
    spelt = table.frame[starts].with_columns(terms["term_id"], n=table.lengths)
    keys = compute("features/term_keys.sql", terms=spelt)
    by_length = {n: keys.filter(n=n).drop("n").rechunk() for n in lengths}
    return Family(lengths, by_length, table.spellings)
