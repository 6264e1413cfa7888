"""Finds the header among a table's first rows, for delimited files and workbooks alike."""

import re
from collections import Counter
from dataclasses import dataclass

import polars as pl

from pipeline.read.names import KNOWN_NAMES, plain_name
from pipeline.read.options import ReadOptions
from pipeline.read.table import Batch

MAX_TITLE_ROWS = 20
Rows = list[list[str]]

_NAME_LIKE = re.compile(r"(?=.*[^\W\d])[\w.#/()\[\]:-]{1,40}( [\w.#/()\[\]-]{1,20}){0,2}")
# With no other column to go by: an identifier, or a short phrase that ends in a word for text.
_LONE_NAME = re.compile(
    r"[a-z]+([_.][a-z0-9]+)+|(\w+ )?\w{0,12}(feedback|text|comments?|内容|文本|留言|내용)",
    re.IGNORECASE,
)
# Surveys put a row or two of notes on the columns there.
_UNDER_A_HEADER = re.compile(r'\{"ImportId"|Open-Ended Response$|Response ID$')
_DATE = re.compile(r"\d{1,4}[-/.] ?\d{1,2}[-/.] ?\d")
_NUMBER = re.compile(r"[-+]?[\d.,:/ -]+")


@dataclass(frozen=True)
class Header:
    # The first row of data. Before it come title rows and the header itself.
    start: int
    cells: list[str] | None


def find_header(rows: Rows, options: ReadOptions) -> Header:
    if options.header is False:
        return Header(0, None)
    for end in (3, 2) if rows and _filled(rows[0]) > 1 else ():
        if any(_UNDER_A_HEADER.match(cell) for row in rows[end - 1 : end] for cell in row):
            return Header(end, rows[0])
    if (index := named_header(rows, options)) is not None:
        return Header(index + 1, rows[index])
    filled = [i for i, row in enumerate(rows[:MAX_TITLE_ROWS]) if _filled(row)]
    if not filled:
        return Header(0, None)
    first = next((i for i in filled if _filled(rows[i]) > 1), filled[0])
    if options.header or _looks_like_names(rows[first], rows[first + 1 :]):
        return Header(first + 1, rows[first])
    # With no header to go by, a title is one cell that an empty row sets apart.
    titled = filled.index(first) == 1 and filled[0] < first - 1
    return Header(first if titled else 0, None)


def named_header(rows: Rows, options: ReadOptions) -> int | None:
    """The row with the most names that are usual, or that the user or the task expects."""
    wanted = KNOWN_NAMES | {plain_name(n) for n in options.named_columns if not n.isdigit()}
    widest_above, best, most = 0, None, 0
    for index, row in enumerate(rows[:MAX_TITLE_ROWS]):
        hits = [column for column, cell in enumerate(row) if plain_name(cell) in wanted]
        if len(hits) > most and _could_be_header(row, hits, rows[index + 1 :], widest_above):
            best, most = index, len(hits)
        widest_above = max(widest_above, _filled(row))
    return best


def _could_be_header(row: list[str], hits: list[int], rest: Rows, widest_above: int) -> bool:
    """A usual name may also be a label or a title. A label recurs, and a title is narrow."""
    below = [other for other in rest if _filled(other)]
    if 5 * below.count(row) < len(below):  # Files that were joined repeat their header.
        below = [other for other in below if other != row]
    if _filled(row) == 1 and 2 * sum(_filled(other) > 1 for other in below) > len(below):
        return False
    recurs = any(other[c : c + 1] == [row[c]] for c in hits for other in below)
    short = all(len(cell) <= 60 for cell in row)
    return len(hits) > 1 or (short and not recurs and _filled(row) > widest_above)


def column_names(cells: list[str] | None, width: int) -> list[str]:
    """A distinct name for every column. One that has none is called after its number."""
    names: list[str] = []
    for number in range(1, width + 1):
        cell = cells[number - 1].strip() if cells and number <= len(cells) else ""
        # polars would take these two for patterns that select columns.
        name = re.sub(r"^(\*$|\^.*\$$)", r"_\1", cell) or f"column_{number}"
        while name in names:
            name = f"{name}_{number}"
        names.append(name)
    return names


def drop_filler(batch: Batch, cells: list[str] | None) -> Batch:
    """Drop empty rows, the header where joined files repeat it, and empty nameless columns."""
    rows = batch.rows
    if rows.width > 1:
        columns = [pl.nth(index) for index in range(rows.width)]
        keep = pl.any_horizontal(column.str.contains(r"\S") for column in columns)
        if cells:
            same = [column == cell for column, cell in zip(columns, cells, strict=False)]
            same[0] = columns[0].str.strip_prefix("\ufeff") == cells[0]
            keep &= ~pl.all_horizontal(same)
        batch = batch.filter(rows.select(keep).to_series())
    nameless = [name for name in rows.columns if re.fullmatch(r"column_\d+", name)]
    empty = [name for name in nameless if (rows[name] == "").all()]
    if rows.is_empty() or len(empty) == rows.width:
        return batch
    return Batch(batch.rows.drop(empty), batch.places, batch.rejects, batch.blank)


def _filled(row: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _looks_like_names(row: list[str], below: Rows) -> bool:
    """Whether a row with no usual name in it is still unlike the rows below."""
    cells = {column: cell.strip() for column, cell in enumerate(row) if cell.strip()}
    values = {
        c: [other[c].strip() for other in below if other[c:] and other[c].strip()] for c in cells
    }
    if len(row) > 1 and row == [str(number) for number in range(len(row))]:
        return True  # As pandas writes a table that has no names.
    if not below or any(cell in values[c] or _NUMBER.fullmatch(cell) for c, cell in cells.items()):
        return False
    dated = [c for c, seen in values.items() if len(seen) > 2 and all(map(_DATE.match, seen))]
    if len(cells) > 1 and any(not re.search(r"\d", cells[c]) for c in dated):
        return True
    if len(cells) == 1:
        return bool(_LONE_NAME.fullmatch("".join(cells.values())))
    if max(map(len, cells.values())) <= 60 and any(map(_looks_categorical, values.values())):
        return True
    if not all(_NAME_LIKE.fullmatch(cell) for cell in cells.values()):
        return False
    return any(
        all(map(_NUMBER.fullmatch, seen)) or 2 * len(cells[c]) * len(seen) <= sum(map(len, seen))
        for c, seen in values.items()
        if seen
    )


def _looks_categorical(values: list[str]) -> bool:
    """Whether nearly every value recurs, as labels do. A first row that does not is then a name."""
    counts = Counter(values)
    return (
        len(values) >= 4
        and list(counts.values()).count(1) <= 0.03 * len(values)
        and len(counts) > 1
    )
