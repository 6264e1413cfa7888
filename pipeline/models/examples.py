"""Labelled texts to learn from, and how some of them are held out."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from pipeline.batches import MOST_SHARE, in_parallel, shares
from pipeline.features.bag import Rows
from pipeline.features.contacts import without_contacts
from pipeline.features.counting import count_terms
from pipeline.features.encoders.vectors import Vectors
from pipeline.features.texts import Texts
from pipeline.features.vocabulary import Vocabulary
from pipeline.models.decisions import Decision
from pipeline.models.labels import Labels
from pipeline.settings import Settings
from warehouse.errors import UserError
from warehouse.hashing import hash_texts

Result = TypeVar("Result")

NO_FOLD = -1
_LEAST_TEMPLATES = 3


@dataclass(frozen=True)
class Examples:
    # doc_key, text, label, `measures` if it is fit to measure by, and template: the text with its
    # digits and links masked. A class's name or description is a row with no doc_key.
    rows: pl.DataFrame
    tokens: pl.DataFrame
    decision: Decision
    settings: Settings
    vectors: Vectors
    # Texts with no label, if perhaps none. Only where labels are few, and the kind reads names.
    unlabelled: "Examples | None" = None
    # The rows that this fit will be measured on. A kind may set a few numbers by them, as
    # calibration does, but learns nothing else from them.
    held_out: "Examples | None" = None

    def __len__(self) -> int:
        return len(self.rows)

    def where(self, chosen: NDArray[np.bool_]) -> "Examples":
        return replace(self, rows=self.rows.filter(chosen), tokens=self.tokens.filter(chosen))

    def sample(self, most: int) -> "Examples":
        """About so many rows, among them one of each label. The rows are in no order of note."""
        is_early = np.arange(len(self)) < most
        return self.where(is_early | self.rows["label"].is_first_distinct().to_numpy())

    @property
    def labels(self) -> Labels:
        return self.decision.labels

    @cached_property
    def targets(self) -> NDArray[Any]:
        return self.decision.targets(self.rows["label"])

    @property
    def weights(self) -> NDArray[np.float64] | None:
        """With `balanced`, every class weighs the same, and a text weighs 1 on average."""
        if self.settings.class_weight != "balanced":
            return None
        flags = self.labels.indicator(self.rows["label"])
        weights = flags @ (1 / np.maximum(flags.sum(axis=0), 1)) / flags.sum(axis=1)
        return np.asarray(weights / weights.mean())

    def fit_vocabulary(self) -> Vocabulary:
        """No other row has a say in the terms or their weights."""
        terms = count_terms(self.tokens, self.rows["label"], self.settings)
        terms = without_contacts(terms, self.rows["text"], self.settings)
        if terms.is_empty():
            raise UserError(
                "No term is left of the training texts.\n"
                "Lower min_documents, or remove less with stop_words, digits and punctuation."
            )
        return Vocabulary(terms, self.settings)

    def batches(self, most_bytes: int = MOST_SHARE) -> Iterator[Texts]:
        for part in shares(self.rows["text"].str.len_bytes(), most_bytes):
            yield Texts(self.rows["text"][part], self.settings, self.tokens[part])

    def features(self, of_batch: Callable[[Texts], Result]) -> list[Result]:
        return list(in_parallel(of_batch, self.batches()))

    def counts(self, vocabulary: Vocabulary) -> list[Rows]:
        """Batch by batch."""
        return self.features(lambda texts: texts.bag(vocabulary).counted())

    def matrix(self, vocabulary: Vocabulary) -> Any:
        whole = sparse.vstack([rows.matrix() for rows in self.counts(vocabulary)], format="csr")
        whole.sort_indices()
        return whole

    def folds(self, count: int, seed: int = 0) -> NDArray[np.int64]:
        """Each row's fold, by a hash of its template: copies stay together, and a row keeps its
        fold as the data grows. A class too small to split is in no fold, so it is always learnt.
        So is a row that is unfit to measure by, unless it is a copy of one that is fit.
        """
        hashes = hash_texts(self.rows["template"], seed)
        fold = pl.when(pl.col("measures").any().over("template")).then(pl.col("template") % count)
        rows = self.rows.select("measures", template=hashes)
        rows = rows.with_columns(fold=fold.cast(pl.Int64).fill_null(NO_FOLD))
        classes = rows.with_columns(label=self.labels.lists(self.rows["label"])).with_row_index()
        splittable = (pl.col("template").n_unique() >= _LEAST_TEMPLATES) & (
            pl.col("fold").n_unique() > 1
        )
        whole = classes.explode("label").filter(~splittable.over("label"))["index"]
        folds = rows["fold"].to_numpy(writable=True)
        folds[whole.to_numpy()] = NO_FOLD
        return folds

    def validation(self, one_in: int) -> NDArray[np.bool_]:
        """Rows that a kind may keep from its own fit, to steer it. They may be none."""
        return np.asarray(self.folds(one_in, self.settings.seed + 1_000_003) == 0)
