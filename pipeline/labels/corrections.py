"""Takes labels for documents that the task has already."""

from dataclasses import dataclass, replace
from difflib import get_close_matches

import polars as pl

from pipeline.labels.present_names import Names, current_names
from pipeline.labels.renaming import restore_classes
from pipeline.labels.sheets import read_labels
from pipeline.models.labels import Labels
from pipeline.output import FORMULA
from pipeline.read.label_cells import LabelReader
from pipeline.read.listing import Input
from pipeline.read.options import ReadOptions
from pipeline.read.sources import open_source
from pipeline.score.nights import judge_accuracy
from pipeline.summary import Summary
from pipeline.tasks import label_separator, require_task, task_labels
from warehouse.errors import UserError
from warehouse.runs import Run
from warehouse.statements import statement
from warehouse.store import Store
from warehouse.wording import command, option


@dataclass(frozen=True)
class Labelled(Summary):
    task: str
    changed: int
    # Rows that gave the label that their document had.
    confirmed: int
    blank: int
    # Other documents with the same text as a sheet's row, which got its label too.
    copies: int
    new_classes: list[str]
    run_id: int
    notes: list[str]


def take_labels(
    store: Store, task: str, table: Input, options: ReadOptions, *, new_classes: bool
) -> Labelled:
    """Take every label in the table, or none."""
    with store.run("label", task) as run:
        require_task(run.store, task)
        separator, known = label_separator(run.store, task), task_labels(run.store, task)
        source = open_source(table, store.folder.scratch)
        run.inputs[source.name] = source.checksum
        # A sheet's texts are not stored, and a label that is garbled would be refused as unknown.
        options = replace(options, earlier_encoding=None if new_classes else "latin-1")
        sheet = read_labels(source, options, LabelReader(source.name, separator, known))
        # A label such as "-other" went out with an apostrophe, lest it be taken for a formula.
        escaped = {f"'{label}": label for label in known if f"'{label}" not in known}
        given = sheet.rows.drop_nulls("label").with_columns(pl.col("label").replace(escaped))
        names = current_names(run, task)
        renamed = Names({k: v for k, v in names.renamed.items() if k not in names.retired})
        given = given.with_columns(renamed.as_labels(given["label"], separator))
        found = run.store.frame(
            statement("labels/label_targets"),
            given=given,
            task=task,
            by_key=sheet.from_review,
            formula=FORMULA,
        )
        _refuse_faults(found, source.name)
        unknown = sorted(set(Labels.found_in(found["label"], separator).names) - set(known))
        if unknown and not new_classes:
            raise UserError(
                f"{source.name} has labels that {task} does not: "
                f"{_with_hints(unknown, known, names)}. Nothing was stored.\n"
                f"Mend them, or confirm them with {option('new_classes', True)}."
            )
        restore_classes(run, task, set(unknown))
        found = found.unique("doc_key")
        same = pl.col("label").eq_missing(pl.col("old_label"))
        fresh = found.filter(~same | pl.col("needs_record")).select("doc_key", "label", "origin")
        served = fresh.filter(pl.col("origin") != "label").drop("origin")
        copies = run.store.frame(statement("labels/copies"), given=served, task=task)
        run.append("later_labels", fresh, task=task, given_by=run.run_id, split="train")
        run.append("later_labels", copies, task=task, given_by=run.run_id, origin="copy")
        notes = _on_renaming(run, task, found, known) + [
            alarm.sentence for alarm in judge_accuracy(run, task)
        ]
        counts = {
            "changed": len(found.filter(~same)),
            "confirmed": len(found.filter(same)),
            "blank": len(sheet.rows) - len(given),
            "copies": len(copies),
        }
        run.counts.update(counts)
    return Labelled(task, **counts, new_classes=unknown, run_id=run.run_id, notes=notes)


def _with_hints(unknown: list[str], known: list[str], names: Names) -> str:
    hinted = []
    for name in unknown[:10]:
        hint = "".join(f' (not "{close}"?)' for close in get_close_matches(name, known, 1))
        hinted.append(f'"{name}"' + (" (retired)" if name in names.retired else hint))
    return ", ".join(hinted)


def _on_renaming(run: Run, task: str, found: pl.DataFrame, known: list[str]) -> list[str]:
    """Models keep the old name of a class whose texts were all moved, and seem to be wrong."""
    moves = found.drop_nulls("old_label").group_by("old_label").agg(pl.col("label").unique())
    moves = moves.filter(pl.col("label").list.len() == 1).explode("label").sort("old_label")
    query = "select label from classes where task = $task and documents > 0"
    emptied = set(known) - set(run.store.column(query, task=task))
    return [
        f'All texts of "{old}" are now "{label}". If the class was renamed or merged, say so with '
        f"{option('rename')} of {command('classes', task)}, and the models will follow."
        for old, label in moves.iter_rows()
        if old in emptied
    ]


def _refuse_faults(found: pl.DataFrame, name: str) -> None:
    faults = found.drop_nulls("fault").sort("line")
    if len(faults):
        listed = "".join(
            f"  line {line} {fault}\n"
            for line, fault in faults.head(10).select("line", "fault").iter_rows()
        )
        raise UserError(
            f"{len(faults):,} rows of {name} cannot be taken, so nothing was stored.\n{listed}"
            f"Empty their label cells, or write a fresh sheet with {command('review')}."
        )
