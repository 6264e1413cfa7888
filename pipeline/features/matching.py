"""A vocabulary's terms in some texts, as sparse matrices."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pipeline.features.searching import longest_terms
from pipeline.features.token_table import TokenTable
from pipeline.features.vocabulary import Vocabulary


@dataclass(frozen=True)
class Occurrences:
    """One family's terms in some texts, as sparse matrices in which repeated entries add up."""

    # A column a term, and a row a text or, for subwords, a distinct word.
    terms: Any
    # For subwords, which depend on the word alone: a row a text, and a column a distinct word.
    words: Any = None

    def times(self, by_term: Any) -> Any:
        """For each text, the sum of the rows that its occurrences pick."""
        product = self.terms @ by_term
        return product if self.words is None else self.words @ product


@dataclass(frozen=True)
class Matches:
    """A token at which no term starts counts for the vocabulary's `no_match_id`."""

    texts: int
    families: list[Occurrences]
    # For each family, the tokens that its terms are made of.
    tables: list[TokenTable]
    # How many n-grams of the greatest length in use each text has, and how many are terms.
    ngrams: NDArray[np.int64]
    known_ngrams: NDArray[np.int64]

    def known_shares(self) -> NDArray[np.float64]:
        """For each text, the share of its tokens at which a term of the first family starts."""
        terms = self.families[0].terms
        known = np.cumsum(np.append(0, terms.indices != terms.shape[1] - 1))
        # Each row has an entry for its text's end too.
        return np.asarray(np.diff(known[terms.indptr]) / np.maximum(np.diff(terms.indptr) - 1, 1))


def match(tokens: pl.DataFrame, vocabulary: Vocabulary) -> Matches:
    tables = {lines.name: TokenTable.of(lines) for lines in tokens}
    families = []
    ngrams, known_ngrams = np.zeros((2, len(tokens)), np.int64)
    for name, family in vocabulary.families.items():
        if name == "subwords":
            table = tables["words"].spelt_out()
        elif name == "words":
            table = tables["words"].recoded(family.lexicon)
        else:
            table = tables[name]
        longest = longest_terms(family, table)
        terms = table.by_text(longest.term_ids, vocabulary.no_match_id + 1)
        if name == "subwords":
            words = tables["words"]
            families.append(
                Occurrences(terms, words.by_text(words.codes.view(np.int32), terms.shape[0]))
            )
        else:
            families.append(Occurrences(terms))
            ngrams += table.ngram_counts(family.lengths[-1])
            known_ngrams += np.add.reduceat(longest.is_greatest, table.starts[:-1], dtype=np.int32)
    sources = [tables["words" if name == "subwords" else name] for name in vocabulary.families]
    return Matches(len(tokens), families, sources, ngrams, known_ngrams)
