"""Rows that could not be read. Each keeps its id where that can be told, so it can be forgotten."""

import csv
import json
import re
from contextlib import suppress

import polars as pl

from pipeline.read.columns import Columns
from pipeline.read.decoding import UNDECODED
from pipeline.read.table import Batch, Reading
from warehouse.database import Database
from warehouse.hashing import hash_texts
from warehouse.statements import statement

_SCHEMA = {
    "member": pl.String,
    "line": pl.Int64,
    "doc_id": pl.String,
    "reason": pl.String,
    "raw": pl.String,
}
_MAX_RAW_CHARACTERS = 100_000


def with_ids(batch: Batch, columns: Columns, reading: Reading, id_prefix: str) -> pl.DataFrame:
    """The rows that the file's reader rejected, each with the id that it seems to have."""
    rejects = batch.rejects
    if rejects.is_empty():
        return rejects
    if not columns.id:
        return rejects.with_columns(doc_id=f"{id_prefix}-" + pl.col("line").cast(pl.String))
    if "separator" in reading:
        separator = {"tab": "\t", "none": "\x1f"}.get(
            str(reading["separator"]), reading["separator"]
        )
        ids = [
            _id_field(raw, str(separator), batch.rows.columns, columns) for raw in rejects["raw"]
        ]
    else:
        ids = [id_in_json(raw, columns.id) for raw in rejects["raw"]]
    return rejects.with_columns(doc_id=pl.Series(ids, dtype=pl.String).replace("", None))


def id_in_json(raw: str, name: str) -> str | None:
    if found := re.search(rf'"{re.escape(name)}"\s*:\s*("(?:\\.|[^"\\])*"|-?\d+)', raw):
        with suppress(ValueError):
            return str(json.loads(found[1])).strip().encode("utf-8").decode()
    return None


def as_stored(rejects: pl.DataFrame) -> pl.DataFrame:
    joined = pl.concat([pl.DataFrame(schema=_SCHEMA), rejects], how="diagonal_relaxed")
    raw = pl.col("raw").str.head(_MAX_RAW_CHARACTERS).str.replace_all(UNDECODED, r"\x")
    return joined.select(*_SCHEMA).with_columns(raw)


def without_forgotten(store: Database, task: str, rejects: pl.DataFrame) -> pl.DataFrame:
    if rejects.is_empty():
        return rejects
    hashes = pl.DataFrame(
        {
            "id_hash": hash_texts(rejects["doc_id"]),
            "raw_hash": hash_texts(rejects["raw"]),
        }
    )
    forgotten = store.column(
        statement("load/forgotten_rejects"), incoming=hashes.with_row_index("number"), task=task
    )
    return rejects.filter(~pl.int_range(pl.len()).is_in(forgotten))


def first_faults(rejects: pl.DataFrame) -> list[str]:
    first = rejects.sort("member", "line").head(3).select("member", "line", "reason")
    return [f"{member or f'line {line}'} {reason}" for member, line, reason in first.iter_rows()]


def _id_field(raw: str, separator: str, names: list[str], columns: Columns) -> str | None:
    """A row mostly breaks in its text, so an id after that is counted from the row's end."""
    if columns.id not in names or columns.text[0] not in names:
        return None
    fields = raw.split(separator)
    with suppress(csv.Error, TypeError):  # It takes no separator of several characters.
        fields = next(csv.reader([raw], delimiter=separator, strict=True))
    place = names.index(columns.id)
    if place > names.index(columns.text[0]):
        if len(fields) < len(names):
            return None
        place += len(fields) - len(names)
    return fields[place].strip().strip('"') if place < len(fields) else None
