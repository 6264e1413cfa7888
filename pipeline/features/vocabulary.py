"""The terms that a fit knows, with the keys by which SQL finds them."""

from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
import scipy
from numpy.typing import NDArray

from pipeline.features.term_index import TermIndex
from pipeline.features.token_table import TokenTable
from pipeline.settings import Settings

NO_TERMS = pl.DataFrame(
    schema={"family": pl.String, "term": pl.String, "documents": pl.Int32, "idf": pl.Float64}
)
# The family of a term that only erased documents held. It has no spelling, and matches nothing.
ERASED = "erased"


class Family:
    """The terms of one sort: characters, words or subwords."""

    def __init__(self, name: str, lengths: range, terms: pl.DataFrame, no_match_id: int) -> None:
        # Only readable terms are stored. Each is keyed by reading it as a little text of its own.
        table = TokenTable.of(terms["term"].alias("words" if name == "words" else "characters"))
        starts, term_ids = table.starts[:-1], terms["term_id"].to_numpy()
        self.lexicon, self.lengths = table.spellings, lengths
        self.index = TermIndex(table, term_ids, no_match_id)
        pairs = [pl.DataFrame({"term_id": term_ids, "prefix_id": term_ids})]
        for n in lengths[:-1]:
            longer = table.lengths > n
            found = self.index.find(table, n, starts[longer])
            pairs.append(pl.DataFrame({"term_id": term_ids[longer], "prefix_id": found}))
        # Each term beside itself, and beside each shorter one that it starts with.
        self.prefixes = pl.concat(pairs).filter(pl.col("prefix_id") != no_match_id)


class Vocabulary:
    """`terms` has a row for each column of the matrix: family, term, documents and idf."""

    def __init__(self, terms: pl.DataFrame, settings: Settings) -> None:
        self.terms, self.weighting = terms, settings.weighting
        # Stands in for a term's id at a token where none starts.
        self.no_match_id = len(terms)
        self.is_additive = settings.is_additive
        self.is_tf_idf = self.weighting not in {"counts", "binary"}
        self.rarity = terms["idf"].to_numpy() if self.is_tf_idf else np.ones(len(terms))
        numbered = terms.with_columns(term_id=pl.int_range(len(terms), dtype=pl.Int32))
        self.families = {
            name: Family(name, lengths, numbered.filter(family=name), self.no_match_id)
            for name, lengths in settings.families.items()
        }
        self.prefixes = pl.concat(family.prefixes for family in self.families.values())

    def __len__(self) -> int:
        return len(self.terms)

    @cached_property
    def match_to_term_weights(self) -> Any:
        """What an entry of a `Bag` adds to each term of its text's row, before that is scaled.

        An additive entry is a longest match, so it stands for its prefixes too, and a last row
        stands for no match. The other entries come from a `group by`, in an order that depends on
        the batch; they are added in double precision, so that the result does not.
        """
        if not self.is_additive:
            return scipy.sparse.diags_array(self.rarity, format="csr")
        term_ids, prefix_ids = (column.to_numpy() for column in self.prefixes)
        weights = self.rarity.astype(np.float32)[prefix_ids]
        return scipy.sparse.csr_array((weights, (term_ids, prefix_ids)), (len(self) + 1, len(self)))

    @cached_property
    def squared_rarity(self) -> NDArray[np.floating[Any]]:
        weights = self.match_to_term_weights
        return np.asarray(weights @ self.rarity.astype(weights.dtype))

    def weight_table(self, weights: NDArray[np.float32]) -> NDArray[np.floating[Any]]:
        """What an entry of a `Bag` adds to each class, given a row of weights for each term."""
        return np.asarray(self.match_to_term_weights @ weights)
