"""Finds the runs of equal rows in two files that are too long to be chance.

A row is worth some bits: the rarer its text, the more. A run counts if its rows are worth enough,
after a charge for each row that it skips, and for each end that stops short of both files' ends.
"""

from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

# What a sentence is worth that nobody repeats.
MOST_BITS = 15
ENOUGH_BITS = 2 * MOST_BITS
_SKIP_CHARGE = MOST_BITS
_LOOSE_END_CHARGE = 2 * MOST_BITS
# How many rows of each file a run may pass over: those that were added, dropped or changed.
_SKIPS = sorted(product(range(4), repeat=2), key=sum)[1:]
_SHORT_GAP = 12
_BASE = 0x9E3779B97F4A7C15


def windows(rows: pl.DataFrame, least_bits: float) -> pl.DataFrame:
    """For each row, a hash of the fewest neighbouring rows from it on that are worth these bits.

    The rows have `position`, `text_hash`, `extra_hash` and `bits`. Two files that share a long run
    share such a window, and others hardly ever do, so only there need they be compared.
    """
    positions, bits = (
        rows["position"].to_numpy(),
        np.cumulative_sum(_worth(rows), include_initial=True),
    )
    ends = np.searchsorted(bits, bits[:-1] + least_bits - 1e-6)
    starts = np.flatnonzero(ends <= len(rows))
    starts = starts[positions[ends[starts] - 1] - positions[starts] == ends[starts] - 1 - starts]
    # A polynomial hash, which wraps around at 64 bits.
    keys = rows["text_hash"].to_numpy() ^ rows["extra_hash"].fill_null(1).to_numpy()
    powers = np.cumprod(np.full(len(rows), _BASE, np.uint64))
    inverses = np.cumprod(np.full(len(rows), pow(_BASE, -1, 2**64), np.uint64))
    sums = np.cumulative_sum(keys * powers, include_initial=True)
    hashes = (sums[ends[starts]] - sums[starts]) * inverses[starts]
    return pl.DataFrame({"position": positions[starts], "window": hashes})


def _worth(rows: pl.DataFrame) -> NDArray[np.float64]:
    """A text that repeats the one before is worth nothing, as in a burst or a sorted file."""
    repeats = pl.col("text_hash") == pl.col("text_hash").shift()
    return rows.select(pl.when(repeats).then(0.0).otherwise("bits")).to_series().to_numpy()


@dataclass
class File:
    """A value for each position. Only rows that are `free` can still be matched."""

    text: NDArray[np.uint64]
    extra: NDArray[np.uint64]
    # Format 1 kept no hash of a forgotten row's other columns, so any will do.
    any_extra: NDArray[np.bool_]
    bits: NDArray[np.float64]
    free: NDArray[np.bool_]

    @classmethod
    def of(cls, rows: pl.DataFrame, length: int) -> "File":
        """From those of a file's rows that the other file may have too."""

        def spread(values: NDArray[Any]) -> NDArray[Any]:
            everywhere = np.zeros(length, values.dtype)
            everywhere[rows["position"].to_numpy()] = values
            return everywhere

        return cls(
            spread(rows["text_hash"].to_numpy()),
            spread(rows["extra_hash"].fill_null(0).to_numpy()),
            spread(rows["extra_hash"].is_null().to_numpy()),
            spread(_worth(rows)),
            spread(np.ones(len(rows), bool)),
        )


class _Piece(NamedTuple):
    """Positions of equal rows in the earlier and in the incoming file."""

    old: NDArray[np.int64]
    new: NDArray[np.int64]


def long_runs(old: File, new: File, seeds: pl.DataFrame) -> pl.DataFrame:
    """Pairs of positions, `old` and `new`, of the rows in long runs. Those rows cease to be free.

    The seeds are such pairs too: where the two files have equal windows.
    """
    shift = pl.col("new") - pl.col("old")
    seeds = seeds.filter(old.free[seeds["old"].to_numpy()] & new.free[seeds["new"].to_numpy()])
    # The longest overlaps choose first. One seed is enough for each unbroken stretch.
    seeds = seeds.sort(-pl.len().over(shift).cast(pl.Int64), shift, "new")
    seeds = seeds.filter((pl.col("new").diff() != 1).or_(shift.diff() != 0).fill_null(True))
    found = [_Piece(np.zeros(0, np.int64), np.zeros(0, np.int64))]
    for at_old, at_new in seeds.select("old", "new").iter_rows():
        if not (old.free[at_old] and new.free[at_new]):
            continue
        onward, onward_bits = _follow(old, new, at_old, at_new, 1)
        backward, backward_bits = _follow(old, new, at_old - 1, at_new - 1, -1)
        if onward_bits + backward_bits >= ENOUGH_BITS:
            for piece in onward + backward:
                old.free[piece.old] = new.free[piece.new] = False
                found.append(piece)
    olds, news = zip(*found, strict=True)
    pairs = pl.DataFrame({"old": np.concatenate(olds), "new": np.concatenate(news)})
    return pl.concat([pairs, _in_short_gaps(old, new, pairs)])


def _in_short_gaps(old: File, new: File, pairs: pl.DataFrame) -> pl.DataFrame:
    """The equal rows that are left between two edits, with matched rows on both sides."""
    gaps = pairs.sort("new").with_columns(
        old_end=pl.col("old").shift(-1), new_end=pl.col("new").shift(-1)
    )
    is_short = [(pl.col(f"{n}_end") - pl.col(n)).is_between(2, _SHORT_GAP) for n in ("old", "new")]
    found = []
    for old_start, new_start, old_end, new_end in gaps.filter(is_short).iter_rows():
        for at_new in range(new_start + 1, new_end):
            equal = (at for at in range(old_start + 1, old_end) if _are_equal(old, new, at, at_new))
            if (at_old := next(equal, None)) is not None:
                old.free[at_old] = new.free[at_new] = False
                found.append((at_old, at_new))
    return pl.DataFrame(found, pairs.schema, orient="row")


def _are_equal(old: File, new: File, at_old: Any, at_new: Any) -> Any:
    """Whether the rows at some positions are equal and free."""
    same_extra = old.any_extra[at_old] | (old.extra[at_old] == new.extra[at_new])
    return old.free[at_old] & new.free[at_new] & (old.text[at_old] == new.text[at_new]) & same_extra


def _follow(
    old: File, new: File, at_old: int, at_new: int, step: int
) -> tuple[list[_Piece], float]:
    """Follow a run in one direction, as far as it gains by that. Returns it and its worth."""
    pieces: list[_Piece] = []
    bits, best_bits, best_count = 0.0, -np.inf, 0
    piece = _equal_rows(old, new, at_old, at_new, step)
    while True:
        pieces.append(piece)
        bits += new.bits[piece.new].sum()
        at_old, at_new = at_old + step * len(piece.old), at_new + step * len(piece.new)
        at_an_end = not (0 <= at_old < len(old.free) and 0 <= at_new < len(new.free))
        if (worth := bits - (0 if at_an_end else _LOOSE_END_CHARGE)) > best_bits:
            best_bits, best_count = worth, len(pieces)
        if at_an_end or bits < best_bits:
            break
        skips = (
            _equal_rows(old, new, at_old + step * a, at_new + step * b, step) for a, b in _SKIPS
        )
        piece = max(skips, key=lambda piece: len(piece.old))
        if not len(piece.old):
            break
        at_old, at_new, bits = int(piece.old[0]), int(piece.new[0]), bits - _SKIP_CHARGE
    return pieces[:best_count], best_bits


def _equal_rows(old: File, new: File, at_old: int, at_new: int, step: int) -> _Piece:
    """The equal, free rows from these positions on. It looks ever further, to keep time linear."""
    room = (
        min(len(old.free) - at_old, len(new.free) - at_new) if step > 0 else min(at_old, at_new) + 1
    )
    if room <= 0 or old.text[at_old] != new.text[at_new]:
        return _Piece(np.zeros(0, np.int64), np.zeros(0, np.int64))
    ahead = 64
    while True:
        steps = step * np.arange(min(ahead, room))
        olds, news = at_old + steps, at_new + steps
        equal = _are_equal(old, new, olds, news)
        if ahead >= room or not equal.all():
            length = len(equal) if equal.all() else int(equal.argmin())
            return _Piece(olds[:length], news[:length])
        ahead *= 16
