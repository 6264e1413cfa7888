"""Writes tables for people and programs. A file appears whole or not at all."""

import glob
import io
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from fnmatch import fnmatchcase
from pathlib import Path
from typing import IO

import polars as pl

from pipeline.leftovers import removed_afterwards
from pipeline.read.fields import as_text
from pipeline.read.listing import as_pattern
from pipeline.terminal import inert, inert_json
from warehouse.errors import UserError
from warehouse.folder import sync
from warehouse.wording import option

_SUFFIXES = {
    ".csv": "csv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "json",
    ".parquet": "parquet",
}
# What a spreadsheet would run. A plain number such as -1 it only reads.
FORMULA = r"^(?:[\t\r]|\s*[=+\-@＝＋－＠])"
_NUMBER = r"^[+-]?\d+(?:\.\d+)?$"


def output_format(path: Path, named: str | None = None) -> str:
    """Also refuses, before any work is done, a path that could not be written."""
    check_destination(path)
    if found := named or _SUFFIXES.get(path.suffix.lower()):
        return found
    raise UserError(f"{path} must end in one of: {', '.join(_SUFFIXES)}.")


def refuse_bad_output(output: Path, inputs: list[Path]) -> None:
    output_format(output)
    if any(fnmatchcase(str(output.resolve()), as_pattern(path.resolve())) for path in inputs):
        raise UserError(f"{output} is an input. Give {option('output')} another name.")


def check_destination(path: Path) -> None:
    if not path.parent.is_dir():
        raise UserError(f"{path} cannot be written: there is no folder {path.parent}.")
    if path.exists() and not path.is_file():
        raise UserError(f"{path} cannot be written: it is not a plain file.")
    is_warehouse = [(folder / "store.duckdb").exists() for folder in path.resolve().parents]
    own = path.name.startswith(("store.duckdb", "query.duckdb", "writer.")) and is_warehouse[0]
    inside = any(
        f.name == "published" and up
        for f, up in zip(path.resolve().parents, is_warehouse[1:], strict=False)
    )
    if own or inside:
        raise UserError(f"{path} is part of a warehouse. Choose another place.")


@contextmanager
def whole_file(path: Path) -> Iterator[IO[bytes]]:
    """Write beside the path, and rename at the end."""
    check_destination(path)
    path = path.resolve()
    for stale in path.parent.glob(f".{glob.escape(path.name)}.*.partial"):  # Left by a killed run.
        stale.unlink(missing_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    with removed_afterwards(partial):
        with partial.open("wb") as file:
            if path.exists():
                partial.chmod(path.stat().st_mode)
            yield file
        sync(partial)
        partial.replace(path)


def write_file(batches: Iterable[pl.DataFrame], path: Path, named_format: str | None = None) -> int:
    """Write batches that share their columns, and return the number of rows."""
    name = output_format(path, named_format)
    with whole_file(path) as file:
        if name == "csv":
            file.write(b"\xef\xbb\xbf")  # Without it Excel takes UTF-8 for the local code page.
        return write_stream(batches, file, name)


def write_stream(batches: Iterable[pl.DataFrame], stream: IO[bytes], name: str) -> int:
    rows = 0

    def counted() -> Iterator[pl.DataFrame]:
        nonlocal rows
        for batch in batches:
            rows += len(batch)
            yield batch

    {"csv": _csv, "jsonl": _json_lines, "json": _json, "parquet": _parquet}[name](counted(), stream)
    return rows


def _csv(batches: Iterator[pl.DataFrame], stream: IO[bytes]) -> None:
    for index, batch in enumerate(batches):
        safe = pl.DataFrame([_no_formulas(_flat(column)) for column in batch])
        safe.columns = _no_formulas(pl.Series(batch.columns)).to_list()
        safe.write_csv(content := io.BytesIO(), include_header=index == 0)
        is_shown = stream.isatty()
        stream.write(
            inert(content.getvalue().decode()).encode() if is_shown else content.getbuffer()
        )


def _json_lines(batches: Iterator[pl.DataFrame], stream: IO[bytes]) -> None:
    for batch in batches:
        stream.write(_ndjson(batch, stream).encode())


def _json(batches: Iterator[pl.DataFrame], stream: IO[bytes]) -> None:
    gap = b"[\n"
    for batch in filter(len, batches):
        lines = _ndjson(batch, stream)
        stream.write(gap + lines.rstrip("\n").replace("\n", ",\n").encode())
        gap = b",\n"
    stream.write(b"\n]\n" if gap == b",\n" else b"[]\n")


def _parquet(batches: Iterator[pl.DataFrame], stream: IO[bytes]) -> None:
    from pyarrow import large_string, parquet

    tables = (batch.to_arrow(compat_level=pl.CompatLevel.oldest()) for batch in batches)
    first = next(tables)
    options = {
        "compression": "zstd",
        # Texts have no use for a dictionary, nor for their least and greatest.
        "dictionary_pagesize_limit": 32 * 1024,
        "write_statistics": [f.name for f in first.schema if f.type != large_string()],
    }
    with parquet.ParquetWriter(stream, first.schema, **options) as writer:
        writer.write_table(first)
        for table in tables:
            writer.write_table(table)


def _ndjson(batch: pl.DataFrame, stream: IO[bytes]) -> str:
    lines = _for_json(batch).write_ndjson()
    return inert_json(lines) if stream.isatty() else lines


def _for_json(batch: pl.DataFrame) -> pl.DataFrame:
    """DuckDB's sums come as decimals, which polars would write in quotes."""

    def plain(column: pl.Series) -> pl.Series:
        if isinstance(column.dtype, pl.Decimal):
            return column.cast(pl.Float64 if column.dtype.scale else pl.Int128)
        return as_text(column) if column.dtype == pl.Binary else column

    return pl.DataFrame(list(map(plain, batch)))


def _flat(column: pl.Series) -> pl.Series:
    as_it_is = column.dtype.is_numeric() or column.dtype in (pl.Boolean, pl.Date, pl.Datetime)
    return column if as_it_is else as_text(column)


def _no_formulas(column: pl.Series) -> pl.Series:
    """A leading apostrophe makes a spreadsheet take a cell as text."""
    if column.dtype != pl.String:
        return column
    risky = column.str.contains(FORMULA)
    if not risky.any():
        return column
    risky &= ~column.str.contains(_NUMBER)
    return (
        pl.select(pl.when(risky).then("'" + column).otherwise(column))
        .to_series()
        .alias(column.name)
    )
