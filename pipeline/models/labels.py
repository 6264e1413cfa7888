"""A task's classes, and the two forms that a document's labels take: text, and flags."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse


@dataclass(frozen=True)
class Labels:
    # Sorted, so that joining them in this order gives the stored form of a set of labels.
    names: tuple[str, ...]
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
        pairs = self.lists(values).to_frame("label").with_row_index().explode("label")
        pairs = pairs.with_columns(
            pl.col("label").cast(pl.Enum(self.names), strict=False)
        ).drop_nulls()
        places = (pairs["index"].to_numpy(), pairs["label"].to_physical().to_numpy())
        return sparse.csr_array((np.ones(len(pairs)), places), shape=(len(values), len(self)))

    def spell(self, choices: NDArray[Any]) -> pl.Series:
        """From class numbers or, in a multi-label task, rows of flags with at least one set."""
        names = pl.Series(self.names, dtype=pl.String)
        if not self.separator:
            return names.gather(choices)
        rows, classes = np.nonzero(choices)
        pairs = pl.DataFrame({"row": rows, "label": names.gather(classes)})
        return pairs.group_by("row", maintain_order=True).agg(
            pl.col("label").str.join(self.separator)
        )["label"]
