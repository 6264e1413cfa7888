"""Measures a workbook's sheets before they are read.

The reader sets memory aside for every place up to a sheet's last cell, filled or not, and ends the
process if there is too little.
"""

import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import IO
from xml.etree import ElementTree

from pipeline.read.sources import Source
from pipeline.read.table import BLOCK_BYTES
from warehouse.errors import UserError

MAX_PLACES = 50_000_000
# A cell that holds something. One that only has a format closes itself.
_CELL = re.compile(rb'<(?:\w+:)?c\s(?:[^<>]*\s)?r=["\']([A-Za-z]+)(\d+)[^<>]*(?<!/)>')


def refuse_vast_sheets(source: Source, wanted: str | None) -> None:
    # The reader says what is wrong with any other file.
    damaged = (zipfile.BadZipFile, zlib.error, KeyError, ElementTree.ParseError)
    with suppress(*damaged), zipfile.ZipFile(source.file) as book:
        for name, member in _sheets(book):
            if wanted in {None, name}:
                with book.open(member) as cells:
                    columns, rows = _extent(cells)
                if columns * rows > MAX_PLACES:
                    raise UserError(
                        f"In {source.name}, the sheet {name} spans {rows:,} rows and {columns:,} "
                        f"columns, which is more than {MAX_PLACES:,} cells.\n"
                        "Delete any stray cell far from the table, or save it as CSV."
                    )


def _sheets(book: zipfile.ZipFile) -> Iterator[tuple[str, str]]:
    """Each sheet's name, and that of its part in the archive."""
    links = ElementTree.fromstring(book.read("xl/_rels/workbook.xml.rels"))
    targets = {link.attrib["Id"]: link.attrib["Target"] for link in links}
    for sheet in ElementTree.fromstring(book.read("xl/workbook.xml")).iterfind("{*}sheets/*"):
        for target in (targets[value] for key, value in sheet.items() if key.endswith("}id")):
            yield sheet.attrib["name"], target[1:] if target.startswith("/") else f"xl/{target}"


def _extent(sheet: IO[bytes]) -> tuple[int, int]:
    columns, rows, overlap = {b"A"}, 0, b""
    while block := sheet.read(BLOCK_BYTES):
        if cells := _CELL.findall(overlap + block):
            letters, numbers = zip(*cells, strict=True)
            columns.update(letters)
            rows = max(rows, *map(int, set(numbers)))
        overlap = block[-200:]
    return max(map(_column_number, columns)), rows


def _column_number(letters: bytes) -> int:
    return sum(26**place * (letter - 64) for place, letter in enumerate(letters.upper()[::-1]))
