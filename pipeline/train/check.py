"""Finds what is wrong with a task's training data."""

from dataclasses import dataclass, replace

import polars as pl

from pipeline.labels.present_names import restate_own
from pipeline.settings import TextSettings
from pipeline.summary import Summary
from pipeline.text.cleaning import clean
from pipeline.train.calibration import calibrate
from pipeline.train.corpus import Corpus
from pipeline.train.evaluation import hold_out
from pipeline.train.recipes import Recipe
from pipeline.train.snapshot import on_corpus, save_tokens
from warehouse.runs import Run
from warehouse.statements import statement
from warehouse.store import Store
from warehouse.workbench import compute

RARE_BELOW = 10
# A low cost keeps the model from bending to the wrong labels of the other folds.
_JUDGE = Recipe({"cost": 0.3})
# From here on, three folds find about as much as five, in half the time.
_MANY_ROWS = 10_000
_JUDGED = {"doc_key": pl.Int64, "suggested": pl.String, "doubt": pl.Float64}


@dataclass(frozen=True)
class Checked(Summary):
    task: str
    rows: int
    rare_classes: pl.DataFrame
    only_in_test: list[str]
    # Training rows with each issue.
    conflicts: int
    overlap: int
    likely_wrong: int
    top_suspects: pl.DataFrame


def check(store: Store, task: str) -> Checked:
    def commit(run: Run, corpus: Corpus, suspects: pl.DataFrame) -> Checked:
        suspects = run.store.frame(statement("training/still_suspect"), suspects=suspects)
        issues = dict(suspects["issue"].value_counts().iter_rows())
        save_tokens(run, corpus, corpus.settings(_JUDGE))
        run.add("checks", task=task)
        run.append("suspects", suspects)
        restate_own(run, task)
        run.counts.update(issues)
        sizes = corpus.labels.lists(corpus.rows["label"]).explode().alias("label")
        return Checked(
            task=task,
            rows=len(corpus.rows),
            rare_classes=sizes.value_counts(name="rows")
            .filter(pl.col("rows") < RARE_BELOW)
            .sort("rows", "label"),
            only_in_test=corpus.unseen_test_labels(),
            conflicts=issues.get("conflict", 0),
            overlap=issues.get("overlap", 0),
            likely_wrong=issues.get("likely_wrong", 0),
            top_suspects=run.store.frame(statement("training/top_suspects"), task=task),
        )

    return on_corpus(store, "check", task, [_JUDGE], find_suspects, commit)


def find_suspects(corpus: Corpus) -> pl.DataFrame:
    training, testing = (
        rows.select("doc_key", "label", plain=clean(rows["text"], TextSettings()))
        for rows in (corpus.rows, corpus.test)
    )
    judged = _judge(corpus)
    return compute(
        statement("training/suspects"), training=training, testing=testing, judged=judged
    )


def _judge(corpus: Corpus) -> pl.DataFrame:
    """Each row's label, as seen by a model that did not learn from it."""
    recipe = _JUDGE.with_values({"folds": 5 if len(corpus.rows) < _MANY_ROWS else 3})
    examples = corpus.examples(corpus.settings(recipe))
    held = hold_out(replace(examples, rows=examples.rows.with_columns(measures=True)))
    if held is None:
        return pl.DataFrame(schema=_JUDGED)
    calibrated = calibrate(held)
    doubt = calibrated.model.decision.doubt(held.scores, held.rows["label"])
    return calibrated.answers.select("doc_key", suggested="predicted", doubt=pl.Series(doubt))
