"""The terms that a fit knows, with the keys by which SQL finds them."""

from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
import scipy
from numpy.typing import NDArray

from pipeline.features.token_table import TokenTable
from pipeline.settings import Settings
from warehouse.database import compute
from warehouse.statements import statement

NO_TERMS = pl.DataFrame(
    schema={"family": pl.String, "term": pl.String, "documents": pl.Int32, "idf": pl.Float64}
)
# The family of a term that only erased documents held. It has no spelling, and matches nothing.
ERASED = "erased"


class Family:
    """The terms of one sort: characters, words or subwords."""

    def __init__(self, name: str, lengths: range, terms: pl.DataFrame) -> None:
        # Only readable terms are stored. Each is keyed by reading it as a little text of its own.
        table = TokenTable.of(terms["term"].alias("words" if name == "words" else "characters"))
        spelt = table.frame(table.starts[:-1]).with_columns(
            position=terms["term_id"], n=table.lengths
        )
        keys = compute(statement("features/term_keys"), terms=spelt)
        self.lexicon = table.spellings
        self.lengths, self.first_codes = lengths, keys["first_code"].to_numpy()
        self.all_keys = keys.select("key", "term_id").rechunk()
        self._keys = {n: keys.filter(n=n).select("key", "term_id").rechunk() for n in lengths}
        shorter = [self.starting(spelt.filter(pl.col("n") > n), n) for n in lengths[:-1]]
        itself = terms.select(position="term_id", term_id="term_id")
        # Each term beside itself, and beside each shorter one that it starts with.
        self.prefixes = pl.concat([itself, *shorter]).select(
            term_id="position", prefix_id="term_id"
        )

    def starting(self, token_table: pl.DataFrame, n: int) -> pl.DataFrame:
        """The position and id of each term of n tokens."""
        matches = statement("features/ngram_matches")
        return compute(matches, token_table=token_table, term_keys=self._keys[n], n=n)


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
            name: Family(name, lengths, numbered.filter(family=name))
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
