"""Keeps `published/` and `query.duckdb` in step with the store.

Each run becomes one folder of Parquet files, made aside and renamed into place, so that a reader
sees all of a run or none of it. `query.duckdb` holds only views over those folders.
"""

import glob
import shutil
from collections.abc import Iterable
from pathlib import Path

import duckdb

from warehouse.database import PORTABLE, Database
from warehouse.folder import Folder, expose, sync
from warehouse.statements import literal
from warehouse.views import comment_views, create_views, current_stamp, stamp

# No run has this number. Its folder holds every table with no rows, so that each view has a file.
_EMPTY_RUN = 0
# The planner would judge a table's size by its first file, which is the empty one.
_TYPICAL_ROWS = {
    **dict.fromkeys(["document_versions", "answers"], 10_000_000),
    **dict.fromkeys(["learnt_rows", "evaluated_rows", "token_lines", "model_terms"], 100_000),
}
_PARQUET = "compression zstd, compression_level 1, parquet_version v2, row_group_size_bytes '32MB'"


def record_tables(store: Database) -> list[str]:
    return store.column("select table_name from duckdb_tables() where schema_name = 'record'")


def open_published(folder: Folder) -> Database:
    # A reader may not be allowed to write in the folder, and must leave no text behind there.
    return Database.open(
        folder.query, read_only=True, temp_directory="", enable_external_file_cache=False
    )


def published_stamp(folder: Folder) -> tuple[int, str, str]:
    try:
        with open_published(folder) as published:
            return stamp(published)
    except duckdb.IOException:  # Missing or damaged. It holds no data, so it is simply made again.
        return 0, "", ""


def unpublished_runs(store: Database, folder: Folder) -> list[int]:
    """The runs that readers cannot see yet. Removes what a restored, older store never wrote."""
    if not folder.published.exists():
        folder.published.mkdir()
        expose(folder.published)
    runs = {_EMPTY_RUN, *store.column("select run_id from record.run_ends")}
    found = _published_runs(folder)
    for run_id in found - runs:
        _discard(_place(folder, run_id), folder)
    return sorted(runs - found)


def publish(store: Database, folder: Folder, run_id: int) -> None:
    _stage(store, folder, run_id).rename(_place(folder, run_id))
    sync(folder.published)


def republish(store: Database, folder: Folder, run_ids: Iterable[int]) -> None:
    """Replace the files of runs that have lost rows. No file vanishes under a reader."""
    for run_id in run_ids:
        place = _place(folder, run_id)
        for path in place.glob("*.parquet"):
            fresh = folder.scratch / path.name
            _export(store, path.stem, run_id, fresh)
            fresh.replace(path)


def refresh_views(store: Database, folder: Folder, found: tuple[int, str, str]) -> None:
    """Make `query.duckdb` again if the folder has moved or the definitions have changed."""
    wanted = current_stamp(folder.root)
    if found == wanted:
        return
    # After a migration every file must have the new columns. Matching them by name instead would
    # double the time of each query over many runs.
    if found[0] < wanted[0]:
        for run_id in _published_runs(folder):
            for path in _stage(store, folder, run_id).iterdir():
                path.replace(_place(folder, run_id) / path.name)
    fresh = folder.scratch / folder.query.name
    with Database.open(fresh, **PORTABLE) as published:
        published.execute("begin; create schema record")
        for table in record_tables(store):
            files = literal(f"{glob.escape(str(folder.published))}/*/{table}.parquet")
            rows = _TYPICAL_ROWS.get(table, 1000)
            scan = (
                f"read_parquet({files}, hive_partitioning = false, explicit_cardinality = {rows})"
            )
            published.execute(f"create view record.{table} as from {scan}")
        create_views(published, folder.root)
        comment_views(published)
        published.execute("commit")
    expose(fresh)
    # A client that opened the old file for writing may have left a log that the new one lacks.
    folder.query.with_suffix(".duckdb.wal").unlink(missing_ok=True)
    fresh.replace(folder.query)


def _published_runs(folder: Folder) -> set[int]:
    return {int(path.name) for path in folder.published.glob("[0-9]*")}


def _place(folder: Folder, run_id: int) -> Path:
    return folder.published / f"{run_id:06}"


def _stage(store: Database, folder: Folder, run_id: int) -> Path:
    staged = folder.scratch / f"run-{run_id}"
    staged.mkdir(exist_ok=True)
    tables = record_tables(store)
    if run_id != _EMPTY_RUN:
        probes = [f"(select '{t}' from record.{t} where run_id = $run limit 1)" for t in tables]
        tables = store.column(" union all ".join(probes), run=run_id)
    for table in tables:
        _export(store, table, run_id, staged / f"{table}.parquet")
    expose(staged)
    return staged


def _export(store: Database, table: str, run_id: int, path: Path) -> None:
    rows = f"from record.{table} where run_id = {run_id}"
    store.execute(f"copy ({rows}) to {literal(path)} ({_PARQUET})")
    expose(path)


def _discard(path: Path, folder: Folder) -> None:
    shutil.rmtree(path.rename(folder.scratch / f"discarded-{path.name}"))
