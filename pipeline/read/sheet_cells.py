"""Looks into a workbook's XML for what its reader does not tell.

The reader sets memory aside for every place up to a sheet's last cell, and ends the process if
there is too little. It also takes an error for an empty cell, and knows no number formats.
"""

import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from typing import IO, Any, NamedTuple
from xml.etree import ElementTree

import polars as pl

from pipeline.read.sources import Source
from pipeline.read.table import BLOCK_BYTES
from warehouse.errors import UserError

MAX_PLACES = 50_000_000
# A cell that holds something. One that only has a format closes itself.
_CELL = r"(?s)<(?:\w+:)?c\s[^<>]*[^<>/]>.*?</(?:\w+:)?c>"
_PARTS = {
    "letters": r"""^[^>]*\sr=["']([A-Za-z]+)""",
    "row": r"""^[^>]*\sr=["'][A-Za-z]+(\d+)""",
    "style": r"""^[^>]*\ss=["'](\d+)""",
    "type": r"""^[^>]*\st=["'](\w+)""",
    "value": r"<(?:\w+:)?v>([^<]+)<",
}
_HAS_VALUE = pl.col("value").is_not_null() | pl.col("type").is_in(["str", "inlineStr"])
_BUILT_IN = {
    18: "h:mm AM/PM",
    19: "h:mm:ss AM/PM",
    20: "h:mm",
    21: "h:mm:ss",
    45: "mm:ss",
    46: "[h]:mm:ss",
}


class Cell(NamedTuple):
    # Both count from 1.
    row: int
    column: int
    shown: str
    fault: str | None = None


@dataclass
class Sheet:
    # The first column that the reader gives.
    first_column: int = 1
    # Those that the reader gets wrong.
    cells: list[Cell] = field(default_factory=list)


def inspect_sheets(source: Source, wanted: str | None) -> dict[str, Sheet]:
    sheets = {}
    # The reader says what is wrong with any other file.
    damaged = (zipfile.BadZipFile, zlib.error, KeyError, ElementTree.ParseError)
    with suppress(*damaged), zipfile.ZipFile(source.file) as book:
        formats = _formats(book)
        for name, member in _members(book):
            if wanted in {None, name}:
                with book.open(member) as content:
                    sheets[name] = _inspect(content, formats, f"In {source.name}, the sheet {name}")
    return sheets


def _members(book: zipfile.ZipFile) -> Iterator[tuple[str, str]]:
    """Each sheet's name, and that of its part in the archive."""
    links = ElementTree.fromstring(book.read("xl/_rels/workbook.xml.rels"))
    targets = {link.attrib["Id"]: link.attrib["Target"] for link in links}
    for sheet in ElementTree.fromstring(book.read("xl/workbook.xml")).iterfind("{*}sheets/*"):
        for target in (targets[value] for key, value in sheet.items() if key.endswith("}id")):
            yield sheet.attrib["name"], target[1:] if target.startswith("/") else f"xl/{target}"


def _formats(book: zipfile.ZipFile) -> dict[str, str]:
    """By style, the formats of times of day and of numbers with leading zeros."""
    if "xl/styles.xml" not in book.namelist():
        return {}
    styles = ElementTree.fromstring(book.read("xl/styles.xml"))
    codes = {str(number): code for number, code in _BUILT_IN.items()}
    codes |= {f.attrib["numFmtId"]: f.attrib["formatCode"] for f in styles.iterfind("{*}numFmts/*")}
    formats = {}
    for number, style in enumerate(styles.iterfind("{*}cellXfs/*")):
        code = re.sub(r"\[\$.*?\]|\\|;@", "", codes.get(style.get("numFmtId", ""), ""))
        if re.fullmatch(r"00+|mm:ss|\[?hh?\]?:mm(:ss)?( AM/PM)?", code):
            formats[str(number)] = code
    return formats


def _inspect(content: IO[bytes], formats: dict[str, str], name: str) -> Sheet:
    odd, columns, rows, valued = [], {1}, 0, set()
    for cells in _blocks(content):
        numbers = {letters: _column_number(letters) for letters in cells["letters"].unique()}
        columns.update(numbers.values())
        rows = max(rows, cells["row"].to_numpy().max(initial=0))
        if max(columns) * int(rows) > MAX_PLACES:
            raise UserError(
                f"{name} spans {rows:,} rows and {max(columns):,} columns, which is more than "
                f"{MAX_PLACES:,} cells.\n"
                "Delete any stray cell far from the table, or save it as CSV."
            )
        valued |= {numbers[letters] for letters in cells.filter(_HAS_VALUE)["letters"].unique()}
        for cell in cells.filter(_is_odd(formats)).to_dicts():
            odd.append(Cell(cell["row"], numbers[cell["letters"]], *_mended(cell, formats)))
    return Sheet(min(valued, default=1), odd)


def _is_odd(formats: dict[str, str]) -> pl.Expr:
    size = pl.col("value").cast(pl.Float64, strict=False).abs()
    is_number = (pl.col("type") == "n") & size.is_finite()
    is_extreme = size.is_between(0, 1e-3, "none") | (size >= 1e15)
    is_broken = (pl.col("type") == "e") | (pl.col("is_formula") & ~_HAS_VALUE)
    return is_broken | (is_number & (is_extreme | pl.col("style").is_in(list(formats))))


def _mended(cell: dict[str, Any], formats: dict[str, str]) -> tuple[str, str | None]:
    """What it shows, and its fault."""
    if cell["value"] is None:
        return "=", "has a formula with no saved value"
    if cell["type"] == "e":
        return cell["value"], f"has the error {cell['value']}"
    return _shown(float(cell["value"]), formats.get(cell["style"], "")), None


def _blocks(content: IO[bytes]) -> Iterator[pl.DataFrame]:
    rest = b""
    while block := content.read(BLOCK_BYTES):
        whole, end, rest = (rest + block).rpartition(b"c>")
        xml = pl.Series("xml", [(whole + end).decode(errors="replace")])
        cell = pl.col("xml")
        cells = (
            xml.str.extract_all(_CELL)
            .explode()
            .to_frame()
            .select(
                **{part: cell.str.extract(pattern) for part, pattern in _PARTS.items()},
                is_formula=cell.str.contains(r"<(?:\w+:)?f[\s/>]"),
            )
        )
        yield cells.drop_nulls("row").with_columns(
            pl.col("row").cast(pl.Int64), pl.col("type").fill_null("n")
        )


def _shown(number: float, code: str) -> str:
    if ":" in code:
        minutes, seconds = divmod(round(number * 86400), 60)
        hours, minutes = divmod(minutes, 60)
        if "h" not in code:
            return f"{minutes:02}:{seconds:02}"
        noon = (" AM" if hours % 24 < 12 else " PM") if "AM" in code else ""
        if "[" not in code:
            hours = (hours - 1) % 12 + 1 if noon else hours % 24
        clock = f"{hours:0{code.count('h')}}:{minutes:02}"
        return clock + (f":{seconds:02}" if "ss" in code else "") + noon
    if code:
        return f"{round(number):0{len(code)}}"
    if 0 < abs(number) < 1e-9:
        return f"{number:.6G}"
    # Excel keeps 15 digits, but another program may have written a 16th that is exact.
    return f"{Decimal(f'{number:.{16 if 1e15 <= abs(number) < 2**53 else 15}g}'):f}"


def _column_number(letters: str) -> int:
    return sum(26**place * (ord(letter) - 64) for place, letter in enumerate(letters.upper()[::-1]))
