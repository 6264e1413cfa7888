"""What a task remembers from its earlier files."""

import msgspec

from pipeline.labels.present_names import Names
from pipeline.load.options import LoadOptions
from pipeline.read.columns import Columns, Expectation
from pipeline.tasks import label_separator, task_labels
from warehouse.database import Database
from warehouse.errors import UserError
from warehouse.statements import statement
from warehouse.wording import option


def remembered_columns(store: Database, task: str) -> dict[str, Columns]:
    """Those that `load` and `score` each chose last."""
    remembered = store.frame(statement("load/remembered"), task=task).iter_rows()
    return {command: msgspec.json.decode(columns, type=Columns) for command, columns in remembered}


def expectation_of(store: Database, task: str, options: LoadOptions, names: Names) -> Expectation:
    choices = remembered_columns(store, task)
    labels, separator = task_labels(store, task), label_separator(store, task)
    asked = options.read.multi_label
    differs = asked is not None and (asked or None) != separator
    if differs and store.value(statement("load/has_used_labels"), task=task):
        was = f'multi-label, with "{separator}" between labels' if separator else "single-label"
        raise UserError(
            f"The task {task} is {was}.\nLeave out {option('multi_label')}, or start a new task."
        )
    return Expectation(
        remembered=choices.get("score" if options.nightly else "load", Columns()),
        loaded=choices.get("load", Columns()),
        labels=frozenset({*labels, *names.renamed, *names.retired}),
        labelled=options.split in {"train", "test"},
        label_separator=asked or separator,
        encoding=store.value(statement("load/earlier_encoding"), task=task),
        nightly=options.split == "new",
    )
