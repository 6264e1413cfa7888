"""Turns what a user gives into plain local files, folders and frames, each with a checksum."""

import gzip
import hashlib
import shutil
import sys
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO

import polars as pl

from pipeline.read import frames
from pipeline.read.listing import Input, is_about_the_data, is_clutter, members, suffix_of
from warehouse.errors import UserError
from warehouse.hashing import file_checksum

STANDARD_INPUT = Path("-")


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


def open_source(path: Input, scratch: Path) -> Source:
    if isinstance(path, pl.DataFrame):
        return Source("the frame", scratch, "", frames.checksum([path]), scratch, frame=path)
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
    if path.suffix.lower() == ".zip":
        file, path = _only_member(file, name, scratch)
    file = _unpacked(file, name, scratch)
    if not (size := file.stat().st_size):
        raise UserError(f"{name} is empty.")
    return Source(name, file, suffix_of(path), file_checksum(file), scratch, size)


def printable(path: Path | str) -> str:
    """A file's name need not be valid text, as when a ZIP from Chinese Windows is unpacked."""
    return str(path).encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace")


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


def _only_member(file: Path, name: str, scratch: Path) -> tuple[Path, Path]:
    """A copy of the one file of data in a ZIP archive, and the name that it has there."""
    try:
        with zipfile.ZipFile(file) as archive:
            inside = [
                member
                for member in archive.namelist()
                if not (member.endswith("/") or any(map(is_clutter, member.split("/"))))
                and not is_about_the_data(Path(Path(member).name))
            ]
            if len(inside) != 1:
                raise UserError(
                    f"{name} is an archive of {len(inside):,} files, and only one of a single "
                    "file is read as it is.\nUnpack it, and give the folder or the files."
                )
            with archive.open(inside[0]) as content:
                return _spool(content, scratch), Path(inside[0])
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise UserError(f"{name} is a damaged or locked ZIP file: {error}") from None


def _folder_checksum(folder: Path) -> str:
    files = members(folder)
    if not files:
        raise UserError(f"{printable(folder)} holds no files.")
    listing = [f"{printable(file.relative_to(folder))} {file_checksum(file)}" for file in files]
    return hashlib.sha256("\n".join(listing).encode()).hexdigest()
