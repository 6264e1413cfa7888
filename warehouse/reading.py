"""Opens the published copy, which never blocks a writer and is never blocked by one."""

import glob
import os
import re
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import duckdb
import polars as pl

from warehouse.database import Database
from warehouse.errors import UserError, WarehouseBusyError
from warehouse.migrations import refuse_newer
from warehouse.publishing import open_published, published_stamp
from warehouse.statements import identifier, literal
from warehouse.store import Warehouse
from warehouse.views import current_stamp

_BATCH_ROWS = 100_000
# What polars and a spreadsheet have no good form for is shown as DuckDB writes it.
_AWKWARD = r"INTERVAL|UUID|BLOB|\bBIT\b|UNION|VARIANT|BIGNUM|UHUGEINT|MAP\(|GEOMETRY|TIME WITH"
_TIMES = r"|DATE|TIME"


@contextmanager
def published(warehouse: Warehouse) -> Iterator[Database]:
    folder = warehouse.folder
    folder.require()
    found = published_stamp(folder)
    refuse_newer(found[0])
    stale = found != current_stamp(folder.root) or not folder.published.exists()
    if stale or folder.holder.exists():
        with idle_store(warehouse):  # Opening it repairs. A live writer has done that already.
            pass
        found = published_stamp(folder)
    if found[2] != str(folder.root):
        raise UserError(
            f"{folder.query} is not ready: the folder is new, or has been moved.\n"
            "Try again in a moment, or have its owner run `labelmill status`."
        )
    with open_published(folder) as database:
        yield database


@contextmanager
def idle_store(warehouse: Warehouse) -> Iterator[Database | None]:
    """The store itself, or None if a writer has it or this user may not open it."""
    with ExitStack() as stack:
        store = None
        if os.access(warehouse.folder.store, os.W_OK):
            with suppress(WarehouseBusyError):
                store = stack.enter_context(replace(warehouse, wait=0).writer("check")).store
        yield store


def ask(
    warehouse: Warehouse, query: str, *, keep_times: bool = False
) -> Generator[pl.DataFrame, None, None]:
    """Answer a user's query in batches. The first batch comes even if it has no rows."""
    with published(warehouse) as database:
        try:
            result = _guarded(database, query, warehouse.folder.published)
            as_text = re.compile(_AWKWARD if keep_times else _AWKWARD + _TIMES).search
            columns = [
                f"{name}::varchar as {name}" if as_text(str(kind)) else name
                for name, kind in zip(map(identifier, result.columns), result.types, strict=True)
            ]
            reader = result.project(", ".join(columns)).to_arrow_reader(_BATCH_ROWS)
            yield pl.DataFrame(reader.schema.empty_table())
            yield from map(pl.DataFrame, reader)
        except (duckdb.Error, OSError) as error:
            raise UserError(str(error).replace(_OPENING, " " * len(_OPENING))) from None


def copy_from_database(path: Path, table: str | None, query: str | None, target: Path) -> None:
    """Save a table or query of someone's own DuckDB file as Parquet, without changing that file."""
    try:
        # One thread writes the same bytes each time, so that the same rows are the same source.
        with Database.open(path, read_only=True, threads=1) as database:
            if not (table or query):
                tables = database.column("select table_name from information_schema.tables")
                if len(tables) != 1:
                    raise UserError(
                        f"{path} holds these tables: {', '.join(tables) or 'none'}.\n"
                        "Choose one with --table, or give a --query."
                    )
                table = identifier(tables[0])
            query = query or f"from query_table({literal(table)})"
            _select(database, query).write_parquet(str(target))
    except duckdb.Error as error:
        raise UserError(f"{path} could not be read: {error}") from None


def _guarded(database: Database, query: str, allowed: Path) -> duckdb.DuckDBPyRelation:
    # DuckDB checks both the pattern in a view and the files that it finds.
    folders = ", ".join(map(literal, [allowed, glob.escape(str(allowed))]))
    database.execute(f"set allowed_directories = [{folders}]")
    database.execute("set enable_external_access = false; set lock_configuration = true")
    return _select(database, query)


_OPENING = "create temp view asked as "


def _select(database: Database, query: str) -> duckdb.DuckDBPyRelation:
    """A read-only connection still lets COPY write files, even inside a select. A view does not."""
    statements = database.connection.extract_statements(query)
    if len(statements) != 1 or statements[0].type != duckdb.StatementType.SELECT:
        raise UserError(
            "Give exactly one query that only reads, such as SELECT or DESCRIBE.\n"
            "A PIVOT must list its columns: pivot ... on split in ('train', 'test')."
        )
    database.connection.execute(_OPENING + statements[0].query)
    return database.connection.view("asked")
