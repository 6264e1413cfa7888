"""Finds what is wrong with a task's training data."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from pipeline.settings import TextSettings
from pipeline.text.cleaning import clean
from pipeline.train.calibration import calibrate
from pipeline.train.corpus import Corpus
from pipeline.train.evaluation import hold_out
from pipeline.train.recipes import Recipe
from warehouse.store import Warehouse

RARE_BELOW = 10
_SUSPECT = {"doc_key": pl.Int64, "suggested": pl.String, "doubt": pl.Float64}


@dataclass(frozen=True)
class Checked:
    task: str
    rows: int
    rare_classes: pl.DataFrame
    only_in_test: list[str]
    # Training rows with each issue.
    conflicts: int
    overlap: int
    likely_wrong: int
    top_suspects: pl.DataFrame


def check(warehouse: Warehouse, task: str) -> Checked:
    with warehouse.run("check", task) as run:
        corpus = Corpus(run)
        plain = [
            rows.select("doc_key", "label", plain=clean(rows["text"], TextSettings()))
            for rows in (corpus.rows, corpus.test)
        ]
        run.add("checks", task=task)
        run.execute(
            "training/suspects.sql", training=plain[0], testing=plain[1], judged=_judge(corpus)
        )
        issues = dict(
            run.store.frame(
                "select issue, count(*) from label_issues where task = $task group by all",
                task=task,
            ).iter_rows()
        )
        run.count(issues)
        sizes = (
            corpus.labels.lists(corpus.rows["label"])
            .explode()
            .alias("label")
            .value_counts(name="rows")
        )
        return Checked(
            task=task,
            rows=len(corpus.rows),
            rare_classes=sizes.filter(pl.col("rows") < RARE_BELOW).sort("rows", "label"),
            only_in_test=corpus.unseen_test_labels(),
            conflicts=issues.get("conflict", 0),
            overlap=issues.get("overlap", 0),
            likely_wrong=issues.get("likely_wrong", 0),
            top_suspects=run.store.frame("training/top_suspects.sql", task=task),
        )


def _judge(corpus: Corpus) -> pl.DataFrame:
    """Each row's label, as seen by a model that did not learn from it."""
    # A low cost keeps the model from bending to the wrong labels of the other folds.
    settings = corpus.settings(Recipe({"folds": 5, "cost": 0.3}))
    held = hold_out(corpus.examples(settings), settings)
    if held is None:
        return pl.DataFrame(schema=_SUSPECT)
    calibrated = calibrate(held)
    chances = calibrated.model.card.decision.probabilities(held.scores)
    given = corpus.labels.indicator(held.rows["label"]).toarray() > 0
    least_likely_given = np.where(given, chances, 1).min(axis=1)
    likeliest_other = np.where(given, 0, chances).max(axis=1)
    doubt = likeliest_other / (likeliest_other + least_likely_given.astype(float) + 1e-30)
    if corpus.labels.separator:  # Here the chances are independent, and may all be low.
        doubt = np.minimum(doubt, 0.5 + likeliest_other / 2)
    return calibrated.answers.select("doc_key", suggested="predicted", doubt=pl.Series(doubt))
