"""Brings a store up to the current format, through `sql/migrations/` in order."""

from warehouse.database import Database
from warehouse.errors import UserError
from warehouse.statements import SQL_FOLDER

MIGRATIONS = sorted(path.name for path in (SQL_FOLDER / "migrations").glob("*.sql"))
FORMAT_VERSION = len(MIGRATIONS)


def refuse_newer(version: int) -> None:
    if version > FORMAT_VERSION:
        raise UserError(
            f"This warehouse has format {version}, from a newer labelmill; this one reads up to "
            f"format {FORMAT_VERSION}. Nothing was changed.\nUpgrade labelmill to use it."
        )


def migrate(store: Database) -> None:
    """Apply what is missing in one transaction, so that a crash leaves the old format whole."""
    started = store.value("select count(*) from duckdb_tables() where table_name = 'migrations'")
    version = store.value("select max(version) from migrations") if started else 0
    refuse_newer(version)
    if version < FORMAT_VERSION:
        store.execute("begin")
        for number, name in enumerate(MIGRATIONS[version:], version + 1):
            store.execute(f"migrations/{name}")
            store.execute("insert into migrations values ($n, $name, now())", n=number, name=name)
        store.execute("commit")
