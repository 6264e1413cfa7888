"""Runs users' own queries: on the warehouse, or on a database of theirs."""

import glob
import re
from collections.abc import Generator, Mapping
from pathlib import Path

import duckdb
import polars as pl

from warehouse.database import Database
from warehouse.errors import UserError
from warehouse.reading import published
from warehouse.statements import identifier, literal
from warehouse.store import Store
from warehouse.wording import option

_BATCH_ROWS = 100_000
# What polars and a spreadsheet have no good form for is shown as DuckDB writes it.
_AWKWARD = r"INTERVAL|UUID|BLOB|\bBIT\b|UNION|VARIANT|BIGNUM|UHUGEINT|MAP\(|GEOMETRY|TIME WITH"
_TIMES = r"|DATE|TIME"
_OPENING = "create temp view asked as "


def ask(
    store: Store, query: str, parameters: Mapping[str, object], *, keep_times: bool
) -> Generator[pl.DataFrame, None, None]:
    """Answer a user's query in batches. The first batch comes even if it has no rows."""
    with published(store, any_format=True) as database:
        # DuckDB checks both the pattern in a view and the files that it finds.
        allowed = str(store.folder.published)
        folders = ", ".join(map(literal, [allowed, glob.escape(allowed)]))
        database.execute(f"set allowed_directories = [{folders}]")
        database.execute("set enable_external_access = false; set lock_configuration = true")
        try:
            result = _select(database, query, parameters)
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
        # One thread keeps the rows' order each time, so that the same rows are the same source.
        with Database.open_read_only(path, threads=1) as database:
            if not (table or query):
                tables = database.column("select table_name from information_schema.tables")
                if len(tables) != 1:
                    raise UserError(
                        f"{path} holds these tables: {', '.join(tables) or 'none'}.\n"
                        f"Choose one with {option('table')}, or give {option('query')}."
                    )
                table = identifier(tables[0])
            query = query or f"from query_table({literal(table)})"
            _select(database, query, {}).write_parquet(str(target))
    except duckdb.Error as error:
        raise UserError(f"{path} could not be read: {error}") from None


def _select(
    database: Database, query: str, parameters: Mapping[str, object]
) -> duckdb.DuckDBPyRelation:
    """A read-only connection still lets COPY write files, even inside a select. A view does not."""
    statements = database.connection.extract_statements(query)
    if len(statements) != 1 or statements[0].type != duckdb.StatementType.SELECT:
        raise UserError(
            "Give exactly one query that only reads, such as SELECT or DESCRIBE.\n"
            "A PIVOT must list its columns: pivot ... on split in ('train', 'test')."
        )
    if (wanted := statements[0].named_parameters) != set(parameters):
        raise UserError(
            f"The query has the parameters {sorted(wanted)}, but was given {sorted(parameters)}."
        )
    # A view takes no parameters, but DuckDB reads `$name` in one as the variable of that name.
    for name, value in parameters.items():
        database.execute(f"set variable {identifier(name)} = $value", value=value)
    database.connection.execute(_OPENING + statements[0].query)
    return database.connection.view("asked")
