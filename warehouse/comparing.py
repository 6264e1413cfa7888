"""Compares the published copy with the store, row for row."""

import glob
from pathlib import Path
from typing import Any

import duckdb

from warehouse.database import Database
from warehouse.folder import Folder
from warehouse.manifest import published_sizes, table_file
from warehouse.publishing import record_tables
from warehouse.statements import identifier, literal

# The number of a file's rows, and the sum of their hashes.
Summary = tuple[int, str]


def unequal_files(store: Database, folder: Folder) -> list[Path]:
    """Each published file that is missing, cannot be read, or has other rows than the store."""
    found, unequal = published_sizes(folder), []
    ended = "run_id in (select run_id from record.run_ends)"
    for table in record_tables(store):
        row_hash = _row_hash(store, table)
        stored = _summaries(store, f"record.{table} where {ended}", "run_id", row_hash)
        expected = {str(table_file(folder, run_id, table)): s for run_id, s in stored.items()}
        files = [str(table_file(folder, run, table)) for run in found if table in found[run]]
        actual = _file_summaries(store, files, row_hash)
        names = expected.keys() | actual.keys()
        unequal += [Path(name) for name in names if expected.get(name) != actual.get(name)]
    return sorted(unequal)


def _file_summaries(store: Database, files: list[str], row_hash: str) -> dict[str, Summary]:
    """All files are read at once. Only if that fails are they halved, to find the bad ones."""
    if not files:
        return {}
    names = ", ".join(literal(glob.escape(file)) for file in files)
    scan = f"read_parquet([{names}], filename = '_file', hive_partitioning = false)"
    try:
        return _summaries(store, scan, "_file", row_hash)
    except (duckdb.Error, UnicodeDecodeError):
        if len(files) == 1:
            return {files[0]: (-1, "unreadable")}
    half = len(files) // 2
    return _file_summaries(store, files[:half], row_hash) | _file_summaries(
        store, files[half:], row_hash
    )


def _row_hash(store: Database, table: str) -> str:
    """Parquet holds an enum as text, which hashes otherwise."""
    columns = store.frame(f"describe record.{table}").select("column_name", "column_type")
    values = [
        identifier(name) + ("::varchar" if kind.startswith("ENUM") else "")
        for name, kind in columns.iter_rows()
    ]
    return f"hash({', '.join(values)})"


def _summaries(store: Database, rows: str, key: str, row_hash: str) -> dict[Any, Summary]:
    summed = f"select {key}, count(*), sum({row_hash})::varchar from {rows} group by 1"
    return {name: (count, total) for name, count, total in store.frame(summed).iter_rows()}
