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
MOST_BITS = 12
ENOUGH_BITS = 2 * MOST_BITS
_SKIP_CHARGE = MOST_BITS
_LOOSE_END_CHARGE = 7 * MOST_BITS
# A run that has lost this much since its best is over.
_MOST_LOSS = 2 * _SKIP_CHARGE
# How many rows of each file a run may pass over: those that were added, dropped or changed.
_SKIPS = sorted(product(range(4), repeat=2), key=sum)[1:]
_SHORT_GAP = 12
IS_REPEAT = (pl.col("text_hash") == pl.col("text_hash").shift()) & (pl.col("position").diff() == 1)
_BASE = 0x9E3779B97F4A7C15


def windows(rows: pl.DataFrame, least_bits: float) -> pl.DataFrame:
    """For each row, a hash of the fewest neighbouring texts from it on that are worth these bits.

    The rows have `position`, `text_hash`, `extra_hash`, `bits` and `repeat_bits`. Two files that
    share a long run share such a window, and others hardly ever do.
    """
    positions, bits = (
        rows["position"].to_numpy(),
        np.cumulative_sum(_worth(rows), include_initial=True),
    )
    ends = np.searchsorted(bits, bits[:-1] + least_bits - 1e-6)
    starts = np.flatnonzero(ends <= len(rows))
    starts = starts[positions[ends[starts] - 1] - positions[starts] == ends[starts] - 1 - starts]
    # A polynomial hash, which wraps around at 64 bits.
    keys = rows["text_hash"].to_numpy()
    powers = np.cumprod(np.full(len(rows), _BASE, np.uint64))
    inverses = np.cumprod(np.full(len(rows), pow(_BASE, -1, 2**64), np.uint64))
    sums = np.cumulative_sum(keys * powers, include_initial=True)
    hashes = (sums[ends[starts]] - sums[starts]) * inverses[starts]
    return pl.DataFrame({"position": positions[starts], "window": hashes})


def _worth(rows: pl.DataFrame) -> NDArray[np.float64]:
    return (
        rows.select(pl.when(IS_REPEAT).then("repeat_bits").otherwise("bits")).to_series().to_numpy()
    )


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
    is_first = ((pl.col("new").diff() != 1) | (shift.diff() != 0)).fill_null(True)
    stretches = seeds.sort(shift, "new").group_by(is_first.cum_sum().alias("stretch"))
    firsts = stretches.agg(pl.col("old", "new").min(), length=pl.len()).drop("stretch")
    found = [_Piece(np.zeros(0, np.int64), np.zeros(0, np.int64))]
    for at_old, at_new, length in firsts.sort("length", "new", descending=True).iter_rows():
        # A longer run may have taken some of these rows.
        is_free = old.free[at_old : at_old + length] & new.free[at_new : at_new + length]
        if not is_free.any():
            continue
        at_old, at_new = at_old + int(is_free.argmax()), at_new + int(is_free.argmax())
        onward, onward_bits = _follow(old, new, at_old, at_new, 1)
        backward, backward_bits = _follow(old, new, at_old - 1, at_new - 1, -1)
        if onward_bits + backward_bits >= ENOUGH_BITS:
            for piece in onward + backward:
                old.free[piece.old] = new.free[piece.new] = False
                found.append(piece)
    olds, news = (np.concatenate(positions) for positions in zip(*found, strict=True))
    between = pair_up(
        _in_short_gaps(old, olds, "old"), _in_short_gaps(new, news, "new"), ["text", "extra"]
    )
    old.free[between["old"].to_numpy()] = new.free[between["new"].to_numpy()] = False
    return pl.concat([pl.DataFrame({"old": olds, "new": news}), between.select("old", "new")])


def pair_up(left: pl.DataFrame, right: pl.DataFrame, on: list[str]) -> pl.DataFrame:
    """Among rows with equal values, join the first to the first, the second to the second."""
    nth = pl.int_range(pl.len()).over(on).alias("nth")
    return left.with_columns(nth).join(right.with_columns(nth), on=[*on, "nth"]).drop("nth")


def _in_short_gaps(file: File, matched: NDArray[np.int64], name: str) -> pl.DataFrame:
    """The free rows with matched ones close by on both sides, as between two edits."""
    matched, free = np.sort(matched), np.flatnonzero(file.free)
    gaps = np.concatenate([[np.inf], np.diff(matched), [np.inf]])
    rows = free[gaps[np.searchsorted(matched, free)] <= _SHORT_GAP]
    return pl.DataFrame({name: rows, "text": file.text[rows], "extra": file.extra[rows]})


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
        if at_an_end or bits < best_bits + _LOOSE_END_CHARGE - _MOST_LOSS:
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
        equal = old.free[olds] & new.free[news] & (old.text[olds] == new.text[news])
        equal &= old.any_extra[olds] | (old.extra[olds] == new.extra[news])
        if ahead >= room or not equal.all():
            length = len(equal) if equal.all() else int(equal.argmin())
            return _Piece(olds[:length], news[:length])
        ahead *= 16
