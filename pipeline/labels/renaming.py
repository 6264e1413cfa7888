"""Renames, merges and retires classes. No stored row changes: the views translate."""

import polars as pl

from pipeline.labels.present_names import current_names, restate
from pipeline.read.label_cells import trimmed
from pipeline.registry.cards import present_card
from pipeline.score.nights import judge_accuracy
from pipeline.tasks import (
    label_separator,
    production_model,
    require_class,
    require_task,
    task_labels,
)
from warehouse.errors import UserError
from warehouse.runs import Run
from warehouse.statements import statement
from warehouse.store import Store
from warehouse.wording import option


def rename_class(store: Store, task: str, old: str, new: str) -> None:
    """Into a class that exists, it is a merge."""
    with store.run("classes", task) as run:
        _require_present(run, task, old)
        name = trimmed(pl.Series([new])).item()
        if name in {None, old}:
            raise UserError(f'Give "{old}" a name that is new to it.')
        refuse_separator(run, task, [name])
        model_id = production_model(run.store, task)
        if model_id and name in present_card(run.store, model_id).calibration.retired:
            raise UserError(
                f'Model {model_id} still knows the retired class "{name}", and would mix the two '
                f"up.\nFirst train with {option('promote', True)}, or choose another name."
            )
        action = "merge" if name in task_labels(run.store, task) else "rename"
        _record(run, task, action, old, name)


def retire_class(store: Store, task: str, label: str) -> None:
    with store.run("classes", task) as run:
        _require_present(run, task, label)
        _record(run, task, "retire", label, None)


def restore_classes(run: Run, task: str, labels: set[str]) -> None:
    """Those that were retired start again, with no texts."""
    names = current_names(run, task)
    for label in sorted(labels & names.retired):
        run.add("class_changes", task=task, action="restore", label=label, new_label=label)


def refuse_separator(run: Run, task: str, labels: list[str]) -> None:
    separator = label_separator(run.store, task)
    if separator and (joined := [name for name in labels if separator in name]):
        raise UserError(
            f'The class "{joined[0]}" has "{separator}" in its name, which stands between '
            f"labels in {task}.\nChoose another name. Nothing was stored."
        )


def _require_present(run: Run, task: str, label: str) -> None:
    require_task(run.store, task)
    names = current_names(run, task)
    if label in names.retired:
        raise UserError(f'The class "{label}" is retired already.')
    if names.of(label) != label:
        raise UserError(f'The class "{label}" is called "{names.of(label)}" now.')
    # The labels of scored files name no class of the task, but may need another name too.
    if not _size(run, task, label):
        require_class(run.store, task, label)


def _size(run: Run, task: str, label: str) -> int:
    return int(run.store.value(statement("labels/class_size"), task=task, label=label))


def _record(run: Run, task: str, action: str, label: str, new_label: str | None) -> None:
    run.counts["documents"] = _size(run, task, label)
    run.add("class_changes", task=task, action=action, label=label, new_label=new_label)
    restate(run, task)
    judge_accuracy(run, task)
