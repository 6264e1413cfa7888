"""Runs statements over frames alone, on the calling thread, with no warehouse."""

from functools import cache
from typing import Any

import polars as pl

from warehouse.database import Database
from warehouse.statements import statement


def compute(sql: str, /, **inputs: object) -> pl.DataFrame:
    with _workbench().cursor() as database:  # Closing it unregisters the frames, and sooner.
        parameters, _ = database.bind(sql, inputs)
        return pl.DataFrame(database.connection.sql(sql, params=parameters))


def compute_column(sql: str, /, **inputs: object) -> Any:
    """A result of one column, as a NumPy array. That way the statement is planned only once."""
    with _workbench().cursor() as database:
        parameters, _ = database.bind(sql, inputs)
        [column] = database.connection.execute(sql, parameters).fetchnumpy().values()
        return column


class SharedList:
    """A long list that every row of a table can index.

    As a parameter or through a join, DuckDB would copy it for every 2,048 rows. As the one value of
    a dictionary-encoded column it is never copied.
    """

    def __init__(self, items: pl.Series) -> None:
        self._name, self._dictionary = items.name, items.implode().to_arrow()

    def beside(self, rows: pl.DataFrame) -> Any:
        import pyarrow as pa

        zeros = pa.Array.from_buffers(pa.int8(), len(rows), [None, pa.py_buffer(bytes(len(rows)))])
        column = pa.DictionaryArray.from_arrays(zeros, self._dictionary, safe=False)
        return rows.to_arrow().append_column(self._name, column)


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
    database.execute(statement("features/macros"))
    database.execute(statement("features/key_macros"))
    return database
