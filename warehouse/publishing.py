"""Keeps `published/` and `query.duckdb` in step with the store.

Each run becomes one folder of Parquet files, made aside and renamed into place, so that a reader
sees all of a run or none of it. `query.duckdb` holds only views over those folders.
"""

import glob
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from threading import Thread

import duckdb

from warehouse.database import Database
from warehouse.folder import Folder, sync
from warehouse.manifest import (
    EMPTY_RUN,
    RUN_FOLDER,
    Manifest,
    published_sizes,
    run_folder,
    table_sizes,
)
from warehouse.migrations import FORMAT_VERSION
from warehouse.statements import literal, statement
from warehouse.views import Stamp, comment_views, create_views

# The planner would judge a table's size by its first file, which is the empty one.
_TYPICAL_ROWS = {
    **dict.fromkeys(["document_versions", "answers", "answer_scores"], 10_000_000),
    **dict.fromkeys(["learnt_rows", "evaluated_rows", "token_lines", "model_terms"], 100_000),
}
# Texts and ids have no use for a dictionary, and are given up on early.
_PARQUET = (
    "format parquet, compression zstd, compression_level 1, parquet_version v2, "
    "row_group_size_bytes '32MB', dictionary_size_limit 2000"
)


def record_tables(store: Database) -> list[str]:
    return store.column(statement("upkeep/record_tables"))


def published_stamp(folder: Folder) -> Stamp:
    try:
        found = folder.query.stat()
        return _stamp_in(folder.query, (found.st_ino, found.st_size, found.st_ctime_ns))
    except (duckdb.Error, OSError):  # Missing or damaged. It has no data, so it is made again.
        return Stamp()


@lru_cache(maxsize=16)
def _stamp_in(path: Path, _version: object) -> Stamp:
    """Opening the file takes longer than many a query, and a notebook asks again and again."""
    with Database.open_read_only(path) as published:
        return Stamp.of(published)


def publish_runs(store: Database, folder: Folder) -> None:
    """Write each run that readers lack, or have in a damaged or an outdated form.

    The manifest is written last, so after a crash all of this is simply done again.
    """
    starts = {EMPTY_RUN: None} | dict(store.frame(statement("upkeep/ended_runs")).iter_rows())
    manifest, found = Manifest.read(folder), published_sizes(folder)
    last = max(manifest.runs, default=EMPTY_RUN)
    if manifest.format != FORMAT_VERSION or starts.get(last) != manifest.last_start:
        manifest = Manifest(FORMAT_VERSION)  # The store was migrated, or restored from a backup.
        last = EMPTY_RUN
    changed = "select thinned_run_id from record.deletions where run_id > $last"
    due = starts.keys() - manifest.runs.keys() | set(store.column(changed, last=last))
    due |= {run_id for run_id, _ in manifest.damaged(found)} & starts.keys()
    for run_id in found.keys() - starts.keys():
        shutil.rmtree(run_folder(folder, run_id).rename(folder.scratch / f"discarded-{run_id}"))
    if not due:
        return
    folder.published.mkdir(exist_ok=True)
    folder.expose(folder.published)
    for run_id in sorted(due):
        _publish_run(store, folder, run_id, set(found.get(run_id, ())))
        manifest.runs[run_id] = table_sizes(run_folder(folder, run_id))
    sync(folder.published)
    manifest.last_start = starts[max(starts)]
    manifest.write(folder)


def publish_views(store: Database, folder: Folder) -> None:
    """Make `query.duckdb` again, for this folder's place and the present definitions."""
    fresh = folder.scratch / folder.query.name
    with Database.open(fresh) as published:
        published.execute("begin; create schema record")
        for table in record_tables(store):
            files = literal(f"{glob.escape(str(folder.published))}/{RUN_FOLDER}/{table}.parquet")
            rows = _TYPICAL_ROWS.get(table, 1000)
            options = f"hive_partitioning = false, explicit_cardinality = {rows}"
            published.execute(
                f"create view record.{table} as from read_parquet({files}, {options})"
            )
        create_views(published, folder.root)
        comment_views(published)
        published.execute("commit; checkpoint")
    folder.expose(fresh)
    # A client that opened the old file for writing may have left a log that the new one lacks.
    folder.query.with_suffix(".duckdb.wal").unlink(missing_ok=True)
    fresh.replace(folder.query)


@contextmanager
def preparing_documents(store: Database, folder: Folder, run_id: int) -> Iterator[None]:
    """Meanwhile, write the file of a run's documents, if it has any. They must all be committed.

    It only saves `publish_runs` some time, so a failure is left for that to meet.
    """

    def prepare() -> None:
        with suppress(duckdb.Error, OSError, MemoryError), store.cursor() as cursor:
            if _filled(cursor, ["document_versions"], run_id):
                _stage_table(cursor, folder, run_id, "document_versions")

    (thread := Thread(target=prepare)).start()
    try:
        yield
    finally:
        thread.join()


def _publish_run(store: Database, folder: Folder, run_id: int, present: set[str]) -> None:
    """A file that is `present` is replaced even if now empty, lest it vanish under a reader."""
    tables = record_tables(store)
    if run_id != EMPTY_RUN:
        filled = _filled(store, tables, run_id)
        tables = [table for table in tables if table in filled or table in present]
    for table in tables:
        _stage_table(store, folder, run_id, table)
    staged, place = folder.scratch / f"run-{run_id}", run_folder(folder, run_id)
    if place.exists():
        for path in staged.iterdir():
            path.replace(place / path.name)
        folder.expose(place)
    else:
        folder.expose(staged)
        staged.rename(place)


def _filled(store: Database, tables: list[str], run_id: int) -> list[str]:
    probes = [f"(select '{t}' from record.{t} where run_id = $run limit 1)" for t in tables]
    return store.column(" union all ".join(probes), run=run_id)


def _stage_table(store: Database, folder: Folder, run_id: int, table: str) -> None:
    path = folder.make_private_folder(folder.scratch / f"run-{run_id}") / f"{table}.parquet"
    if not path.exists():
        partial = folder.scratch / f"{table}.partial"
        rows = f"from record.{table} where run_id = {run_id}"
        store.execute(f"copy ({rows}) to {literal(partial)} ({_PARQUET})")
        folder.expose(partial)
        partial.replace(path)
