"""`forget` and `prune`: the only code that deletes from the record."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

import polars as pl

from pipeline.read.sources import printable
from pipeline.tasks import require_run, require_task
from warehouse.errors import UserError
from warehouse.runs import Run
from warehouse.store import Warehouse


@dataclass(frozen=True)
class Selection:
    """Documents with these ids, from these files, or loaded or scored by these runs."""

    ids: list[str] = field(default_factory=list)
    sources: list[Path] = field(default_factory=list)
    runs: list[int] = field(default_factory=list)


@dataclass(frozen=True)
class Erasure:
    documents: int
    # The rows to delete from each table of the store.
    rows: dict[str, int]
    done: bool = False


Confirm = Callable[[Erasure], bool]
Doomed = dict[str, str]


def forget(warehouse: Warehouse, task: str, selection: Selection, confirm: Confirm) -> Erasure:
    """Erase documents everywhere, leaving only what it takes to refuse them if they come again."""
    ids = pl.Series("doc_id", selection.ids, pl.String)

    def choose(run: Run) -> Doomed:
        require_task(run.store, task)
        asked, paths = ids.to_frame(), [_loaded_path(run, path) for path in selection.sources]
        for run_id in selection.runs:
            require_run(run.store, task, run_id)
        run.execute("upkeep/forgotten_sources.sql", paths=paths, runs=selection.runs)
        run.execute("upkeep/forgotten_documents.sql", asked=asked, paths=paths, runs=selection.runs)
        if missing := run.store.column("from asked anti join doomed using (doc_id)", asked=asked):
            raise UserError(
                f"Nothing was erased, as these ids are not in {task}: {', '.join(missing)}."
            )
        run.execute("upkeep/forgotten_rejects.sql", asked=asked)
        return {
            **_by_column(run, "doc_key", "doomed"),
            "rejected_rows": "rowid in (from doomed_rejects)",
        }

    def leave_record(run: Run) -> None:
        run.execute("upkeep/bury.sql")
        run.execute("upkeep/note_quoting_runs.sql")
        run.execute("upkeep/blank_quoting_errors.sql")

    # An id may itself be personal, such as an e-mail address.
    hidden = [
        "(id)" if word.partition("=")[2] in selection.ids or word in selection.ids else word
        for word in warehouse.arguments
    ]
    erasure = _erase(
        replace(warehouse, arguments=hidden), "forget", task, choose, confirm, leave_record
    )
    if not erasure.rows:
        raise UserError(
            f"Nothing in {task} matches, so nothing was erased. See the views `sources` and `runs`."
        )
    return erasure


def prune(warehouse: Warehouse, task: str | None, before: datetime, confirm: Confirm) -> Erasure:
    """Drop old unlabelled `new` documents, and old models that nothing kept refers to."""

    def choose(run: Run) -> Doomed:
        if task is not None:
            require_task(run.store, task)
        run.execute("upkeep/old_documents.sql", before=before.isoformat())
        run.execute("upkeep/old_models.sql", before=before.isoformat())
        doomed = _by_column(run, "doc_key", "doomed")
        for table, condition in _by_column(run, "model_id", "doomed_models").items():
            doomed[table] = f"{doomed.get(table, 'false')} or {condition}"
        doomed["token_lines"] += (
            " or tokenizing in (select tokenizing from doomed_models where last_user)"
        )
        return doomed

    def leave_record(run: Run) -> None:
        run.execute("insert into record.pruned_models select $run_id, model_id from doomed_models")

    return _erase(warehouse, "prune", task, choose, confirm, leave_record)


def _loaded_path(run: Run, path: Path) -> str:
    names = {"path": printable(path.resolve()), "given": printable(path)}
    found: list[str] = run.store.column("upkeep/named_sources.sql", task=run.task, **names)
    if len(found) != 1:
        meant = f"It could be: {', '.join(found)}." if found else "The view `sources` lists them."
        raise UserError(f"Nothing was erased, as {path} is not one file of {run.task}. {meant}")
    return found[0]


def _erase(
    warehouse: Warehouse,
    command: str,
    task: str | None,
    choose: Callable[[Run], Doomed],
    confirm: Confirm,
    leave_record: Callable[[Run], None],
) -> Erasure:
    # The lock is given back while a person makes up their mind, lest the night's job wait for them.
    with warehouse.writer(command) as writer, writer.rehearsal(command, task) as run:
        plan = _count(run, choose(run))
    if not plan.rows or not confirm(plan):
        return plan
    with warehouse.run(command, task) as run:
        doomed = choose(run)
        if _count(run, doomed) != plan:
            raise UserError(
                "The warehouse changed meanwhile, so nothing was erased. Run this again."
            )
        leave_record(run)
        for table in plan.rows:
            rows = f"from record.{table} where {doomed[table]}"
            tally = f"select $run_id, run_id, '{table}', count(*) {rows} group by run_id"
            run.execute(f"insert into record.deletions {tally}")
            run.execute(f"delete {rows}")
        run.count({"documents": plan.documents})
    return replace(plan, done=True)


def _by_column(run: Run, column: str, listed_in: str) -> Doomed:
    """Found from the catalogue, so that a table added later cannot be overlooked."""
    tables = run.store.column("upkeep/tables_with.sql", column=column)
    return dict.fromkeys(tables, f"{column} in (select {column} from {listed_in})")


def _count(run: Run, doomed: Doomed) -> Erasure:
    counts = {
        table: run.store.value(f"select count(*) from record.{table} where {condition}")
        for table, condition in doomed.items()
    }
    documents = run.store.value("select count(distinct (task, doc_id)) from doomed")
    return Erasure(documents, {table: count for table, count in sorted(counts.items()) if count})
