"""Sums that describe some answers. They add up over batches, and over nights."""

from collections import Counter
from datetime import date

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
    def of(cls, answers: pl.DataFrame) -> "Profile":
        """From answers beside their texts' counts of n-grams."""
        return cls.by_day(answers.with_columns(day=None)).get(None, cls())

    @classmethod
    def by_day(cls, answers: pl.DataFrame) -> "dict[date | None, Profile]":
        """The same, for those that also have a day, which may be null."""
        confidence = pl.col("confidence").cast(pl.Float64)
        groups = answers.group_by("day", "predicted").agg(
            documents=pl.len(),
            no_evidence=pl.col("status").eq("no_evidence").sum(),
            review=pl.col("status").eq("review").sum(),
            confidence=confidence.sum(),
            confidence_squared=(confidence * confidence).sum(),
            ngrams=pl.sum("ngrams"),
            known_ngrams=pl.sum("known_ngrams"),
        )
        profiles = {}
        for (day,), rows in groups.sort("predicted").partition_by("day", as_dict=True).items():
            labels = dict(rows["predicted", "documents"].drop_nulls().iter_rows())
            sums = rows.drop("day", "predicted").sum().row(0, named=True)
            profiles[day] = cls(**sums, labels=labels)
        return profiles

    def __add__(self, other: "Profile") -> "Profile":
        sums = {
            name: getattr(self, name) + getattr(other, name)
            for name in self.__struct_fields__
            if name != "labels"
        }
        return Profile(**sums, labels=dict(Counter(self.labels) + Counter(other.labels)))
