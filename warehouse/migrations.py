"""Brings a store up to the current format, through `sql/migrations/` in order."""

from typing import Any

import duckdb
import polars as pl
from duckdb.func import PythonUDFType

from warehouse.database import Database
from warehouse.errors import UserError
from warehouse.hashing import hash_objects
from warehouse.statements import SQL_FOLDER

MIGRATIONS = sorted((SQL_FOLDER / "migrations").glob("*.sql"))
FORMAT_VERSION = len(MIGRATIONS)


def format_of(database: Database) -> int:
    try:
        return int(database.value("select max(version) from migrations"))
    except duckdb.CatalogException:
        return 0


def refuse_newer(version: int) -> None:
    if version > FORMAT_VERSION:
        raise UserError(
            f"This warehouse has format {version}, from a newer labelmill; this one reads up to "
            f"format {FORMAT_VERSION}. Nothing was changed.\nUpgrade labelmill to use it."
        )


def migrate(copy: Database) -> None:
    """Apply what is missing to a copy of the store, which is thrown away if this is cut short."""
    copy.execute("set memory_limit = '80%'")
    copy.connection.create_function(
        "hash_objects",
        _hash_objects,
        ["varchar"],
        "ubigint",
        type=PythonUDFType.ARROW,
    )
    copy.connection.create_function("split_blob", _split_blob, ["blob", "integer"], "blob[]")
    version = format_of(copy)
    for number, path in enumerate(MIGRATIONS[version:], version + 1):
        copy.execute(path.read_text(encoding="utf-8"))
        copy.execute("insert into migrations values ($n, $name, now())", n=number, name=path.name)


def _hash_objects(objects: Any) -> Any:
    return hash_objects(pl.Series(objects)).to_arrow()


def _split_blob(content: bytes, size: int) -> list[bytes]:
    """Slicing in SQL copies the whole value for each slice."""
    return [content[start : start + size] for start in range(0, len(content), size)]
