"""Knows rows that have no id.

A row is known when it equals a recent file's row, and chance cannot explain that: because it lies
in a long run of equal rows, or because a column such as a time tells rows apart.
"""

import math
from pathlib import Path

import numpy as np
import polars as pl

from pipeline.load import overlaps
from pipeline.load.overlaps import pair_up
from pipeline.load.rarity import MOST_SAMPLED, with_bits, worth_of_texts
from pipeline.load.staging import Staged
from pipeline.read.fields import as_text
from warehouse.database import Database
from warehouse.statements import statement

# Recent files are the latest, until there are this many or they hold enough rows.
_MOST_FILES = 100
_LEAST_ROWS = 1_000_000
_NEARLY_ALL = 0.9
_ROW = ["text_hash", "extra_hash"]
_DATE = r"\d{1,4}\s*[-/.年년]\s*\w{1,3}\s*[-/.月월]\s*\d"
_MOMENT = rf"{_DATE}.*\d:\d\d|^\d{{10}}(?:\d{{3}})?(?:\.\d+)?$"
STATES = pl.Enum(["current", "superseded", "pruned", "forgotten"])
_MATCHES = pl.Schema(
    {"position": pl.Int64(), "doc_key": pl.Int64(), "state": STATES, "source_id": pl.Int32()}
)


def recognize(store: Database, task: str, staged: Staged) -> pl.DataFrame:
    """Each known row's position, its document's key and state, and the latest file that had it."""
    files = store.frame(
        statement("load/recent_files"),
        incoming=staged.documents.select("text_hash"),
        task=task,
        split=staged.split,
        name=Path(staged.source.name).name,
        most_files=_MOST_FILES,
        most_rows=max(_LEAST_ROWS, 2 * staged.rows),
    )
    if files.is_empty():
        return pl.DataFrame(schema=_MATCHES)
    incoming = staged.documents.select("position", "text_bytes", *_ROW)
    recent = store.frame(
        statement("load/recent_rows"), recent_files=files, incoming=incoming.select(_ROW), task=task
    )
    recent = recent.cast({"state": STATES})
    found = known_rows(incoming, recent, files, staged.others)
    return pl.concat([found, _forgotten_in_format_1(store, task, incoming, found)])


def known_rows(
    incoming: pl.DataFrame, recent: pl.DataFrame, files: pl.DataFrame, others: pl.DataFrame
) -> pl.DataFrame:
    """No document serves two rows. `others` has some rows of the incoming file's other columns."""
    if recent.is_empty():
        return pl.DataFrame(schema=_MATCHES)
    worth = worth_of_texts(incoming, recent, int(files["loaded"].sum()))
    rarity = with_bits(incoming, worth)
    # A short text may be anyone's, however rare it is so far: it is worth a bit a byte at most.
    incoming = rarity.with_columns(
        bits=pl.min_horizontal("bits", pl.col("text_bytes").cast(pl.Float32))
    )
    new = overlaps.File.of(incoming, len(incoming))
    found = _in_long_runs(new, rarity, recent, worth, files)
    if new.free.any() and _tells_rows_apart(others, incoming, recent):
        rest = incoming.filter(new.free, pl.col("extra_hash") != 0)
        unclaimed = recent.join(rest, on=_ROW, how="semi").drop("position")
        unclaimed = _unclaimed(unclaimed, found).sort("doc_key", "source_id")
        equal = pair_up(rest, unclaimed.unique("doc_key", keep="last", maintain_order=True), _ROW)
        found = pl.concat([found, equal.select(*_MATCHES)])
    return found


def _forgotten_in_format_1(
    store: Database, task: str, incoming: pl.DataFrame, found: pl.DataFrame
) -> pl.DataFrame:
    """Format 1 did not note where it left a forgotten row out of a later file. So in a file that
    repeats an earlier one, such a row goes by its text, if that is long or stands among known rows.
    """
    if found.is_empty():
        return found
    erased = store.frame(statement("load/format_1_tombstones"), task=task)
    if erased.is_empty():
        return found.clear()
    erased = erased.cast({"state": STATES}).filter(
        ~pl.col("doc_key").is_in(found["doc_key"].implode())
    )
    among_known = pl.col("position").is_between(found["position"].min(), found["position"].max())
    rest = incoming.filter(
        pl.col("text_hash").is_in(erased["text_hash"].implode()),
        ~pl.col("position").is_in(found["position"].implode()),
        among_known | (pl.col("text_bytes") >= 30),
    )
    return pair_up(rest, erased, ["text_hash"]).select(*_MATCHES)


def _in_long_runs(
    new: overlaps.File,
    incoming: pl.DataFrame,
    recent: pl.DataFrame,
    worth: pl.DataFrame,
    files: pl.DataFrame,
) -> pl.DataFrame:
    least_bits = max(overlaps.ENOUGH_BITS, math.log2(len(incoming) * max(files["length"])))
    one_in = len(incoming) // MOST_SAMPLED + 1
    windows = overlaps.windows(incoming, least_bits, one_in).rename({"position": "new"})
    found = pl.DataFrame(schema=_MATCHES)
    for source_id, length in files.select("source_id", "length").iter_rows():
        rows = with_bits(
            _unclaimed(recent.filter(source_id=source_id), found).sort("position"), worth
        )
        theirs = overlaps.windows(rows, least_bits, one_in).rename({"position": "old"})
        if len(theirs := theirs.join(windows, on="window", how="semi", maintain_order="left")):
            windows = windows.filter(new.free[windows["new"].to_numpy()])
            seeds = pair_up(windows, theirs, ["window"])
            pairs = overlaps.long_runs(overlaps.File.of(rows, length), new, seeds)
            matched = rows["doc_key", "state", "source_id"][
                rows["position"].search_sorted(pairs["old"].cast(pl.Int64))
            ]
            found = pl.concat(
                [found, matched.select(pairs["new"].cast(pl.Int64).alias("position"), pl.all())]
            )
    return found


def _unclaimed(rows: pl.DataFrame, found: pl.DataFrame) -> pl.DataFrame:
    if found.is_empty():
        return rows
    return rows.filter(
        ~np.isin(rows["doc_key"].to_numpy(), found["doc_key"].to_numpy(), kind="table")
    )


def _tells_rows_apart(others: pl.DataFrame, incoming: pl.DataFrame, recent: pl.DataFrame) -> bool:
    """Whether the other columns hold a time, a date or a number, and act like a row's identity."""
    columns = [as_text(column).drop_nulls() for column in others]

    def have(pattern: str) -> bool:
        return any(2 * column.str.contains(pattern).sum() > len(column) for column in columns)

    if not have(r"\d"):
        return False
    earlier = recent.filter(
        pl.col("extra_hash") != 0, pl.col("extra_hash").is_in(incoming["extra_hash"].implode())
    )
    earlier = earlier.gather_every(len(earlier) // MOST_SAMPLED + 1).unique("doc_key")
    again = incoming.join(earlier, on=_ROW, how="semi")
    if _agreement(earlier, again) < _NEARLY_ALL:
        return False
    if have(_MOMENT):
        return True
    # A customer who always says "ok" agrees too, so here it takes texts that are worth something.
    is_distinct = have(_DATE) or again.n_unique(_ROW) >= _NEARLY_ALL * len(again)
    return is_distinct and again["bits"].sum() >= overlaps.ENOUGH_BITS


def _agreement(earlier: pl.DataFrame, incoming: pl.DataFrame) -> float:
    """Of these earlier rows, whose other columns come again, the share whose text does too.

    It does for a time, and not for a customer or for a count that starts again each night. Each
    distinct text has one vote, so that a flood of "ok" decides nothing.
    """
    again = earlier.join(incoming, on=_ROW, how="semi").group_by("text_hash").agg(again=pl.len())
    votes = earlier.group_by("text_hash").len().join(again, on="text_hash")
    return float((votes["again"] / votes["len"]).sum()) / max(earlier["text_hash"].n_unique(), 1)
