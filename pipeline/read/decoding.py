"""Bytes to lines of text."""

import codecs
import re
from collections.abc import Iterator
from typing import TextIO

import polars as pl

from pipeline.read.encoding import find_encoding, refuse_mixed, telling_lines
from pipeline.read.options import ReadOptions
from pipeline.read.sources import Source
from pipeline.read.table import BLOCK_BYTES, MAX_LINE_BYTES, Batch, lines_from
from warehouse.errors import UserError

# A byte that does not decode becomes this mark and its number, so that its row can be rejected.
UNDECODED = "\ufdd0\ufdef"
MARK_ERRORS = "labelmill-mark"
NOT_DECODED = "has bytes that are not valid in this encoding"


def _mark(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    if error.encoding in {"gbk", "gb18030"} and error.object[error.start] == 0x80:
        return "€", error.start + 1  # As Windows writes it.
    bad = error.object[error.start : error.end]
    return "".join(f"{UNDECODED}{byte:02x}" for byte in bad), error.end


codecs.register_error(MARK_ERRORS, _mark)


def file_encoding(source: Source, options: ReadOptions) -> str:
    def lines() -> Iterator[bytes]:
        with source.file.open("rb") as file:
            yield from telling_lines(iter(lambda: file.read(1 << 20) + file.readline(1 << 20), b""))

    _refuse_endless_lines(source)
    encoding = find_encoding(source.name, lines(), options)
    if not (options.encoding or encoding.startswith("utf")):
        refuse_mixed(source.name, lines(), encoding)
    return encoding


def _refuse_endless_lines(source: Source) -> None:
    """A line past the limit covers a whole stretch of half that size, so few places need a look."""
    # A JSON array may be one line. There it is a string that must end.
    is_array = source.suffix == ".json" or re.match(rb"\W*\[\s*[{\"]", source.head(100))
    end = re.compile(b'"' if is_array else b"[\r\n]").search
    megabytes = MAX_LINE_BYTES // 2 >> 20
    with source.file.open("rb") as file:
        for stretch in range(source.file.stat().st_size // (megabytes << 20)):
            file.seek(stretch * megabytes << 20)
            if not any(end(file.read(1 << 20)) for _ in range(megabytes)):
                raise UserError(
                    f"{source.name} has a line of more than {megabytes} MB, and a text may have "
                    "10 MB.\nCheck that it is the right file, and that its line breaks are intact."
                )


def open_text(source: Source, encoding: str) -> TextIO:
    """Lines end at LF, CRLF or CR and nowhere else, and keep their ends."""
    file = source.file.open(encoding=encoding, errors=MARK_ERRORS, newline="")
    try:
        if file.read(1) != "\ufeff":
            file.seek(0)
    except UnicodeError as error:
        file.close()
        raise UserError(f"{source.name} cannot be read as {encoding}: {error}") from None
    return file


def first_lines(source: Source, encoding: str) -> list[str]:
    with open_text(source, encoding) as file:
        lines = file.readlines(200_000)
        return lines + file.readlines(BLOCK_BYTES) if len(lines) < 50 else lines


def text_blocks(file: TextIO) -> Iterator[str]:
    """Whole lines, many at a time."""
    return iter(lambda: file.read(BLOCK_BYTES // 2) + file.readline(), "")


def lines_of(block: str) -> pl.Series:
    """As `readlines` gives them, in a fraction of the time."""
    whole = pl.Series("raw", [block])
    if "\r" in block and block.count("\r") > block.count("\r\n"):
        lines = whole.str.extract_all("[^\r\n]*(?:\r\n?|\n|$)")
    else:
        lines = whole.str.split("\n", inclusive=True)
    return lines.explode().replace("", None).drop_nulls()


def line_batches(source: Source, encoding: str) -> Iterator[Batch]:
    """The lines that are not blank, without their ends, in a column called `raw`."""
    with open_text(source, encoding) as file:
        number = 1
        for block in text_blocks(file):
            raw = lines_of(block).str.strip_chars_end("\r\n")
            batch = Batch(raw.to_frame(), lines_from(number, len(raw)))
            batch = batch.filter(raw.str.contains(r"[^\s\x1a]"))
            filled = batch.rows["raw"]
            yield batch.reject(filled.str.contains(UNDECODED, literal=True), NOT_DECODED, filled)
            number += len(raw)
