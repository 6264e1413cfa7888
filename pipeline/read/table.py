"""What every format's reader returns."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import polars as pl

MAX_TEXT_BYTES = 10 * 1024 * 1024
MAX_LINE_BYTES = 128 * 1024 * 1024
BLOCK_BYTES = 8 * 1024 * 1024

# How a file was understood, for the user and the audit trail: its format, encoding and so on.
Reading = dict[str, str | int | bool]


@dataclass(frozen=True)
class Batch:
    """Some of a file's rows. `places` has a row for each: its `line`, and in a folder its `member`.

    `rejects` has the same columns as `places`, and also `reason` and `raw`.
    """

    rows: pl.DataFrame
    places: pl.DataFrame
    rejects: pl.DataFrame = field(default_factory=pl.DataFrame)
    blank: int = 0

    def filter(self, keep: pl.Series) -> "Batch":
        """Drop rows that hold no data, and count them."""
        blank = self.blank + int((~keep).sum())
        return Batch(self.rows.filter(keep), self.places.filter(keep), self.rejects, blank)

    def reject(self, bad: pl.Series, reason: str, raw: pl.Series | None = None) -> "Batch":
        """Move rows to the rejects."""
        if not bad.any():
            return self
        rows = self.rows.filter(bad).select(~pl.selectors.binary())
        shown = rows.to_struct().struct.json_encode() if raw is None else raw.filter(bad)
        rejects = self.places.filter(bad).with_columns(reason=pl.lit(reason), raw=shown)
        rejects = pl.concat([self.rejects, rejects], how="diagonal_relaxed")
        return Batch(self.rows.filter(~bad), self.places.filter(~bad), rejects, self.blank)


@dataclass(frozen=True)
class Table:
    """A file that is ready to be read. It yields at least one batch, which may have no rows."""

    batches: Iterator[Batch]
    reading: Reading = field(default_factory=dict)
    # False where the columns have no names of the user's own.
    named: bool = True
    notes: list[str] = field(default_factory=list)
    # By column, the lines whose cell has no value that can be used, and why.
    broken: dict[str, dict[int, str]] = field(default_factory=dict)

    def without_broken_cells(self, batch: Batch, used: Iterable[str | None]) -> Batch:
        for name in filter(None, used):
            reasons = self.broken.get(name, {})
            for reason in sorted(set(reasons.values())):
                lines = [line for line, own in reasons.items() if own == reason]
                batch = batch.reject(batch.places["line"].is_in(lines), f'{reason} in "{name}"')
        return batch


def describe(reading: Reading) -> str:
    phrases = {
        "format": "{}",
        "encoding": "encoding {}",
        "sheet": "sheet {!r}",
        "separator": "one column" if reading.get("separator") == "none" else "separator {!r}",
        "quotes": "" if reading.get("quotes") else "no quoting",
        "header": "a header" if reading.get("header") else "no header",
        "first_line": "data from line {}",
    }
    return ", ".join(phrases[key].format(value) for key, value in reading.items() if phrases[key])


def lines_from(first: int, count: int) -> pl.DataFrame:
    return pl.int_range(first, first + count, eager=True).to_frame("line")


def rejected_lines(rejects: list[tuple[int, str, str]]) -> pl.DataFrame:
    schema = {"line": pl.Int64, "reason": pl.String, "raw": pl.String}
    return pl.DataFrame(rejects, schema, orient="row")
