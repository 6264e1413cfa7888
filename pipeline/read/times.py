"""Reads a column of dates or times, as databases and spreadsheets write them."""

import polars as pl

from pipeline.read.fields import as_text
from warehouse.errors import UserError
from warehouse.statements import statement
from warehouse.wording import option
from warehouse.workbench import compute

# Rewritten in this order, so that dashes stand within a date, and AM or PM after its time.
_SPELLINGS = {
    r"^(\d{4})\s*[年년./]\s*(\d\d?)\s*[月월./]\s*(\d\d?)[日일.]?\s*": "$1-$2-$3 ",
    r"^(\d\d?)[./](\d\d?)[./](\d{2,4}),?": "$1-$2-$3",
    r"(?:上午|오전|午前)\s*([\d:]+)": "$1 AM",
    r"(?:下午|오후|午後)\s*([\d:]+)": "$1 PM",
    r"^(\d{4}-\S+) T": "${1}T",
    r" (?:GMT|UTC)$": " +0000",
}
_YEAR_LAST = r"^(\d\d?)-(\d\d?)-\d"
_DATES = ("%Y-%m-%d", "%Y%m%d", "%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y", "%a, %d %b %Y")
_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p", " %H:%M:%S %z")


def parse_times(values: pl.Series, day_first: bool | None) -> pl.Series:
    """Null where a value is no time. Unless `day_first` is known, so is one such as 01/02/2027."""
    dates = list(_DATES)
    if day_first is not None:  # These go first, lest the 01 of 01-02-27 pass for a year.
        order = "%d-%m" if day_first else "%m-%d"
        dates = [f"{order}-%y", f"{order}-%Y", *dates]
    formats = [date + clock for date in dates for clock in _CLOCKS]
    written = _respelt(values)
    if day_first is None:
        written = written.set(written.str.contains(_YEAR_LAST).fill_null(False), None)
    times = compute(statement("load/times"), spellings=written.to_frame("written"), formats=formats)
    return times.to_series()


def find_day_order(name: str, values: pl.Series, known: bool | None) -> bool | None:
    """Whether the day comes before the month: as a number above 12 shows, or else as is known."""
    numbers = _respelt(values).str.extract_groups(_YEAR_LAST).struct.unnest().cast(pl.Int32)
    first, second = numbers.max().row(0)
    if first is not None and (first > 12) != (second > 12):
        return bool(first > 12)
    if first is not None and known is None:
        raise UserError(
            f'In {name}, "{values.name}" has dates such as {as_text(values).drop_nulls()[0]}, '
            "where either number could be the month.\n"
            f"Give {option('day_first', True)} or {option('day_first', False)}; the task remembers."
        )
    return known


def _respelt(values: pl.Series) -> pl.Series:
    written = as_text(values).str.strip_chars()
    for pattern, replacement in _SPELLINGS.items():
        written = written.str.replace(pattern, replacement)
    return written.str.strip_chars()
