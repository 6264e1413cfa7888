"""A task's classes: listing them, and declaring some before any text has them."""

from dataclasses import replace

import polars as pl

from pipeline.labels.present_names import restate_own
from pipeline.labels.renaming import refuse_separator, restore_classes
from pipeline.labels.sheets import whole_batches
from pipeline.read.fields import as_text, values_of
from pipeline.read.formats import open_table
from pipeline.read.label_cells import LabelReader, trimmed
from pipeline.read.listing import Input
from pipeline.read.options import ReadOptions
from pipeline.read.sample import Sample
from pipeline.read.sources import Source, open_source
from pipeline.tasks import require_task
from warehouse.errors import UserError
from warehouse.reading import published
from warehouse.store import Store
from warehouse.wording import option

_USUAL_COLUMNS = ("label", "class", "name", "category", "intent", "标签", "类别", "라벨", "분류")


def list_classes(store: Store, task: str) -> pl.DataFrame:
    with published(store) as database:
        require_task(database, task)
        query = "select * exclude (task) from classes where task = $task order by label"
        return database.frame(query, task=task)


def declare_classes(store: Store, task: str, table: Input, options: ReadOptions) -> None:
    """A class that is declared again keeps its description, unless it gets another."""
    with store.run("classes", task, create=True) as run:
        source = open_source(table, store.folder.scratch)
        run.inputs[source.name] = source.checksum
        classes = _read(source, options)
        refuse_separator(run, task, classes["label"].to_list())
        restore_classes(run, task, set(classes["label"]))
        run.append("declared_classes", classes, task=task)
        restate_own(run, task)
        run.counts["classes"] = len(classes)


def _read(source: Source, options: ReadOptions) -> pl.DataFrame:
    source, table = open_table(source, replace(options, familiar=("description", *_USUAL_COLUMNS)))
    parts = [pl.DataFrame(schema={"label": pl.String, "description": pl.String})]
    for batch in whole_batches(source, table):
        columns = Sample(source.name, batch.rows)
        label = _label_column(columns, options, table.named)
        about = columns.find("description" if table.named else "2")
        labels = LabelReader(source.name, None).read(batch.rows, [label])
        descriptions = (
            trimmed(as_text(values_of(batch.rows, about))) if about else labels.clear(len(labels))
        )
        parts.append(pl.DataFrame({"label": labels, "description": descriptions}))
    classes = pl.concat(parts).drop_nulls("label").unique(maintain_order=True)
    if classes.is_empty():
        raise UserError(f"{source.name} names no class.")
    if len(twice := classes.filter(pl.col("label").is_duplicated())):
        raise UserError(
            f'{source.name} has two descriptions of "{twice["label"][0]}".\n'
            "Keep one. Nothing was stored."
        )
    return classes


def _label_column(columns: Sample, options: ReadOptions, named: bool) -> str:
    if options.label:
        return columns.require(options.label, "label")
    for name in _USUAL_COLUMNS if named else ("1",):
        if found := columns.find(name):
            return found
    raise UserError(
        f'{columns.source} has no column called "label". It has: {columns.listed}.\n'
        f"Choose one with {option('label')}, or give {option('header', False)} if the first row "
        "is a class too."
    )
