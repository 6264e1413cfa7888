"""What `models` shows: each task's models, measured on the rows that they have in common."""

import polars as pl

from pipeline.models.labels import Labels
from pipeline.tasks import task_labels
from pipeline.train.significance import measure
from warehouse.database import Database
from warehouse.statements import statement

_FIGURES = {
    f"{role}_{name}": kind
    for role in ("holdout", "test")
    for name, kind in (("rows", pl.Int64), ("accuracy", pl.Float64), ("macro_f1", pl.Float64))
}


def list_models(database: Database, task: str | None) -> pl.DataFrame:
    models = database.frame(statement("reports/models"), task=task)
    classes = {
        name: Labels(tuple(task_labels(database, name)), separator)
        for name, separator in models["task", "label_separator"].unique().iter_rows()
    }
    rows = {row["model_id"]: row for row in models.drop("label_separator").to_dicts()}
    answers = database.frame(statement("reports/common_answers"), task=task)
    for (model_id, role), pairs in answers.group_by("model_id", "role"):
        row, counts = rows[model_id], pairs["count"].to_numpy()
        figures = measure(pairs["label"], pairs["predicted"], counts[None], classes[row["task"]])
        row[f"{role}_rows"] = int(counts.sum())
        row[f"{role}_accuracy"] = float(figures.accuracy[0])
        row[f"{role}_macro_f1"] = float(figures.macro_f1[0])
    first, last = models[:, :4].schema, models["size_bytes", "trained_at"].schema
    return pl.DataFrame(list(rows.values()), schema={**first, **_FIGURES, **last})
