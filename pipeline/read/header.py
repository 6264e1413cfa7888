"""Finds the header among a table's first rows, for delimited files and workbooks alike."""

import re
from dataclasses import dataclass

import polars as pl

from pipeline.read.names import KNOWN_NAMES, plain_name
from pipeline.read.options import ReadOptions
from pipeline.read.table import Batch

MAX_TITLE_ROWS = 20
Rows = list[list[str]]

_NAME_LIKE = re.compile(r"(?=.*[^\W\d])[\w.#/()\[\]:-]{1,40}( [\w.#/()\[\]-]{1,20}){0,2}")
_NUMBER = re.compile(r"[-+]?[\d.,:/ -]+")


@dataclass(frozen=True)
class Header:
    # The first row of data. Before it come title rows and the header itself.
    start: int
    cells: list[str] | None


def find_header(rows: Rows, options: ReadOptions) -> Header:
    if options.header is False:
        return Header(0, None)
    index = named_header(rows, options)
    if index is None:
        full = (i for i, row in enumerate(rows[:MAX_TITLE_ROWS]) if _filled(row) > 1)
        index = next(full, None)
        if index is None:
            index = next((i for i, row in enumerate(rows) if _filled(row)), None)
        if index is None or not (
            options.header or _looks_like_names(rows[index], rows[index + 1 :])
        ):
            # With no header to go by, only an empty row shows that what stands above is a title.
            titled = index and index > 1 and not _filled(rows[index - 1])
            return Header(index if index and titled else 0, None)
    return Header(index + 1, rows[index])


def named_header(rows: Rows, options: ReadOptions) -> int | None:
    """The first row that holds a usual column name, or one that the user gave."""
    wanted = KNOWN_NAMES | {plain_name(n) for n in options.named_columns if not n.isdigit()}
    widest_above = 0
    for index, row in enumerate(rows[:MAX_TITLE_ROWS]):
        hits = [column for column, cell in enumerate(row) if plain_name(cell) in wanted]
        below = [other for other in rows[index + 1 :] if _filled(other)]
        if 5 * below.count(row) < len(below):  # Files that were joined repeat their header.
            below = [other for other in below if other != row]
        # "review" may also be a label, and "Comments" a title. A label recurs; a title is narrow.
        recurs = any(other[c : c + 1] == [row[c]] for c in hits for other in below)
        narrow = 2 * sum(_filled(other) > _filled(row) == 1 for other in below) > len(below)
        short = all(len(cell) <= 60 for cell in row)
        plausible = short and not recurs and _filled(row) > widest_above
        if hits and not narrow and (len(hits) > 1 or plausible):
            return index
        widest_above = max(widest_above, _filled(row))
    return None


def column_names(cells: list[str] | None, width: int) -> list[str]:
    """A distinct name for every column. One that has none is called after its number."""
    names: list[str] = []
    for number in range(1, width + 1):
        cell = cells[number - 1].strip() if cells and number <= len(cells) else ""
        name = cell or f"column_{number}"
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
    """Short words that the rows below never repeat, where a text would be longer."""
    cells = {column: cell.strip() for column, cell in enumerate(row) if cell.strip()}
    values = {c: [other[c].strip() for other in below if len(other) > c] for c in cells}
    if not below or any(cell in values[c] or _NUMBER.fullmatch(cell) for c, cell in cells.items()):
        return False
    if not all(_NAME_LIKE.fullmatch(cell) for cell in cells.values()):
        return False
    if len(cells) == 1:  # With nothing else to go by, only an identifier counts: "feedback_text".
        return bool(re.fullmatch(r"[A-Za-z]+([_.][A-Za-z0-9]+)+", "".join(cells.values())))
    for column, cell in cells.items():
        seen = [value for value in values[column] if value]
        numbers = bool(seen) and all(map(_NUMBER.fullmatch, seen))
        if numbers or 2 * len(cell) * len(seen) <= sum(map(len, seen)) > 0:
            return True
    return False
