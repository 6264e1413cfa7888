"""Picks texts that are informative, and unlike each other. It needs no warehouse."""

import warnings
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from pipeline.features.bag import Floats
from pipeline.labels.likeness import Presence, unit_rows
from pipeline.models.model import Model, Wanted

# The picks are spread over this many times as many of the least sure texts.
BREADTH = 7
_NEAR_COPY = 0.8
_DIMENSIONS, _COLUMNS_A_TERM = 256, 16
_ANSWER = pl.Schema(
    {
        "predicted": pl.String,
        "second": pl.String,
        "third": pl.String,
        "confidence": pl.Float32,
        "status": pl.String,
        "lead": pl.Float32,
    }
)


def with_answers(documents: pl.DataFrame, model: Model | None) -> pl.DataFrame:
    """Adds the model's answer, its next two classes, and the `lead` of the first over those."""
    if model is None:
        return documents.with_columns(pl.lit(None, kind).alias(n) for n, kind in _ANSWER.items())

    def answers(texts: pl.Series) -> pl.DataFrame:
        answered = model.answer(texts, Wanted(top=3))
        assert answered.top is not None
        rows = answered.answers.with_columns(row=pl.int_range(pl.len()))
        for rank, name in ((2, "second"), (3, "third")):
            ranked = answered.top.filter(rank=rank).select(
                "row", pl.col("label").alias(name), pl.col("probability").alias(f"{name}_chance")
            )
            rows = rows.join(ranked, on="row", how="left", maintain_order="left")
        rival = pl.col("second_chance") if model.decision.is_exclusive else 0
        return rows.with_columns(lead=pl.col("confidence") - rival).select(*_ANSWER).cast(_ANSWER)

    return documents.hstack(pl.concat(model.in_batches(answers, documents["text"])))


def varied(candidates: pl.DataFrame, count: int, model: Model | None) -> pl.DataFrame:
    """One from each of `count` groups, found among the first candidates. They keep their order."""
    if not count or len(candidates) < 2:
        return candidates.head(count)
    presence = Presence.of(candidates["text"])
    rows = _without_near_copies(_projected(unit_rows(presence.matrix)), BREADTH * count)
    if len(rows) <= count:
        return candidates.gather(rows)
    if model and (encoder := model.classifier.encoder):
        points = encoder.encode(candidates["text"][rows])
    else:
        points = _projected(presence.by_rarity()[rows])
    return candidates.gather(rows[_one_of_each_group(points, count)])


def _projected(matrix: Any) -> Floats:
    """Fewer columns, with about the same angles between the rows."""
    terms, random = matrix.shape[1], np.random.default_rng(0)
    columns = random.integers(_DIMENSIONS, size=terms * _COLUMNS_A_TERM)
    signs = random.choice(np.array([-1, 1], np.float32), len(columns))
    starts = np.arange(terms + 1) * _COLUMNS_A_TERM
    points = (matrix @ sparse.csr_array((signs, columns, starts), (terms, _DIMENSIONS))).toarray()
    return np.asarray(points / np.linalg.norm(points, axis=1, keepdims=True).clip(1e-9), np.float32)


def _without_near_copies(points: Floats, most: int) -> np.ndarray:
    kept, rows = np.empty((most, points.shape[1]), np.float32), list[int]()
    for row, point in enumerate(points):
        if (kept[: len(rows)] @ point).max(initial=0) < _NEAR_COPY:
            kept[len(rows)] = point
            rows.append(row)
        if len(rows) == most:
            break
    return np.array(rows)


def _one_of_each_group(points: Floats, count: int) -> np.ndarray:
    """The one at its middle, since a text at the edge is like few others."""
    from sklearn.cluster import KMeans

    with warnings.catch_warnings(action="ignore"):  # Equal points may make fewer groups.
        fitted = KMeans(count, n_init=1, max_iter=20, random_state=0).fit(points)
    distances = np.linalg.norm(points - fitted.cluster_centers_[fitted.labels_], axis=1)
    order = np.argsort(distances, kind="stable")
    return np.sort(order[np.unique(fitted.labels_[order], return_index=True)[1]])
