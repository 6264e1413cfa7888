"""Facts about a task."""

from difflib import get_close_matches
from typing import TYPE_CHECKING

from pipeline.read.names import find_name
from warehouse.database import Database
from warehouse.errors import UserError
from warehouse.statements import statement
from warehouse.wording import command, option

if TYPE_CHECKING:
    import polars as pl


def task_names(database: Database) -> list[str]:
    return database.column("select task from internal.tasks order by task")


def require_task(database: Database, task: str) -> None:
    if task not in (names := task_names(database)):
        known = f"The tasks are: {', '.join(names)}." if names else "There is none yet."
        raise UserError(
            f'There is no task called "{task}". {known}\nStart one with {command("load")}.'
        )


def label_separator(database: Database, task: str) -> str | None:
    """What stands between a document's labels, or None if the task is single-label."""
    query = "select label_separator from internal.tasks where task = $task"
    separator: str | None = database.value(query, task=task)
    return separator


def task_labels(database: Database, task: str) -> list[str]:
    """Every class that the task has met, by its present name, unless it is retired."""
    separator = label_separator(database, task)
    return database.column(statement("load/task_labels"), task=task, separator=separator)


def require_class(database: Database, task: str, label: str) -> None:
    if label not in (known := task_labels(database, task)):
        close = "".join(f' Did you mean "{each}"?' for each in get_close_matches(label, known, 1))
        raise UserError(
            f'{task} has no class "{label}".{close} {command("classes", task)} lists them.'
        )


def extra_column(database: Database, task: str, wanted: str, given_by: str) -> str:
    """The input's column, kept in `extra`, that a user means with the option `given_by`."""
    query = (
        "select distinct unnest(extra_columns) from record.sources where task = $task order by 1"
    )
    names = database.column(query, task=task)
    if (name := find_name(wanted, names)) is None:
        raise UserError(
            f'The files of {task} have no other column called "{wanted}". They have: '
            f"{', '.join(names) or 'none'}.\nChoose one with {option(given_by)}."
        )
    return name


def production_model(database: Database, task: str) -> int | None:
    query = "select model_id from internal.production where task = $task"
    model_id: int | None = database.value(query, task=task)
    return model_id


def chosen_model(database: Database, task: str, model_id: int | None = None) -> int:
    """The model that was named, if it is the task's, or else the one in production."""
    require_task(database, task)
    if model_id is None:
        if (model_id := production_model(database, task)) is None:
            raise UserError(
                f"The task {task} has no model in production.\n"
                f"Train one with {command('train', task)}."
            )
        return model_id
    if model_id not in (own := task_models(database, task)):
        listed = ", ".join(map(str, own)) or "none"
        raise UserError(f"The task {task} has no model {model_id}. Its models are: {listed}.")
    return model_id


def task_models(database: Database, task: str) -> list[int]:
    query = "select model_id from record.model_cards where task = $task order by model_id"
    return database.column(query, task=task)


def require_run(database: Database, task: str, run_id: int) -> None:
    query = "select command from record.run_starts where run_id = $run and task = $task"
    if database.value(query, run=run_id, task=task) not in {"load", "score"}:
        raise UserError(
            f"Run {run_id} did not load or score {task}. The view `runs` lists those that did."
        )


def still_stored(store: Database, rows: "pl.DataFrame") -> "pl.DataFrame":
    """Those whose doc_key has not been erased."""
    query = "select doc_key from record.document_versions where doc_key in (from wanted)"
    return rows.join(store.frame(query, wanted=rows.select("doc_key")), on="doc_key", how="semi")
