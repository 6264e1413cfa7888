"""One HTML page about a model. It has no scripts, and refers to nothing outside itself."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from pipeline.models.model import Model
from pipeline.models.storage import load_model
from pipeline.output import check_destination, whole_file
from pipeline.report.charts import Chart, Line, heat_map
from pipeline.tasks import chosen_model
from warehouse.database import Database
from warehouse.reading import published
from warehouse.store import Warehouse

_TERMS_A_CLASS = 10
_TERMS_IN_ALL = 30


def write_report(warehouse: Warehouse, task: str, model_id: int | None, path: Path) -> int:
    check_destination(path)
    with published(warehouse) as database:
        model_id = chosen_model(database, task, model_id)
        facts = _facts(database, task, model_id)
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
    return model_id


def _facts(database: Database, task: str, model_id: int) -> dict[str, Any]:
    model = load_model(database, model_id)
    # Hides the view behind the rows that this page needs, so that they are worked out only once.
    database.execute(
        "create temp table evaluations as from main.evaluations where task = $task", task=task
    )
    summary = {row["role"]: row for row in database.rows("training/summary.sql", model_id=model_id)}
    role = next((role for role in ("test", "holdout", *summary) if role in summary), None)
    scope = {
        "task": task,
        "model_id": model_id,
        "role": role,
        "separator": model.card.label_separator,
    }

    def frame(query: str) -> pl.DataFrame:
        return database.frame(query, most=60, **scope)

    reliability, nights = frame("reports/reliability.sql"), frame("reports/nights.sql")
    gaps = (reliability["confidence"] - reliability["accuracy"]).abs() * reliability["count"]
    about = frame("from models where model_id = $model_id").row(0, named=True)
    settings = json.loads(about["settings"])
    return {
        "task": task,
        "model": about,
        "settings": settings.pop("options") | settings,
        "role": role,
        "summary": summary,
        "calibration_error": float(gaps.sum()) / max(int(reliability["count"].sum()), 1),
        "classes": frame("reports/classes.sql").to_dicts(),
        "heat_map": heat_map(frame("reports/confusion.sql")),
        "pairs": frame("reports/confused_pairs.sql").to_dicts(),
        "label_counts": frame("reports/label_counts.sql").to_dicts(),
        "leaderboard": frame("reports/leaderboard.sql").to_dicts(),
        "terms": _important_terms(model),
        "confidence_charts": _confidence_charts(frame("reports/coverage.sql"), reliability),
        "epoch_charts": _epoch_charts(
            frame("from epochs where model_id = $model_id order by epoch")
        ),
        "nights": nights.reverse().head(14).to_dicts(),
        "night_charts": _night_charts(nights),
    }


def _important_terms(model: Model) -> dict[str | None, list[tuple[str, float]]]:
    """For each class, or under None for the whole model: terms, each with its share of the top."""
    importance = model.classifier.importance()
    if importance is None:
        return {}
    terms = model.vocabulary.terms
    # Fragments of words and one-off terms tell a reader little.
    documents = terms["documents"].to_numpy()
    readable = (terms["family"] != "subwords").to_numpy() & (documents >= min(3, documents.max()))
    names: list[str | None] = [None] if importance.shape[1] == 1 else [*model.card.labels]
    count = _TERMS_IN_ALL if len(names) == 1 else _TERMS_A_CLASS
    tops = {}
    for name, column in zip(names, importance.T, strict=True):
        column = column * readable
        best = [int(i) for i in np.argsort(-column, kind="stable")[:count] if column[i] > 0]
        tops[name] = [(terms["term"][i], float(column[i] / column[best[0]])) for i in best]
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


def _night_charts(nights: pl.DataFrame) -> list[Chart]:
    def lines(*columns: str) -> list[Line]:
        known = {column: nights.drop_nulls(column) for column in columns}
        return [
            Line(c.replace("_", " "), rows["run_id"], rows[c])
            for c, rows in known.items()
            if len(rows)
        ]

    if len(nights) < 2:
        return []
    shares = lines("confidence", "accuracy", "unknown_terms", "label_mix")
    return [Chart("Volume", "run", lines("volume")), Chart("Measures", "run", shares, "y")]
