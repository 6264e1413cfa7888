"""Creates the views of `sql/views/`, the same in the store and in `query.duckdb`.

A file holds one select. Its opening comment describes the view, and a comment at the end of a
line describes the column named just before it. Columns that many views share are described once,
in `glossary.toml`. Files are numbered so that each uses only earlier ones.

DuckDB 1.4 must be able to read them. It has no stored function `if`, so they say `case`.
"""

import hashlib
import re
import tomllib
from functools import cache
from pathlib import Path
from typing import NamedTuple

import duckdb

from warehouse.database import Database
from warehouse.migrations import FORMAT_VERSION
from warehouse.statements import SQL_FOLDER, identifier, literal, statement

_FOLDER = SQL_FOLDER / "views"
_INTERNAL = sorted(_FOLDER.glob("internal/*.sql"))
_PUBLIC = sorted(_FOLDER.glob("[0-9]*.sql"))
_MACROS = [SQL_FOLDER / "features/macros.sql", _FOLDER / "macros.sql"]


@cache
def definitions_checksum() -> str:
    paths = [*_MACROS, _FOLDER / "glossary.toml", *_INTERNAL, *_PUBLIC]
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()


class Stamp(NamedTuple):
    """The format, definitions and folder that a database's views were made for."""

    format: int = 0
    definitions: str = ""
    folder: str = ""

    @classmethod
    def of(cls, database: Database) -> "Stamp":
        try:
            return cls(*database.frame("from internal.stamp").row(0))
        except duckdb.CatalogException:
            return cls()

    @classmethod
    def current(cls, folder: Path | str = "") -> "Stamp":
        return cls(FORMAT_VERSION, definitions_checksum(), str(folder))


def create_views(database: Database, folder: Path | str = "") -> None:
    database.execute("drop schema if exists internal cascade; create schema internal")
    for path in _MACROS:
        database.execute(path.read_text(encoding="utf-8"))
    for schema, paths in (("internal", _INTERNAL), ("main", _PUBLIC)):
        for path in paths:
            text = path.read_text(encoding="utf-8")
            database.execute(f"create or replace view {schema}.{_name(path)} as\n{text}")
    version, checksum, _ = Stamp.current()
    row = f"{version} as format, {literal(checksum)} as definitions, {literal(folder)} as folder"
    database.execute(f"create view internal.stamp as select {row}")


def comment_views(database: Database) -> None:
    glossary = tomllib.loads((_FOLDER / "glossary.toml").read_text(encoding="utf-8"))
    columns = dict(database.frame(statement("upkeep/view_columns")).iter_rows())
    comments = []
    for path in _PUBLIC:
        text, view = path.read_text(encoding="utf-8"), _name(path)
        opening = " ".join(re.findall(r"^-- (.*)", text, re.MULTILINE))
        described = glossary | dict(re.findall(r"(\w+)\"?,?  -- (.*)", text))
        comments.append(f"comment on view {view} is {literal(opening)}")
        comments += [
            f"comment on column {view}.{identifier(column)} is {literal(described[column])}"
            for column in columns[view]
        ]
    database.execute(";".join(comments))


def _name(path: Path) -> str:
    return path.stem.partition("_")[2]
