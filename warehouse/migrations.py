"""Brings a store up to the current format, through `sql/migrations/` in order."""

from warehouse.database import Database
from warehouse.errors import UserError
from warehouse.statements import SQL_FOLDER

MIGRATIONS = sorted((SQL_FOLDER / "migrations").glob("*.sql"))
FORMAT_VERSION = len(MIGRATIONS)


def format_of(database: Database) -> int:
    started = database.value("select count(*) from duckdb_tables() where table_name = 'migrations'")
    return int(database.value("select max(version) from migrations")) if started else 0


def refuse_newer(version: int) -> None:
    if version > FORMAT_VERSION:
        raise UserError(
            f"This warehouse has format {version}, from a newer labelmill; this one reads up to "
            f"format {FORMAT_VERSION}. Nothing was changed.\nUpgrade labelmill to use it."
        )


def migrate(copy: Database) -> None:
    """Apply what is missing to a copy of the store, which is thrown away if this is cut short."""
    copy.execute("set memory_limit = '80%'")
    version = format_of(copy)
    for number, path in enumerate(MIGRATIONS[version:], version + 1):
        copy.execute(path.read_text(encoding="utf-8"))
        copy.execute("insert into migrations values ($n, $name, now())", n=number, name=path.name)
