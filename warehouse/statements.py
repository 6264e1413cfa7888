"""Finds the statements in `sql/`, and quotes what cannot be bound."""

from functools import cache
from pathlib import Path

SQL_FOLDER = Path(__file__).parents[1] / "sql"


@cache
def statement(name: str) -> str:
    """The text of a file in `sql/`, named without its ending, such as `reports/tasks`."""
    return (SQL_FOLDER / f"{name}.sql").read_text(encoding="utf-8")


def literal(text: object) -> str:
    """Quote a value for the few places where DuckDB takes no parameter."""
    return "'" + str(text).replace("'", "''") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
