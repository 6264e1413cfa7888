"""Sums that describe some answers. They add up over batches, and over nights."""

from collections import Counter

import polars as pl
from msgspec import Struct


class Profile(Struct, frozen=True):
    documents: int = 0
    no_evidence: int = 0
    review: int = 0
    confidence: float = 0
    confidence_squared: float = 0
    ngrams: int = 0
    known_ngrams: int = 0
    labels: dict[str, int] = {}

    @classmethod
    def of(cls, answers: pl.DataFrame, ngrams: int, known_ngrams: int) -> "Profile":
        confidence = answers["confidence"].to_numpy().astype(float)
        return cls(
            documents=len(answers),
            no_evidence=answers["predicted"].null_count(),
            review=int((answers["status"] == "review").sum()),
            confidence=float(confidence.sum()),
            confidence_squared=float((confidence * confidence).sum()),
            ngrams=ngrams,
            known_ngrams=known_ngrams,
            labels=dict(sorted(answers["predicted"].drop_nulls().value_counts().iter_rows())),
        )

    def __add__(self, other: "Profile") -> "Profile":
        sums = {
            name: getattr(self, name) + getattr(other, name)
            for name in self.__struct_fields__
            if name != "labels"
        }
        return Profile(**sums, labels=dict(Counter(self.labels) + Counter(other.labels)))
