"""Finds groups of texts that are nearer to each other than to any known text."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from pipeline.batches import in_parallel
from pipeline.labels.likeness import Presence, unit_rows

Rows = NDArray[np.int64]

_NEIGHBOURS = 5
# These two bound the work of comparing every text with every other.
_MOST_HOLDERS, _TERMS_A_TEXT = 2000, 40
# Novelty is judged for at most so many recent texts. Among more, a group must be larger to stand
# out, and so enough of it is judged.
_MOST_JUDGED = 25_000
# This share of those is clustered, as long as their mean likeness reaches `_LINK`.
_NOVEL_SHARE, _LINK = 0.08, 0.06
# Around a new kind, known texts are at most this many times as common as they are overall.
_KNOWN_NEARBY = 0.25
_LEAST_SIZE, _MOST_TOPICS, _TERMS_SHOWN = 8, 20, 8
_MEMBERS = pl.Schema(
    {"topic": pl.Int32(), "rank": pl.Int32(), "row": pl.Int64(), "terms": pl.List(pl.String)}
)


def new_groups(recent: pl.Series, known: pl.Series) -> pl.DataFrame:
    """topic, rank, row and terms, for each recent text that is in a group."""
    members = [pl.DataFrame(schema=_MEMBERS)]
    if len(recent) < _LEAST_SIZE:
        return members[0]
    presence = Presence.of(pl.concat([recent, known]), min_documents=2)
    points = presence.by_rarity()
    is_free = np.ones(len(recent), bool)
    groups = []
    for seed in _clusters(points, _most_novel(points, len(recent))):
        if len(group := _grown(points, seed[is_free[seed]], is_free)):
            is_free[group] = False
            groups.append(group)
    for topic, group in enumerate(sorted(groups, key=len, reverse=True)[:_MOST_TOPICS], 1):
        terms = _telling_terms(presence, group)
        columns = {"topic": topic, "rank": np.arange(len(group)) + 1, "row": group, "terms": terms}
        members.append(pl.DataFrame(columns).cast(_MEMBERS))
    return pl.concat(members)


def _most_novel(points: Any, recent: int) -> Rows:
    """The recent texts whose nearest recent ones are nearer, by most, than their nearest known."""
    points = _thinned(points)
    own, others = points[:recent].T.tocsr(), points[recent:].T.tocsr()
    judged = np.sort(np.random.default_rng(0).permutation(recent)[:_MOST_JUDGED])

    def novelty(start: int) -> NDArray[np.float64]:
        block = points[judged[start : start + 500]]
        among = _top_sums(block @ own, _NEIGHBOURS + 1)  # Each is its own nearest.
        return among - _top_sums(block @ others, _NEIGHBOURS)

    found = np.concatenate(list(in_parallel(novelty, range(0, len(judged), 500))))
    return judged[np.argsort(-found, kind="stable")[: max(int(_NOVEL_SHARE * len(judged)), 60)]]


def _thinned(points: Any) -> Any:
    """Without the commonest terms, and with only the weightiest of a long text."""
    entries = points.tocoo()
    frame = pl.DataFrame({"row": entries.row, "term": entries.col, "weight": entries.data})
    frame = frame.filter(pl.len().over("term") <= _MOST_HOLDERS)
    frame = frame.filter(
        pl.col("weight").rank("ordinal", descending=True).over("row") <= _TERMS_A_TEXT
    )
    rows, terms, weights = (column.to_numpy() for column in frame)
    return unit_rows(sparse.csr_array((weights, (rows, terms)), points.shape))


def _top_sums(likeness: Any, count: int) -> NDArray[np.float64]:
    """Of each row's greatest entries."""
    rows = np.split(likeness.data, likeness.indptr[1:-1])
    return np.array(
        [(np.partition(row, -count)[-count:] if len(row) > count else row).sum() for row in rows]
    )


def _clusters(points: Any, rows: Rows) -> list[Rows]:
    """The largest first."""
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform

    distances = 1 - (points[rows] @ points[rows].T).toarray()
    tree = linkage(squareform(distances.clip(0), checks=False), "average")
    numbers = fcluster(tree, 1 - _LINK, "distance")
    return sorted((rows[numbers == each] for each in np.unique(numbers)), key=len, reverse=True)


def _grown(points: Any, seed: Rows, is_free: NDArray[np.bool_]) -> Rows:
    """The texts around a cluster, as far as they outnumber the known ones beyond doubt. The most
    typical come first, and there are none if the cluster is nothing new.
    """
    if len(seed) < _LEAST_SIZE // 2:
        return seed[:0]
    recent = len(is_free)
    total = points[seed].sum(axis=0)
    likeness = points @ total / len(seed)
    # A text's likeness to itself would favour the cluster's own.
    likeness[seed] = (likeness[seed] * len(seed) - 1) / (len(seed) - 1)
    likeness[:recent][~is_free] = 0
    near = np.flatnonzero(likeness >= np.median(likeness[seed]) / 2)
    near = near[np.argsort(-likeness[near], kind="stable")]
    found = np.cumsum(near < recent)
    # The log-odds that texts this near are of a new kind, and not drawn like the known ones.
    usual = recent / points.shape[0]
    fresh = 1 - _KNOWN_NEARBY * min(1 - usual, 0.5)
    steps = np.where(near < recent, np.log(fresh / usual), np.log((1 - fresh) / (1 - usual)))
    odds = np.cumsum(steps)
    end = int(odds.argmax())
    # The more texts there are, the more chances a group has to look new by luck.
    if odds[end] < np.log(points.shape[0]) + 4 or found[end] < _LEAST_SIZE:
        return seed[:0]
    return near[: end + 1][near[: end + 1] < recent]


def _telling_terms(presence: Presence, group: Rows) -> list[list[str]]:
    """For each text of the group, those that it holds."""
    held = presence.matrix[group]
    inside = held.sum(axis=0)
    telling = inside * inside / presence.terms["documents"].to_numpy() * (inside > 2)
    best = [
        int(term) for term in np.argsort(-telling, kind="stable")[:_TERMS_SHOWN] if telling[term]
    ]
    names = presence.terms["term"].gather(best).to_numpy()
    return [names[flags > 0].tolist() for flags in held[:, best].toarray()]
