"""Labelled texts to learn from, and how some of them are held out."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from pipeline.batches import in_parallel, slices
from pipeline.features.bag import Bag
from pipeline.features.vocabulary import Vocabulary
from pipeline.hashing import hash_texts
from pipeline.models.labels import Labels

NO_FOLD = -1
_LEAST_TEMPLATES = 3


@dataclass(frozen=True)
class Examples:
    # doc_key, text, label, and template: the text with its digits and links masked.
    rows: pl.DataFrame
    tokens: pl.DataFrame
    labels: Labels

    def __len__(self) -> int:
        return len(self.rows)

    def where(self, chosen: NDArray[np.bool_]) -> "Examples":
        return replace(self, rows=self.rows.filter(chosen), tokens=self.tokens.filter(chosen))

    @cached_property
    def targets(self) -> NDArray[Any]:
        """Each text's class number or, in a multi-label task, a row of flags."""
        if self.labels.separator:
            return np.asarray(self.labels.indicator(self.rows["label"]).toarray(), bool)
        return np.asarray(self.labels.indicator(self.rows["label"]).indices, np.int32)

    def weights(self, class_weight: str) -> NDArray[np.float64] | None:
        """With `balanced`, every class weighs the same, and a text weighs 1 on average."""
        if class_weight != "balanced":
            return None
        flags = self.labels.indicator(self.rows["label"])
        weights = flags @ (1 / np.maximum(flags.sum(axis=0), 1)) / flags.sum(axis=1)
        return np.asarray(weights / weights.mean())

    def bags(self, vocabulary: Vocabulary) -> Iterator[Bag]:
        parts = slices(self.rows["text"].str.len_bytes(), 500_000)
        return in_parallel(lambda part: Bag(self.tokens[part], vocabulary), parts)

    def matrix(self, vocabulary: Vocabulary) -> Any:
        return sparse.vstack(list(in_parallel(Bag.matrix, self.bags(vocabulary))), format="csr")

    def folds(self, count: int, seed: int = 0) -> NDArray[np.int64]:
        """Each row's fold, by a hash of its template: copies stay together, and a row keeps its
        fold as the data grows. A class too small to split is in no fold, so it is always learnt.
        """
        hashes = hash_texts(self.rows["template"], seed)
        rows = pl.DataFrame({"template": hashes, "fold": (hashes % count).cast(pl.Int64)})
        classes = rows.with_columns(label=self.labels.lists(self.rows["label"])).with_row_index()
        splittable = (pl.col("template").n_unique() >= _LEAST_TEMPLATES) & (
            pl.col("fold").n_unique() > 1
        )
        whole = classes.explode("label").filter(~splittable.over("label"))["index"]
        folds = rows["fold"].to_numpy(writable=True)
        folds[whole.to_numpy()] = NO_FOLD
        return folds

    def validation(self, one_in: int, seed: int) -> NDArray[np.bool_]:
        """Rows that a kind may keep from its own fit, to steer it. They may be none."""
        return np.asarray(self.folds(one_in, seed + 1_000_003) == 0)
