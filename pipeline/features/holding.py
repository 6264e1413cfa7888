"""Which of some terms occur in some texts."""

from collections.abc import Iterable

import msgspec
import numpy as np
import polars as pl
from numpy.typing import NDArray

from pipeline.batches import in_parallel, slices
from pipeline.features.texts import Texts
from pipeline.features.vocabulary import Vocabulary
from pipeline.settings import Settings

_BATCH_BYTES = 1_000_000


def holders(terms: pl.DataFrame, settings: Settings, texts: pl.Series) -> pl.Series:
    """For each row of `family` and `term`, the number of texts that hold it."""
    counts = np.zeros(len(terms), np.int64)
    if len(terms) and len(texts):
        plain = msgspec.structs.replace(settings, weighting="additive")
        vocabulary = Vocabulary(terms.select("family", "term", idf=1.0), plain)

        def count(part: slice) -> NDArray[np.int64]:
            matrix = Texts(texts[part], settings).bag(vocabulary).matrix()
            return np.bincount(matrix.indices, minlength=len(terms))

        counts += sum(in_parallel(count, slices(texts.str.len_bytes(), _BATCH_BYTES)))
    return pl.Series(counts)


def unheld(terms: pl.DataFrame, settings: Settings, pages: Iterable[pl.Series]) -> pl.DataFrame:
    """The terms that no text holds. It takes no more pages than it needs."""
    for texts in pages:
        terms = terms.filter(holders(terms, settings, texts) == 0)
        if terms.is_empty():
            break
    return terms
