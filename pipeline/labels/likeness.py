"""How alike texts are by their terms, with no model."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl
from scipy import sparse

from pipeline.batches import in_parallel, slices
from pipeline.features.bag import squared_lengths
from pipeline.features.counting import count_terms
from pipeline.features.texts import Texts
from pipeline.features.vocabulary import Vocabulary
from pipeline.settings import Settings
from pipeline.text.scripts import main_script
from pipeline.text.tokens import tokenize

_CHARACTERS_READ = 1000


class Presence(NamedTuple):
    # A row a text, with a 1 for each term that it holds.
    matrix: Any
    terms: pl.DataFrame

    @classmethod
    def of(cls, texts: pl.Series, min_documents: int = 1) -> "Presence":
        """Numbers count as one word, since copies of a message differ in them."""
        is_alphabetic = main_script(texts) == "alphabetic"
        settings = Settings(
            tokenizer="words" if is_alphabetic else "characters",
            digits="mask",
            punctuation="remove",
            ngrams=2,
            min_documents=min_documents,
            max_terms=500_000,
            weighting="binary",
        )
        texts = texts.str.head(_CHARACTERS_READ)
        parts = slices(texts.str.len_bytes(), 500_000)
        tokens = pl.concat(in_parallel(lambda part: tokenize(texts[part], settings), parts))
        terms = count_terms(tokens, texts, settings)
        if terms.is_empty():
            return cls(sparse.csr_array((len(texts), 1)), terms)
        vocabulary = Vocabulary(terms, settings)

        def matrix(part: slice) -> Any:
            return Texts(texts[part], settings, tokens[part]).bag(vocabulary).matrix()

        return cls(sparse.vstack(list(in_parallel(matrix, parts)), format="csr"), terms)

    def by_rarity(self) -> Any:
        """Its rows as TF-IDF, of length 1."""
        if self.terms.is_empty():
            return self.matrix
        weighted = self.matrix.copy()
        weighted.data *= self.terms["idf"].cast(pl.Float32).to_numpy()[weighted.indices]
        return unit_rows(weighted)


def unit_rows(matrix: Any) -> Any:
    """Of a matrix in CSR form."""
    lengths = np.sqrt(squared_lengths(matrix)).clip(1e-9).repeat(np.diff(matrix.indptr))
    return sparse.csr_array((matrix.data / lengths, matrix.indices, matrix.indptr), matrix.shape)
