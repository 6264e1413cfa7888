"""Writes the top of the review queue as a sheet, for a person to fill in."""

from pathlib import Path

import polars as pl

from pipeline.labels.sheets import read_labels
from pipeline.leftovers import temporary_folder
from pipeline.output import output_format, write_file
from pipeline.read.options import ReadOptions
from pipeline.read.sources import open_source
from pipeline.tasks import require_task
from warehouse.database import Database
from warehouse.errors import UserError
from warehouse.hashing import file_checksum
from warehouse.reading import published
from warehouse.statements import statement
from warehouse.store import Store
from warehouse.wording import command, option


def review(store: Store, task: str, limit: int, path: Path | None) -> pl.DataFrame:
    with published(store) as database:
        require_task(database, task)
        if path:
            output_format(path)
            _refuse_to_lose_labels(database, path)
        sheet = database.frame(statement("labels/review_sheet"), task=task, most=limit)
    if path:
        write_file([sheet], path)
    return sheet


def _refuse_to_lose_labels(database: Database, path: Path) -> None:
    """A file is overwritten only if it is known to hold no label that has yet to be taken."""
    if not path.exists() or not path.stat().st_size:
        return
    if database.value(statement("labels/was_taken"), checksum=file_checksum(path)):
        return
    try:
        with temporary_folder() as scratch:
            sheet = read_labels(open_source(path, scratch), ReadOptions(), ",")
    except UserError as error:
        raise UserError(
            f"{path} may have labels in it that would be lost, as it cannot be read as a review "
            f"sheet: {str(error).splitlines()[0]}\n"
            f"Mend or delete it, or give {option('output')} another name."
        ) from None
    if sheet.rows["label"].is_not_null().any():
        raise UserError(
            f"{path} has labels in it that {command('label')} has not taken, and they would be "
            f"lost.\nTake them first, or give {option('output')} another name."
        )
