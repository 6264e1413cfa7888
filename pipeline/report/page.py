"""One HTML page about a model. It has no scripts, and refers to nothing outside itself."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from pipeline.features.bag import Floats
from pipeline.models.model import Model
from pipeline.output import check_destination, whole_file
from pipeline.read.names import json_pointer
from pipeline.registry.stored import load_model
from pipeline.report.charts import Chart, Line, heat_map
from pipeline.summary import Summary
from pipeline.tasks import chosen_model, extra_column
from pipeline.train.significance import with_intervals
from warehouse.database import Database
from warehouse.reading import published
from warehouse.statements import statement
from warehouse.store import Store

_TERMS_A_CLASS = 10
_TERMS_IN_ALL = 30
_VALUES_SHOWN = 100


@dataclass(frozen=True)
class Report(Summary):
    file: str
    model_id: int
    # The figures by one of the input's other columns, if one was named.
    by: pl.DataFrame | None = None


def write_report(
    store: Store, task: str, model_id: int | None, path: Path, by: str | None
) -> Report:
    check_destination(path)
    with published(store) as database:
        model_id = chosen_model(database, task, model_id)
        facts = _facts(database, task, model_id)
        groups = _by_column(database, task, model_id, by) if by else None
    facts["by"] = None
    if groups is not None:
        shown = groups.head(_VALUES_SHOWN).to_dicts()
        facts["by"] = {"column": by, "rows": shown, "left_out": len(groups) - len(shown)}
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["percent"] = lambda share: "–" if share is None else f"{share:.1%}"
    templates.filters["thousands"] = lambda number: "–" if number is None else f"{number:,.0f}"
    with whole_file(path) as file:
        file.write(templates.get_template("report.html").render(facts).encode())
    return Report(str(path), model_id, groups)


def _by_column(database: Database, task: str, model_id: int, wanted: str) -> pl.DataFrame:
    name = extra_column(database, task, wanted, "by")
    return database.frame(
        statement("reports/by_column"), task=task, model_id=model_id, pointer=json_pointer(name)
    )


def _facts(database: Database, task: str, model_id: int) -> dict[str, Any]:
    model = load_model(database, model_id)
    # Hides the view behind the rows that this page needs, so that they are worked out only once.
    database.execute(
        "create temp table evaluations as from main.evaluations where task = $task", task=task
    )
    figures = with_intervals(database.frame(statement("training/summary"), model_id=model_id))
    summary = {row["role"]: row for row in figures.to_dicts()}
    role = next((role for role in ("test", "holdout", *summary) if role in summary), None)
    evaluation = {"model_id": model_id, "role": role}
    separator = model.card.label_separator

    def frame(name: str, **parameters: object) -> pl.DataFrame:
        return database.frame(statement(f"reports/{name}"), **parameters)

    reliability, nights = frame("reliability", **evaluation), frame("nights", task=task, most=60)
    gaps = (reliability["confidence"] - reliability["accuracy"]).abs() * reliability["count"]
    [about] = database.rows("from models where model_id = $model_id", model_id=model_id)
    epochs = database.frame("from epochs where model_id = $id order by epoch", id=model_id)
    settings = json.loads(about["settings"])
    return {
        "task": task,
        "model": about,
        "settings": settings.pop("options") | settings,
        "role": role,
        "summary": summary,
        "calibration_error": float(gaps.sum()) / max(int(reliability["count"].sum()), 1),
        "classes": frame("classes", **evaluation).to_dicts(),
        "heat_map": heat_map(frame("confusion", **evaluation, separator=separator)),
        "pairs": frame("confused_pairs", **evaluation).to_dicts(),
        "label_counts": frame("label_counts", model_id=model_id, separator=separator).to_dicts(),
        "leaderboard": frame("leaderboard", task=task).to_dicts(),
        "terms": _important_terms(model),
        "confidence_charts": _confidence_charts(frame("coverage", **evaluation), reliability),
        "epoch_charts": _epoch_charts(epochs),
        "learning_curve": _learning_curve(frame("learning_curve", task=task, kind=about["kind"])),
        "nights": nights.reverse().head(14).to_dicts(),
        "night_charts": _night_charts(nights),
    }


def _important_terms(model: Model) -> dict[str | None, list[tuple[str, float]]]:
    """For each class, or under None for the whole model: terms, each with its share of the top."""
    terms, kind = model.terms, model.classifier
    # Fragments of words and one-off terms tell a reader little.
    documents = terms["documents"].to_numpy()
    readable = terms["family"].is_in(["characters", "words"]).to_numpy()
    readable = np.flatnonzero(readable & (documents >= min(3, documents.max(initial=0))))

    def top(importance: Floats, count: int) -> list[tuple[str, float]]:
        useful = readable[importance[readable] > 0]
        best = useful[np.argsort(-importance[useful], kind="stable")[:count]].tolist()
        return [(terms["term"][i], float(importance[i] / importance[best[0]])) for i in best]

    if (overall := kind.importance()) is not None:
        return {None: top(overall, _TERMS_IN_ALL)}
    tops: dict[str | None, list[tuple[str, float]]] = {}
    outputs = np.array(model.card.labels, object)
    for name in model.classes:  # A merged class has several outputs.
        own = [kind.class_importance(int(output)) for output in np.flatnonzero(outputs == name)]
        if known := [each for each in own if each is not None]:
            tops[name] = top(np.max(known, axis=0), _TERMS_A_CLASS)
    return tops


def _confidence_charts(coverage: pl.DataFrame, reliability: pl.DataFrame) -> list[Chart]:
    if coverage.is_empty():
        return []
    ideal = Line("ideal", pl.Series([0, 1]), pl.Series([0, 1]), guide=True)
    return [
        Chart(
            "Accuracy against coverage",
            "share of answers accepted, surest first",
            [Line("accuracy", *coverage)],
            percent="xy",
        ),
        Chart(
            "Reliability",
            "confidence",
            [Line("accuracy", reliability["confidence"], reliability["accuracy"]), ideal],
            percent="xy",
        ),
    ]


def _epoch_charts(epochs: pl.DataFrame) -> list[Chart]:
    def chart(title: str, column: str, percent: str) -> Chart:
        names = {"training": column, "validation": f"validation_{column}"}
        return Chart(
            title, "epoch", [Line(n, epochs["epoch"], epochs[c]) for n, c in names.items()], percent
        )

    return [chart("Loss", "loss", ""), chart("Accuracy", "accuracy", "y")] if len(epochs) else []


def _learning_curve(models: pl.DataFrame) -> Chart | None:
    if len(models) < 2:
        return None
    models = with_intervals(models)
    ends = {"at least": "accuracy_low", "at most": "accuracy_high"}
    guides = [Line(name, models["labels"], models[end], guide=True) for name, end in ends.items()]
    lines = [Line("accuracy", models["labels"], models["accuracy"]), *guides]
    return Chart("Accuracy against labels", "labelled texts", lines, "y")


def _night_charts(nights: pl.DataFrame) -> list[Chart]:
    nights = nights.with_row_index("night", 1)

    def lines(*columns: str) -> list[Line]:
        known = {column: nights.drop_nulls(column) for column in columns}
        return [
            Line(c.replace("_", " "), rows["night"], rows[c])
            for c, rows in known.items()
            if len(rows)
        ]

    if len(nights) < 2:
        return []
    shares = lines("confidence", "accuracy", "unknown_terms", "label_mix")
    return [Chart("Volume", "night", lines("volume")), Chart("Measures", "night", shares, "y")]
