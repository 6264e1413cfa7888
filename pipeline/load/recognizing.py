"""Knows rows that have no id.

A row is known when it equals a recent file's row, and chance cannot explain that: because it lies
in a long run of equal rows, or because a column such as a time tells rows apart.
"""

import math
from pathlib import Path

import polars as pl

from pipeline.load import overlaps
from pipeline.load.overlaps import pair_up
from pipeline.load.staging import Staged
from pipeline.read.columns import as_text
from warehouse.database import Database
from warehouse.statements import statement

# Recent files are the latest, until there are this many or they hold enough rows.
_MOST_FILES = 100
_LEAST_ROWS = 1_000_000
_ROW = ["text_hash", "extra_hash"]
_DATE = r"\d{1,4}\s*[-/.年년]\s*\w{1,3}\s*[-/.月월]\s*\d|^\d{10}(?:\d{3})?(?:\.\d+)?$"
_MATCHES = {"position": pl.Int64, "doc_key": pl.Int64, "state": pl.String, "source_id": pl.Int32}


def recognize(store: Database, task: str, staged: Staged) -> pl.DataFrame:
    """Each known row's position, its document's key and state, and the latest file that had it."""
    incoming = staged.documents.select("position", "text_bytes", *_ROW)
    files = store.frame(
        statement("load/recent_files"),
        incoming=incoming.select("text_hash"),
        task=task,
        split=staged.split,
        name=Path(staged.source.name).name,
        most_files=_MOST_FILES,
        most_rows=max(_LEAST_ROWS, 2 * len(incoming)),
    )
    if files.is_empty():
        return pl.DataFrame(schema=_MATCHES)
    recent = store.frame(
        statement("load/recent_rows"), recent_files=files, incoming=incoming.select(_ROW), task=task
    )
    return known_rows(incoming, recent, files, staged.others)


def known_rows(
    incoming: pl.DataFrame, recent: pl.DataFrame, files: pl.DataFrame, others: pl.DataFrame
) -> pl.DataFrame:
    """No document serves two rows. `others` has some rows of the incoming file's other columns."""
    documents = recent.sort("doc_key", "source_id").unique(
        "doc_key", keep="last", maintain_order=True
    )
    shared = incoming.join(documents, on="text_hash", how="semi", maintain_order="left")
    if shared.is_empty():
        return pl.DataFrame(schema=_MATCHES)
    worth = _worth_of_texts(shared, len(incoming), documents, int(files["loaded"].sum()))
    found = _in_long_runs(
        shared.join(worth, on="text_hash", maintain_order="left"),
        len(incoming),
        recent.join(worth, on="text_hash"),
        files,
    )
    if len(found) < len(shared) and _tells_rows_apart(others, incoming, documents):
        rest = shared.filter(pl.col("extra_hash") != 0).join(found, on="position", how="anti")
        unclaimed = documents.drop("position").join(found, on="doc_key", how="anti")
        found = pl.concat(
            [found, pair_up(rest.sort("position"), unclaimed, _ROW).select(*_MATCHES)]
        )
    return found


def _worth_of_texts(
    shared: pl.DataFrame, incoming_rows: int, documents: pl.DataFrame, recent_rows: int
) -> pl.DataFrame:
    """A text is worth a bit a byte, up to a limit, and less if it is common now or was lately.

    After a copy of itself it is worth less still if it mostly comes so, as in a sorted file.
    """
    by_text = shared.with_columns(is_repeat=overlaps.IS_REPEAT).group_by("text_hash")
    now = by_text.agg(pl.col("text_bytes").first(), now=pl.len(), repeats=pl.col("is_repeat").sum())
    lately = documents.group_by("text_hash").agg(lately=pl.len())
    share = pl.max_horizontal(
        (pl.col("now") - 1) / incoming_rows,
        (pl.col("lately") - 1) / max(recent_rows, len(documents)),
    )
    bits = pl.min_horizontal(-share.log(2), "text_bytes", overlaps.MOST_BITS)
    habit = pl.col("repeats") / pl.max_horizontal(pl.col("now") - 1, 1)
    repeat_bits = pl.min_horizontal(-habit.log(2), bits)
    return now.join(lately, on="text_hash").select("text_hash", bits=bits, repeat_bits=repeat_bits)


def _in_long_runs(
    shared: pl.DataFrame, incoming_rows: int, recent: pl.DataFrame, files: pl.DataFrame
) -> pl.DataFrame:
    least_bits = max(overlaps.ENOUGH_BITS, math.log2(incoming_rows * max(files["length"])))
    windows = overlaps.windows(shared, least_bits).rename({"position": "new"})
    found = pl.DataFrame(schema=_MATCHES)
    if windows.is_empty():
        return found
    new = overlaps.File.of(shared, incoming_rows)
    by_file = recent.partition_by("source_id", as_dict=True)
    for source_id, length in files.select("source_id", "length").iter_rows():
        rows = by_file.get((source_id,), recent.clear())
        rows = rows.join(found, on="doc_key", how="anti").sort("position")
        theirs = overlaps.windows(rows, least_bits).rename({"position": "old"})
        if len(theirs := theirs.join(windows, on="window", how="semi", maintain_order="left")):
            windows = windows.filter(new.free[windows["new"].to_numpy()])
            seeds = pair_up(windows, theirs, ["window"])
            pairs = overlaps.long_runs(overlaps.File.of(rows, length), new, seeds)
            matched = pairs.join(rows, left_on="old", right_on="position")
            found = pl.concat(
                [
                    found,
                    matched.select(
                        pl.col("new").alias("position"), "doc_key", "state", "source_id"
                    ),
                ]
            )
    return found


def _tells_rows_apart(
    others: pl.DataFrame, incoming: pl.DataFrame, documents: pl.DataFrame
) -> bool:
    """Whether the other columns hold a date or a serial number, and act like one."""
    texts = [as_text(column).drop_nulls() for column in others]
    has_dates = any(_mostly(column, _DATE) for column in texts)
    has_serials = any(
        _mostly(column, r"\d") and column.n_unique() >= max(len(others) / 2, 20) for column in texts
    )
    return (has_dates or has_serials) and _agreement(incoming, documents) >= 0.9


def _mostly(values: pl.Series, pattern: str) -> bool:
    return 2 * int(values.str.contains(pattern).sum()) > len(values)


def _agreement(incoming: pl.DataFrame, documents: pl.DataFrame) -> float:
    """Where the other columns' values come again, how often the text does too.

    It does for a time, and not for a customer or for a count that starts again each night. Each
    distinct text has one vote, so that a flood of "ok" decides nothing.
    """
    now, before = (
        one.select(_ROW)
        .filter(pl.col("extra_hash") != 0)
        .join(other, on="extra_hash", how="semi")
        .unique()
        for one, other in ((incoming, documents), (documents, incoming))
    )
    rows = pl.concat([now, before]).group_by(_ROW).agg(in_both=pl.len() == 2)
    votes = rows.group_by("text_hash").agg(pl.col("in_both").mean())["in_both"]
    return float(votes.sum()) / max(len(votes), 1)
