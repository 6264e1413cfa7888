"""Finds the statements in `sql/`."""

from functools import cache
from pathlib import Path

# A wheel carries the folder inside this package, because JupySQL owns the import name `sql`.
_PACKAGED = Path(__file__).parent / "sql"
SQL_FOLDER = _PACKAGED if _PACKAGED.is_dir() else Path(__file__).parent.parent / "sql"


@cache
def statement(name: str) -> str:
    """The text of a file such as `load/insert.sql`. A one-line statement stands for itself."""
    return (SQL_FOLDER / name).read_text(encoding="utf-8") if name.endswith(".sql") else name


def literal(text: object) -> str:
    """Quote a value for the few places where DuckDB takes no parameter."""
    return "'" + str(text).replace("'", "''") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
