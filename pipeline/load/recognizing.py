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
# Fewer rows than this say little about how common a text is.
_LEAST_SAMPLE = 200
_NEARLY_ALL = 0.9
_ROW = ["text_hash", "extra_hash"]
_DATE = r"\d{1,4}\s*[-/.年년]\s*\w{1,3}\s*[-/.月월]\s*\d"
_MOMENT = rf"{_DATE}.*\d:\d\d|^\d{{10}}(?:\d{{3}})?(?:\.\d+)?$"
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
    found = known_rows(incoming, recent, files, staged.others)
    return pl.concat([found, _forgotten_in_format_1(store, task, incoming, found)])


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
    shared = shared.join(worth, on="text_hash", maintain_order="left")
    found = _in_long_runs(shared, len(incoming), recent.join(worth, on="text_hash"), files)
    rest = shared.join(found, on="position", how="anti", maintain_order="left")
    unclaimed = documents.drop("position").join(
        found, on="doc_key", how="anti", maintain_order="left"
    )
    if len(rest) and _tells_rows_apart(others, incoming, shared, documents):
        equal = pair_up(rest.filter(pl.col("extra_hash") != 0), unclaimed, _ROW)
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
    erased = erased.join(found, on="doc_key", how="anti")
    among_known = pl.col("position").is_between(found["position"].min(), found["position"].max())
    rest = incoming.filter(
        pl.col("text_hash").is_in(erased["text_hash"].implode()),
        ~pl.col("position").is_in(found["position"].implode()),
        among_known | (pl.col("text_bytes") >= 30),
    )
    return pair_up(rest, erased, ["text_hash"]).select(*_MATCHES)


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
        (pl.col("lately") - 1) / max(recent_rows, len(documents), _LEAST_SAMPLE),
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
    others: pl.DataFrame, incoming: pl.DataFrame, shared: pl.DataFrame, documents: pl.DataFrame
) -> bool:
    """Whether the other columns hold a time, a date or a number, and act like a row's identity."""
    columns = [as_text(column).drop_nulls() for column in others]

    def have(pattern: str) -> bool:
        return any(2 * column.str.contains(pattern).sum() > len(column) for column in columns)

    if not have(r"\d") or _agreement(incoming, documents) < _NEARLY_ALL:
        return False
    if have(_MOMENT):
        return True
    # A customer who always says "ok" agrees too, so here it takes texts that are worth something.
    bits = shared.join(documents, on=_ROW, how="semi")["bits"].sum()
    is_distinct = have(_DATE) or incoming.n_unique(_ROW) >= _NEARLY_ALL * len(incoming)
    return is_distinct and bits >= overlaps.ENOUGH_BITS


def _agreement(incoming: pl.DataFrame, documents: pl.DataFrame) -> float:
    """Of the earlier rows whose other columns come again, the share whose text does too.

    It does for a time, and not for a customer or for a count that starts again each night. Each
    distinct text has one vote, so that a flood of "ok" decides nothing.
    """
    earlier = documents.filter(pl.col("extra_hash") != 0).join(
        incoming, on="extra_hash", how="semi"
    )
    again = earlier.join(incoming, on=_ROW, how="semi").group_by("text_hash").agg(again=pl.len())
    votes = earlier.group_by("text_hash").len().join(again, on="text_hash")
    return float((votes["again"] / votes["len"]).sum()) / max(earlier["text_hash"].n_unique(), 1)
