"""Writes the texts most worth a look as a sheet, for a person to fill in."""

from pathlib import Path

import polars as pl

from pipeline.labels.queue import Scope, pick
from pipeline.labels.sheets import read_labels
from pipeline.leftovers import temporary_folder
from pipeline.output import output_format, write_file
from pipeline.read.label_cells import LabelReader
from pipeline.read.names import find_name, json_pointer
from pipeline.read.options import ReadOptions
from pipeline.read.sources import open_source
from pipeline.tasks import extra_column, label_separator, require_class, require_task, task_labels
from warehouse.database import Database
from warehouse.errors import UserError
from warehouse.hashing import file_checksum
from warehouse.reading import published
from warehouse.statements import statement
from warehouse.store import Store
from warehouse.wording import command, counted, option


def review(
    store: Store, task: str, scope: Scope, columns: list[str], path: Path | None
) -> pl.DataFrame:
    is_workbook = path is not None and path.suffix.lower() == ".xlsx"
    with published(store) as database:
        require_task(database, task)
        if path:
            output_format(path, "xlsx" if is_workbook else None)
            _refuse_to_lose_labels(database, path)
        classes, separator = task_labels(database, task), label_separator(database, task)
        _refuse_bad_scope(database, task, scope)
        names = [extra_column(database, task, name, "columns") for name in columns]
        picked = pick(database, task, scope).with_row_index("place")
        pointers = list(map(json_pointer, names))
        sheet = database.frame(statement("labels/review_sheet"), picked=picked, pointers=pointers)
    for place, name in enumerate(names):
        # `label` must not take one of the input's columns for one of the sheet's own.
        heading = f"{name} (input)" if find_name(name, sheet.columns) else name
        sheet = sheet.with_columns(
            pl.col("extras").list.get(place, null_on_oob=True).alias(heading)
        )
    sheet = sheet.drop("extras")
    if path and is_workbook:
        from pipeline.labels.spreadsheet import write_workbook

        write_workbook(sheet, classes, path, several=bool(separator))
    elif path:
        write_file([sheet], path)
    return sheet


def _refuse_bad_scope(database: Database, task: str, scope: Scope) -> None:
    if scope.label is not None:
        require_class(database, task, scope.label)
    if scope.topic is not None:
        query = "select coalesce(max(topic), 0) from discoveries where task = $task"
        if not 0 < scope.topic <= (found := database.value(query, task=task)):
            raise UserError(
                f"There is no topic {scope.topic}. {command('discover', task)} has found "
                f"{counted(found, 'topic')}."
            )


def _refuse_to_lose_labels(database: Database, path: Path) -> None:
    """A file is overwritten only if it is known to hold no label that has yet to be taken."""
    if not path.exists() or not path.stat().st_size:
        return
    if database.value(statement("labels/was_taken"), checksum=file_checksum(path)):
        return
    try:
        with temporary_folder() as scratch:
            sheet = read_labels(
                open_source(path, scratch), ReadOptions(), LabelReader(str(path), ",")
            )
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
