"""A folder a class, a file a text."""

import unicodedata
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from pipeline.batches import slices
from pipeline.read.decoding import MARK_ERRORS
from pipeline.read.encoding import find_encoding, is_utf8
from pipeline.read.listing import members
from pipeline.read.options import ReadOptions
from pipeline.read.sources import Source, printable
from pipeline.read.table import BLOCK_BYTES, MAX_TEXT_BYTES, Batch, Table


def read(source: Source, options: ReadOptions) -> Table:
    """The encoding is found once, for the folder: one short file is too little to tell it from."""
    files = members(source.file)
    spread = sorted(enumerate(files), key=lambda pair: pair[0] % max(len(files) // 200, 1))
    samples = (_content(file, 4000).rpartition(b"\n")[0] or _content(file) for _, file in spread)
    encoding = find_encoding(source.name, (sample + b"\n" for sample in samples), options)
    return Table(_batches(source, files, encoding), {"encoding": encoding}, named=False)


def _batches(source: Source, files: list[Path], encoding: str) -> Iterator[Batch]:
    for part in slices(pl.Series([file.stat().st_size for file in files]), BLOCK_BYTES):
        names = [file.relative_to(source.file) for file in files[part]]
        texts = [_decoded(_content(file), encoding) for file in files[part]]
        rows = {
            "text": [text.removeprefix("\ufeff") for text in texts],
            "label": [_class_name(name) for name in names],
            "file": [printable(name.as_posix()) for name in names],
        }
        frame = pl.DataFrame(rows, dict.fromkeys(rows, pl.String))
        places = frame.select(line=pl.lit(1, pl.Int64), member=f"{source.name}/" + pl.col("file"))
        yield Batch(frame, places)


def _decoded(content: bytes, encoding: str) -> str:
    """Among files in an old encoding, one that someone has saved again is often UTF-8."""
    is_newer = not encoding.lower().startswith("utf") and is_utf8(content)
    return content.decode("utf-8" if is_newer else encoding, MARK_ERRORS)


def _content(file: Path, limit: int = 2 * MAX_TEXT_BYTES + 4) -> bytes:
    """By default, just enough of a huge file to show that it is past the limit."""
    with file.open("rb") as content:
        return content.read(limit)


def _class_name(member: Path) -> str | None:
    if len(member.parts) == 1 or member.parts[0].lower() in {"unsup", "unlabeled", "unlabelled"}:
        return None
    # macOS spells Korean folder names decomposed.
    return unicodedata.normalize("NFC", printable(member.parts[0]))
