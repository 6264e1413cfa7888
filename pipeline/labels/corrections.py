"""Takes labels for documents that the task has already."""

from dataclasses import dataclass
from difflib import get_close_matches

import polars as pl

from pipeline.labels.sheets import read_labels
from pipeline.models.labels import Labels
from pipeline.read.options import ReadOptions
from pipeline.read.sources import Input, open_source
from pipeline.summary import Summary
from pipeline.tasks import label_separator, require_task, task_labels
from warehouse.errors import UserError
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


def take_labels(
    store: Store, task: str, table: Input, options: ReadOptions, *, new_classes: bool
) -> Labelled:
    """Take every label in the table, or none."""
    with store.run("label", task) as run:
        require_task(run.store, task)
        separator, known = label_separator(run.store, task), task_labels(run.store, task)
        source = open_source(table, store.folder.scratch)
        run.inputs[source.name] = source.checksum
        sheet = read_labels(source, options, separator)
        # A label such as "-other" went out with an apostrophe, lest it be taken for a formula.
        escaped = {f"'{label}": label for label in known if f"'{label}" not in known}
        given = sheet.rows.drop_nulls("label").with_columns(pl.col("label").replace(escaped))
        found = run.store.frame(
            statement("labels/label_targets"), given=given, task=task, by_key=sheet.from_review
        )
        _refuse_faults(found, source.name)
        unknown = sorted(set(Labels.found_in(found["label"], separator).names) - set(known))
        if unknown and not new_classes:
            raise UserError(
                f"{source.name} has labels that {task} does not: {_with_hints(unknown, known)}. "
                f"Nothing was stored.\n"
                f"Mend them, or confirm them with {option('new_classes', True)}."
            )
        found = found.unique("doc_key")
        same = pl.col("label").eq_missing(pl.col("old_label"))
        fresh = found.filter(~same | pl.col("needs_record")).select("doc_key", "label", "origin")
        served = fresh.filter(pl.col("origin") != "label").drop("origin")
        copies = run.store.frame(statement("labels/copies"), given=served, task=task)
        run.append("later_labels", fresh, task=task)
        run.append("later_labels", copies, task=task, origin="copy")
        counts = {
            "changed": len(found.filter(~same)),
            "confirmed": len(found.filter(same)),
            "blank": len(sheet.rows) - len(given),
            "copies": len(copies),
        }
        run.counts.update(counts)
    return Labelled(task, **counts, new_classes=unknown)


def _with_hints(unknown: list[str], known: list[str]) -> str:
    hinted = []
    for name in unknown[:10]:
        close = get_close_matches(name, known, 1)
        hinted.append(f'"{name}" (not "{close[0]}"?)' if close else f'"{name}"')
    return ", ".join(hinted)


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
