"""Takes back the labels that a run gave, or the merging or retiring of a class."""

from dataclasses import dataclass

from pipeline.labels.present_names import restate
from pipeline.score.nights import judge_accuracy
from pipeline.summary import Summary
from pipeline.tasks import require_task
from warehouse.errors import UserError
from warehouse.runs import Run
from warehouse.statements import statement
from warehouse.store import Store
from warehouse.wording import command, option


@dataclass(frozen=True)
class Undone(Summary):
    task: str
    undone_run_id: int
    # The documents that are as they were before that run.
    restored: int
    # Those that have been labelled again since, and keep that label.
    relabelled: int
    # The models that learnt from a label that is now taken back.
    taught_models: list[int]
    run_id: int


def undo_run(store: Store, task: str, undone: int) -> Undone:
    with store.run("label", task) as run:
        require_task(run.store, task)
        _refuse_if_not_undoable(run, task, undone)
        before = run.store.frame(statement("labels/standing_labels"), task=task)
        given = run.store.frame(statement("labels/given_by_run"), run=undone)
        run.add("undone_runs", undone_run_id=undone)
        restate(run, task)
        after = run.store.frame(statement("labels/standing_labels"), task=task)
        restored = after.join(before, on=after.columns, how="anti", nulls_equal=True)
        lost = before.join(after, on="doc_key", how="anti").select("doc_key")
        restored = restored.join(lost, on="doc_key", how="full", coalesce=True)
        history = restored.select("doc_key", "label")
        run.append("later_labels", history, task=task, origin="undo", given_by=run.run_id)
        judge_accuracy(run, task)
        taught = run.store.column(
            statement("labels/mistaught_models"), restored=history, run=undone
        )
        counts = {"restored": len(restored), "relabelled": len(given.filter(stands=False))}
        run.counts.update(counts)
    return Undone(task, undone, **counts, taught_models=taught, run_id=run.run_id)


def _refuse_if_not_undoable(run: Run, task: str, undone: int) -> None:
    found = run.store.rows(statement("labels/undoable"), task=task, run=undone)
    if not found:
        raise UserError(f"{task} has no run {undone}. The view `runs` lists those that it has.")
    [about] = found
    if about["undone_by"]:
        raise UserError(f"Run {undone} was taken back already, by run {about['undone_by']}.")
    if about["action"] == "rename":
        raise UserError(
            f"Run {undone} renamed a class. Give it its name back with {option('rename')}."
        )
    if about["name_taken_by"]:
        raise UserError(
            f"Run {undone} cannot be taken back, as run {about['name_taken_by']} has given its "
            "class's name to another.\nThe view `label_history` still has the old labels."
        )
    if about["is_undo"]:
        raise UserError(f"Run {undone} is an undo. Give the file to {command('label')} again.")
    if about["action"] not in {"merge", "retire"} and not about["gave_labels"]:
        raise UserError(
            f"Run {undone} gave no labels. The view `label_history` has each one's run."
        )
