"""A DuckDB connection that speaks in statement names and polars frames."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Self

import duckdb
import polars as pl

from warehouse.statements import statement

_OFFLINE = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
# Files that DuckDB 1.4 and 1.5 clients can open too.
PORTABLE: dict[str, Any] = {"storage_compatibility_version": "v1.4.0"}


@dataclass
class _ArrowStream:
    """Shows DuckDB a frame's memory and nothing else, which spares a copy through pyarrow."""

    frame: pl.DataFrame

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.frame.__arrow_c_stream__(requested_schema)


class Database:
    """Runs statements. A keyword is bound as `$keyword` or, if it is a frame, as a table."""

    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self.connection = connection

    @classmethod
    def open(cls, path: Path | str, *, read_only: bool = False, **settings: Any) -> Self:
        return cls(duckdb.connect(path, read_only=read_only, config=_OFFLINE | settings))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.connection.close()

    def cursor(self) -> "Database":
        """A connection for another thread. It sees only what has been committed."""
        return Database(self.connection.cursor())

    def execute(self, name: str, /, **inputs: object) -> None:
        """Run one statement, or several if none takes a parameter."""
        with self._bound(name, inputs) as (text, parameters):
            self.connection.execute(text, parameters).fetchall()

    def frame(self, name: str, /, **inputs: object) -> pl.DataFrame:
        with self._bound(name, inputs) as (text, parameters):
            return pl.DataFrame(self.connection.sql(text, params=parameters))

    def rows(self, name: str, /, **inputs: object) -> list[dict[str, Any]]:
        return self.frame(name, **inputs).to_dicts()

    def column(self, name: str, /, **inputs: object) -> list[Any]:
        return self.frame(name, **inputs).to_series().to_list()

    def value(self, name: str, /, **inputs: object) -> Any:
        """The first value of the result, or None if it has no row."""
        return next(iter(self.column(name, **inputs)), None)

    @contextmanager
    def _bound(self, name: str, inputs: dict[str, object]) -> Iterator[tuple[str, Any]]:
        text = statement(name)
        tables = {k: _ArrowStream(v) for k, v in inputs.items() if isinstance(v, pl.DataFrame)}
        for key, stream in tables.items():
            self.connection.register(key, stream)
        yield text, {key: inputs[key] for key in re.findall(r"\$(\w+)", text) if key in inputs}
        # After an error the transaction refuses every statement, and its rollback drops these.
        for key, stream in tables.items():
            self.connection.unregister(key)
            stream.frame = pl.DataFrame()  # DuckDB holds on to the stream until the commit.


@cache
def _workbench() -> Database:
    # One batch a thread beats several threads a batch. The planner cannot see how long a frame
    # is, so joins run as they are written: the right side becomes the hash table.
    database = Database.open(
        ":memory:",
        threads=1,
        temp_directory="",
        disabled_optimizers="join_order,build_side_probe_side,common_subplan",
    )
    database.execute("features/macros.sql")
    return database


def compute(name: str, /, **inputs: object) -> pl.DataFrame:
    """Run a statement over frames alone, on the calling thread, with no warehouse."""
    with _workbench().cursor() as database:
        return database.frame(name, **inputs)
