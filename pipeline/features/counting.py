"""Counts every term of some texts, and keeps those that the settings ask for."""

from functools import partial

import polars as pl

from pipeline.batches import in_parallel, shares
from pipeline.features.token_table import TokenTable
from pipeline.settings import Settings
from warehouse.statements import statement
from warehouse.workbench import compute


def count_terms(tokens: pl.DataFrame, classes: pl.Series, settings: Settings) -> pl.DataFrame:
    """The rows of a vocabulary: family, term, documents and idf."""
    # Only the chi-square selection needs counts by class, and there are many times more of those.
    groups = classes.rank("dense") if settings.select_terms else pl.lit(0)
    tokens = tokens.with_columns(groups.alias("class"))

    def kept(family: str) -> pl.DataFrame:
        sizes = tokens[_column(family)].str.len_bytes()
        batches = [tokens[part] for part in shares(sizes)]
        counts = in_parallel(partial(_count, family, settings.families[family]), batches)
        return compute(
            statement("features/vocabulary"),
            counts=pl.concat(counts),
            classes=tokens.select("class"),
            texts=len(tokens),
            min_documents=settings.min_documents,
            max_terms=settings.max_terms or 2**62,
            select_terms=settings.select_terms or None,
        ).select(pl.lit(family).alias("family"), pl.all())

    return pl.concat(map(kept, settings.families))


def _column(family: str) -> str:
    return "characters" if family == "characters" else "words"


def _count(family: str, lengths: range, tokens: pl.DataFrame) -> pl.DataFrame:
    table = TokenTable.of(tokens[_column(family)])
    count = partial(
        compute,
        token_table=table.ngrams(lengths[-1]).with_columns(table.docs()),
        spellings=table.spellings,
        classes=tokens.select("class").with_row_index("doc"),
    )
    if family == "subwords":
        return count(statement("features/subword_counts"), longest=lengths[-1])
    return pl.concat(count(statement("features/ngram_counts"), family=family, n=n) for n in lengths)
