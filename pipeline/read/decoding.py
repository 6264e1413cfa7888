"""Bytes to lines of text."""

import codecs
import re
from collections.abc import Iterable, Iterator
from itertools import dropwhile
from typing import TextIO

import chardet
import polars as pl

from pipeline.read.options import ReadOptions
from pipeline.read.sources import Source
from pipeline.read.table import BLOCK_BYTES, MAX_LINE_BYTES, Batch, lines_from
from warehouse.errors import UserError
from warehouse.wording import option

_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("gb18030", "big5hkscs", "cp949", "cp932", "euc_jis_2004", "cp1252"),
)
_SAMPLE_BYTES = 200_000

# A byte that does not decode becomes this mark and its number, so that its row can be rejected.
UNDECODED = "\ufdd0\ufdef"
MARK_ERRORS = "labelmill-mark"
NOT_DECODED = "has bytes that are not valid in this encoding"


def _mark(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    bad = error.object[error.start : error.end]
    return "".join(f"{UNDECODED}{byte:02x}" for byte in bad), error.end


codecs.register_error(MARK_ERRORS, _mark)


def find_encoding(name: str, pieces: Iterable[bytes], options: ReadOptions) -> str:
    """Ask chardet about the content from its first piece that is more than plain ASCII."""
    if options.encoding:
        try:
            "".encode(options.encoding)
        except LookupError:
            raise UserError(f'There is no encoding called "{options.encoding}".') from None
        return options.encoding
    sample = bytearray()
    for piece in dropwhile(_is_plain, pieces):
        sample += piece
        if len(sample) >= _SAMPLE_BYTES:
            break
    # What fits no encoding is mostly UTF-8 with a character cut short, which costs just its row.
    found = chardet.detect(
        sample, include_encodings=_ENCODINGS, no_match_encoding="utf-8", compat_names=False
    )["encoding"]
    if found is None:
        raise UserError(
            f"{name} is binary, not text in an encoding that labelmill knows.\n"
            f"If it is text, name its encoding with {option('encoding')}."
        )
    return found


def file_encoding(source: Source, options: ReadOptions) -> str:
    _refuse_endless_lines(source)
    with source.file.open("rb") as file:
        # Whole blocks pass quickly. The lines of the first that is not plain are looked at singly.
        blocks = dropwhile(
            _is_plain, iter(lambda: file.read(1 << 20) + file.readline(1 << 20), b"")
        )
        lines = (line for block in blocks for line in block.splitlines(keepends=True))
        return find_encoding(source.name, lines, options)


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


def _is_plain(content: bytes) -> bool:
    return content.isascii() and b"\0" not in content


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


def line_batches(source: Source, encoding: str) -> Iterator[Batch]:
    """The lines that are not blank, without their ends, in a column called `raw`."""
    with open_text(source, encoding) as file:
        number = 1
        while lines := file.readlines(BLOCK_BYTES):
            raw = pl.Series("raw", lines).str.strip_chars_end("\r\n")
            batch = Batch(raw.to_frame(), lines_from(number, len(raw)))
            batch = batch.filter(raw.str.contains(r"[^\s\x1a]"))
            filled = batch.rows["raw"]
            yield batch.reject(filled.str.contains(UNDECODED, literal=True), NOT_DECODED, filled)
            number += len(raw)
