"""Copies the store to a new file. That is also the only way to delete from it, since deleted rows
keep their bytes in the old file.
"""

from collections.abc import Mapping
from pathlib import Path

import polars as pl

from warehouse.database import STORAGE_VERSION, Database
from warehouse.statements import identifier, literal

# For a table of the record, frames of keys. A row is meant if it matches any row of any of them.
KeysByTable = Mapping[str, list[pl.DataFrame]]


def copy_store(store: Database, target: Path, without: KeysByTable) -> None:
    store.execute(f"attach {literal(target)} as fresh (storage_version '{STORAGE_VERSION}')")
    try:
        store.execute("copy from database store to fresh (schema)")
        tables = "select schema_name, table_name from duckdb_tables() where database_name = 'store'"
        for schema, table in store.frame(tables).iter_rows():
            kept, frames = _other_rows(f"{schema}.{table}", without.get(table, []))
            store.execute(f"insert into fresh.{schema}.{table} {kept}", **frames)
        store.execute("checkpoint fresh")  # Detaching alone would hide a failure.
    finally:
        store.execute("detach fresh")


def count_by_run(store: Database, keys: KeysByTable) -> pl.DataFrame:
    """One row per table and run that holds any of these rows, with their number."""
    counts = []
    for table, key_frames in keys.items():
        kept, frames = _other_rows(f"record.{table}", key_frames)
        count = "select run_id, count(*)"
        before = store.frame(f"{count} from record.{table} group by run_id").iter_rows()
        after = dict(store.frame(f"{count} {kept} group by run_id", **frames).iter_rows())
        counts += [(table, run_id, rows - after.get(run_id, 0)) for run_id, rows in before]
    schema = {"table_name": pl.String, "run_id": pl.Int32, "rows": pl.Int64}
    return pl.DataFrame(counts, schema, orient="row").filter(pl.col("rows") > 0)


def _other_rows(table: str, keys: list[pl.DataFrame]) -> tuple[str, dict[str, pl.DataFrame]]:
    """A query for the table's rows that match none of the keys, and the frames that it reads."""
    frames = {f"keys_{number}": frame for number, frame in enumerate(keys)}
    joins = [
        f" anti join {name} using ({', '.join(map(identifier, frame.columns))})"
        for name, frame in frames.items()
    ]
    return f"from {table}{''.join(joins)}", frames
