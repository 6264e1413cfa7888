"""A task's classes, and the two forms that a document's labels take: text, and flags."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl


@dataclass(frozen=True)
class Labels:
    # Sorted, so that joining them in this order gives the stored form of a set of labels.
    names: tuple[str, ...] = ()
    # What stands between a document's labels, or None if it has only one.
    separator: str | None = None

    @classmethod
    def found_in(cls, values: pl.Series, separator: str | None) -> "Labels":
        names = cls((), separator).lists(values.drop_nulls().unique()).explode().drop_nulls()
        return cls(tuple(names.unique().sort()), separator)

    def __len__(self) -> int:
        return len(self.names)

    def missing_from(self, values: pl.Series) -> list[str]:
        return sorted(set(self.names) - set(self.found_in(values, self.separator).names))

    def lists(self, values: pl.Series) -> pl.Series:
        if self.separator:
            return values.str.split(self.separator)
        return pl.select(pl.concat_list(values)).to_series()

    def indicator(self, values: pl.Series) -> Any:
        """A sparse row of ones for each value. A null or an unknown label sets none."""
        from scipy import sparse  # Loading needs the rest of this class, and should start quickly.

        pairs = self.lists(values).to_frame("label").with_row_index().explode("label")
        known = pl.col("label").cast(pl.Enum(self.names), strict=False)
        pairs = pairs.with_columns(known).drop_nulls()
        places = (pairs["index"].to_numpy(), pairs["label"].to_physical().to_numpy())
        return sparse.csr_array((np.ones(len(pairs)), places), shape=(len(values), len(self)))
