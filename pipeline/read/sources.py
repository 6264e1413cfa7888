"""Turns what a user gives into plain local files, folders and frames, each with a checksum."""

import gzip
import hashlib
import re
import shutil
import sys
import zlib
from dataclasses import dataclass
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO

import polars as pl

from pipeline.read import frames
from pipeline.read.names import KNOWN_NAMES, plain_name
from warehouse.errors import UserError
from warehouse.hashing import file_checksum
from warehouse.wording import option

Input = Path | pl.DataFrame

STANDARD_INPUT = Path("-")
_TABLE_SUFFIXES = {".csv", ".tsv", ".jsonl", ".ndjson", ".json", ".parquet", ".xlsx", ".iob"}
_CLUTTER = {"thumbs.db", "desktop.ini", "__macosx", "_success"}


@dataclass(frozen=True)
class Source:
    name: str
    # Where the content is: the path itself, or an unpacked copy in the scratch folder.
    file: Path
    suffix: str
    checksum: str
    scratch: Path
    # The bytes that a file had when its checksum was taken.
    size: int | None = None
    frame: pl.DataFrame | None = None

    def refuse_if_changed(self) -> None:
        if self.size not in {None, self.file.stat().st_size}:
            raise UserError(
                f"{self.name} changed while it was read. Try again when it is finished."
            )

    def head(self, size: int) -> bytes:
        with self.file.open("rb") as file:
            return file.read(size)


def expand(path: Input, format_name: str | None) -> list[Input]:
    """A folder of tables stands for its files. Any other folder is one source, a text a file."""
    if not isinstance(path, Path) or not path.is_dir() or format_name == "folder":
        return [path]
    files = members(path)
    tables = [file for file in files if format_name or _is_table(file)]
    if tables and len(tables) < len(files):
        other = next(file for file in files if file not in tables)
        raise UserError(
            f"{path} holds both tables, such as {tables[0].name}, and other files, such as "
            f"{other.name}.\nName the files to read, "
            f"or take each as one text with {option('format', 'folder')}."
        )
    return [*tables] or [path]


def members(folder: Path) -> list[Path]:
    """The files below a folder, but for hidden ones and what desktops and Excel leave there."""
    found = []
    for path in sorted(folder.iterdir()):
        if not path.name.startswith((".", "~$")) and path.name.lower() not in _CLUTTER:
            found += members(path) if path.is_dir() else [path]
    return found


def open_source(path: Input, scratch: Path) -> Source:
    if isinstance(path, pl.DataFrame):
        return Source("the frame", scratch, "", frames.checksum(path), scratch, frame=path)
    if path == STANDARD_INPUT:
        name, file = "standard input", _spool(sys.stdin.buffer, scratch)
    elif not path.exists():
        raise UserError(f"{printable(path)} does not exist.")
    elif path.is_dir():
        return Source(printable(path.resolve()), path, "", _folder_checksum(path), scratch)
    elif path.is_file():
        name, file = printable(path.resolve()), path
    else:  # A pipe can be read only once.
        with path.open("rb") as pipe:
            name, file = printable(path), _spool(pipe, scratch)
    file = _unpacked(file, name, scratch)
    if not (size := file.stat().st_size):
        raise UserError(f"{name} is empty.")
    return Source(name, file, _suffix(path), file_checksum(file), scratch, size)


def printable(path: Path | str) -> str:
    """A file's name need not be valid text, as when a ZIP from Chinese Windows is unpacked."""
    return str(path).encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace")


def _is_table(file: Path) -> bool:
    """By its ending or, as many tables end in .txt, by a first line with two usual names."""
    if _suffix(file) in _TABLE_SUFFIXES:
        return True
    with file.open("rb") as content:
        cells = re.split("[\t,;]", content.readline(200).decode("utf-8", "replace"))
    return sum(plain_name(cell) in KNOWN_NAMES for cell in cells) > 1


def _suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _spool(stream: IO[bytes] | gzip.GzipFile, scratch: Path) -> Path:
    with NamedTemporaryFile(dir=scratch, delete=False) as copy:
        shutil.copyfileobj(stream, copy)
    return Path(copy.name)


def _unpacked(file: Path, name: str, scratch: Path) -> Path:
    with file.open("rb") as stream:
        if stream.read(2) != b"\x1f\x8b":
            return file
    try:
        with gzip.open(file) as unpacking:
            return _spool(unpacking, scratch)
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise UserError(f"{name} is a damaged or unfinished gzip file: {error}") from None


def _folder_checksum(folder: Path) -> str:
    files = members(folder)
    if not files:
        raise UserError(f"{printable(folder)} holds no files.")
    listing = [f"{printable(file.relative_to(folder))} {file_checksum(file)}" for file in files]
    return hashlib.sha256("\n".join(listing).encode()).hexdigest()
