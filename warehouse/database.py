"""A DuckDB connection that takes and gives polars frames."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import duckdb
import polars as pl

from warehouse import time_zone
from warehouse.statements import identifier, literal

_OFFLINE = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
# Files that DuckDB 1.4 and 1.5 clients can open too.
STORAGE_VERSION = "v1.4.0"


@dataclass
class _ArrowStream:
    """Shows DuckDB a frame's memory and nothing else, which spares a copy through pyarrow."""

    frame: Any

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.frame.__arrow_c_stream__(requested_schema)


def _is_table(value: object) -> bool:
    """A frame of polars or of pyarrow. A lone column is a list."""
    return hasattr(value, "__arrow_c_stream__") and hasattr(value, "schema")


def plain(value: Any) -> Any:
    """One of NumPy's numbers, or a column of any library, as Python's own number or list."""
    for method in ("tolist", "to_list"):
        if hasattr(value, method):
            return getattr(value, method)()
    return value


class Database:
    """Runs SQL. A keyword is bound as `$keyword` or, if it is a frame, as a table of its name.

    A keyword that the SQL does not use is an error, as is one that it lacks.
    """

    def __init__(self, connection: duckdb.DuckDBPyConnection, attached: str | None = None) -> None:
        self.connection, self._attached = connection, attached
        if attached:
            self.execute(f"use {identifier(attached)}")

    @classmethod
    def open(cls, path: Path | str, **settings: Any) -> Self:
        settings |= {
            "storage_compatibility_version": STORAGE_VERSION,
            "python_enable_replacements": False,
        }
        database = cls(duckdb.connect(path, config=_OFFLINE | settings))
        if zone := time_zone.stand_in():
            database.execute(f"set global TimeZone = {literal(zone)}")
        return database

    @classmethod
    def open_read_only(cls, path: Path, **settings: Any) -> Self:
        """Attach the file to a database of its own. Connections to one file share their settings,
        so a plain one would clash with any other that this process has.
        """
        # A reader may not be allowed to write beside the file, and must leave no text there.
        host = cls.open(":memory:", temp_directory="", enable_external_file_cache=False, **settings)
        name = "attached" if path.stem in {"main", "memory", "system", "temp"} else path.stem
        host.execute(f"attach {literal(path)} as {identifier(name)} (read_only, type duckdb)")
        return cls(host.connection, name)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.connection.close()

    def cursor(self) -> "Database":
        """A connection for another thread. It sees only what has been committed."""
        return Database(self.connection.cursor(), self._attached)

    def execute(self, sql: str, /, **inputs: object) -> None:
        """Run one statement, or several if none takes a parameter."""
        self._fetch(sql, inputs)

    def frame(self, sql: str, /, **inputs: object) -> pl.DataFrame:
        with self._bound(sql, inputs) as parameters:
            return pl.DataFrame(self.connection.sql(sql, params=parameters))

    def rows(self, sql: str, /, **inputs: object) -> list[dict[str, Any]]:
        names, rows = self._fetch(sql, inputs)
        return [dict(zip(names, row, strict=True)) for row in rows]

    def column(self, sql: str, /, **inputs: object) -> list[Any]:
        return [row[0] for row in self._fetch(sql, inputs)[1]]

    def value(self, sql: str, /, **inputs: object) -> Any:
        """The first value of the result, or None if it has no row."""
        return next(iter(self.column(sql, **inputs)), None)

    def _fetch(self, sql: str, inputs: dict[str, object]) -> tuple[list[str], list[Any]]:
        """For a few rows this is quicker than `frame`, whose statement DuckDB plans twice."""
        with self._bound(sql, inputs) as parameters:
            result = self.connection.execute(sql, parameters)
            return [column[0] for column in result.description or ()], result.fetchall()

    @contextmanager
    def _bound(self, sql: str, inputs: dict[str, object]) -> Iterator[dict[str, object]]:
        parameters, tables = self.bind(sql, inputs)
        yield parameters
        # After an error the transaction refuses every statement, and its rollback drops these.
        for name, stream in tables.items():
            self.connection.unregister(name)
            stream.frame = pl.DataFrame()  # DuckDB holds on to the stream until the commit.

    def bind(
        self, sql: str, inputs: dict[str, object]
    ) -> tuple[dict[str, object], dict[str, _ArrowStream]]:
        """Register the frames. The other inputs are parameters, whose names DuckDB checks."""
        tables = {k: _ArrowStream(v) for k, v in inputs.items() if _is_table(v)}
        for name, stream in tables.items():
            if name not in sql:
                raise TypeError(f"The statement does not read the frame {name}: {sql}")
            self.connection.register(name, stream)
        return {name: plain(value) for name, value in inputs.items() if name not in tables}, tables
