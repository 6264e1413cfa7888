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
_ROWS_AT_ONCE, _END_ROWS = 500_000, 100
_BASE = 0x9E3779B97F4A7C15


def windows(rows: pl.DataFrame, least_bits: float, one_in: int) -> pl.DataFrame:
    """For a row, a hash of the fewest neighbouring texts from it on that are worth these bits.

    Two files that share a long run share such a window, and others hardly ever do. Of big files
    only some windows are kept: the same ones in both, by their hashes, and those at the ends.
    """
    found = [pl.DataFrame(schema={"position": pl.Int64, "window": pl.UInt64})]
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        part = _every_window(rows.slice(start, _ROWS_AT_ONCE), least_bits)
        is_at_an_end = ~pl.col("position").is_between(
            rows["position"][0] + _END_ROWS, rows["position"][-1] - _END_ROWS
        )
        found.append(part.filter((pl.col("window") // 2**32 % one_in == 0) | is_at_an_end))
    return pl.concat(found)


def _every_window(rows: pl.DataFrame, least_bits: float) -> pl.DataFrame:
    positions = rows["position"].to_numpy()
    bits = np.cumulative_sum(rows["bits"].to_numpy(), dtype=float, include_initial=True)
    ends = np.searchsorted(bits, bits[:-1] + least_bits - 1e-6)
    starts = np.flatnonzero(ends <= len(rows))
    starts = starts[positions[ends[starts] - 1] - positions[starts] == ends[starts] - 1 - starts]
    # A polynomial hash, which wraps around at 64 bits.
    powers = np.cumprod(np.full(len(rows), _BASE, np.uint64))
    inverses = np.cumprod(np.full(len(rows), pow(_BASE, -1, 2**64), np.uint64))
    sums = np.cumulative_sum(rows["text_hash"].to_numpy() * powers, include_initial=True)
    hashes = (sums[ends[starts]] - sums[starts]) * inverses[starts]
    return pl.DataFrame({"position": positions[starts], "window": hashes})


@dataclass
class File:
    """A value for each position. Only rows that are `free` can still be matched."""

    text: NDArray[np.uint64]
    extra: NDArray[np.uint64]
    # Format 1 kept no hash of a forgotten row's other columns, so any will do.
    any_extra: NDArray[np.bool_]
    bits: NDArray[np.float32]
    free: NDArray[np.bool_]

    @classmethod
    def of(cls, rows: pl.DataFrame, length: int) -> "File":
        """From those of a file's rows that the other file may have too, in their order."""

        def spread(values: NDArray[Any]) -> NDArray[Any]:
            if len(values) == length and values.dtype != bool:
                return values
            everywhere = np.zeros(length, values.dtype)
            everywhere[rows["position"].to_numpy()] = values
            return everywhere

        return cls(
            spread(rows["text_hash"].to_numpy()),
            spread(rows["extra_hash"].fill_null(0).to_numpy()),
            spread(rows["extra_hash"].is_null().to_numpy()),
            spread(rows["bits"].to_numpy()),
            spread(np.ones(len(rows), bool)),
        )


class _Piece(NamedTuple):
    """Positions of equal rows in the earlier and in the incoming file."""

    old: NDArray[np.int32]
    new: NDArray[np.int32]


def long_runs(old: File, new: File, seeds: pl.DataFrame) -> pl.DataFrame:
    """Pairs of positions, `old` and `new`, of the rows in long runs. Those rows cease to be free.

    The seeds are such pairs too: where the two files have equal windows.
    """
    shift = pl.col("new") - pl.col("old")
    is_first = ((pl.col("new").diff() != 1) | (shift.diff() != 0)).fill_null(True)
    stretches = seeds.sort(shift, "new").group_by(is_first.cum_sum().alias("stretch"))
    firsts = stretches.agg(pl.col("old", "new").min(), length=pl.len()).drop("stretch")
    found = [_Piece(np.zeros(0, np.int32), np.zeros(0, np.int32))]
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


def _in_short_gaps(file: File, matched: NDArray[np.int32], name: str) -> pl.DataFrame:
    """The free rows with matched ones close by on both sides, as between two edits."""
    matched, free = np.sort(matched), np.flatnonzero(file.free)
    after = np.searchsorted(matched, free)
    inside = (after > 0) & (after < len(matched))
    free, after = free[inside], after[inside]
    rows = free[matched[after] - matched[after - 1] <= _SHORT_GAP].astype(np.int32)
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
        bits += float(new.bits[piece.new].sum(dtype=float))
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
        return _Piece(np.zeros(0, np.int32), np.zeros(0, np.int32))
    length, ahead = 0, 64
    while length < room:
        steps = step * np.arange(length, min(length + ahead, room))
        olds, news = at_old + steps, at_new + steps
        equal = old.free[olds] & new.free[news] & (old.text[olds] == new.text[news])
        equal &= old.any_extra[olds] | (old.extra[olds] == new.extra[news])
        if not equal.all():
            length += int(equal.argmin())
            break
        length, ahead = length + len(equal), min(16 * ahead, _ROWS_AT_ONCE)
    taken = step * np.arange(length, dtype=np.int32)
    return _Piece(at_old + taken, at_new + taken)
