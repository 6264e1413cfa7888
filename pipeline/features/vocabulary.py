"""The terms that a fit knows."""

from dataclasses import dataclass
from functools import partial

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

    longest: int
    terms: pl.DataFrame
    keys: pl.DataFrame
    lexicon: pl.DataFrame


class Vocabulary:
    """`terms` has a row for each column of the matrix: family, term, documents and idf."""

    def __init__(self, terms: pl.DataFrame, settings: Settings) -> None:
        self.terms, self.weighting = terms, settings.weighting
        self.idf: NDArray[np.float64] = terms["idf"].to_numpy()
        numbered = terms.with_columns(term_id=pl.int_range(len(terms), dtype=pl.Int32))
        self.families = {
            name: _family(name, longest, numbered.filter(family=name))
            for name, longest in settings.families.items()
        }

    def __len__(self) -> int:
        return len(self.terms)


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
            select_terms=settings.select_terms,
        ).select(pl.lit(family).alias("family"), pl.all())

    return Vocabulary(pl.concat(map(kept, settings.families)), settings)


def _column(family: str) -> str:
    return "characters" if family == "characters" else "words"


def _count(family: str, longest: int, tokens: pl.DataFrame) -> pl.DataFrame:
    table = TokenTable.of(tokens[_column(family)])
    return compute(
        "features/subword_counts.sql" if family == "subwords" else "features/ngram_counts.sql",
        token_table=table.frame,
        spellings=table.spellings,
        classes=tokens.select("class").with_row_index("doc"),
        family=family,
        longest=longest,
    )


def _family(name: str, longest: int, terms: pl.DataFrame) -> Family:
    if name == "subwords":
        return Family(longest, terms, pl.DataFrame(), pl.DataFrame())
    # Only readable terms are stored. Each is keyed by reading it as a little text of its own.
    table = TokenTable.of(terms["term"].alias(name))
    starts = np.cumsum(table.lengths + 1) - table.lengths - 1
    spelt = table.frame[starts].with_columns(terms["term_id"], length=table.lengths)
    return Family(longest, terms, compute("features/term_keys.sql", terms=spelt), table.spellings)
