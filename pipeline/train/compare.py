"""Trains several kinds on the same rows, and ranks them."""

from dataclasses import dataclass, replace

import polars as pl

from pipeline.models.kinds import KINDS, kind_named
from pipeline.train.corpus import Corpus
from pipeline.train.recipes import Recipe, build_recipe, option_names, parse_assignments
from pipeline.train.significance import Estimate, resample
from pipeline.train.training import train_model
from warehouse.errors import UserError
from warehouse.runs import Run
from warehouse.store import Warehouse

# The kinds that need an extra are slow as well, so they are compared only when named.
USUAL_KINDS = [name for name in KINDS if not kind_named(name).needs]


@dataclass(frozen=True)
class Comparison:
    task: str
    held_out_rows: int
    leaderboard: pl.DataFrame
    notes: list[str]


def contenders(
    kinds: list[str], recipe: str | None, assignments: list[str], folds: int | None
) -> list[Recipe]:
    """Each kind takes the shared settings, and those of its own."""
    if "model" in parse_assignments(assignments):
        raise UserError("Name the kinds to compare with --model, not with --set.")
    kinds = list(dict.fromkeys(kinds or USUAL_KINDS))
    owned = {kind: set(option_names(kind)) for kind in kinds}

    def for_kind(kind: str) -> list[str]:
        foreign = set().union(*owned.values()) - owned[kind]
        return [each for each in assignments if each.partition("=")[0].strip() not in foreign]

    built = [build_recipe(recipe, kind, for_kind(kind), folds=folds) for kind in kinds]
    return [replace(each, search=False) for each in built]


def compare(warehouse: Warehouse, task: str, recipes: list[Recipe], *, named: bool) -> Comparison:
    """Unless the kinds were `named`, those that cannot do the task are left out."""
    with warehouse.run("compare", task) as run:
        corpus, notes = Corpus(run), []
        if corpus.labels.separator and not named:
            unable = [recipe.kind for recipe in recipes if not kind_named(recipe.kind).multi_label]
            recipes = [recipe for recipe in recipes if recipe.kind not in unable]
            notes.append(f"Left out, as they cannot give several labels: {', '.join(unable)}.")
        folds = max(corpus.settings(recipe).folds or 0 for recipe in recipes) or None
        trained = [
            train_model(run, corpus, recipe.with_values({"folds": folds})) for recipe in recipes
        ]
        rows = _rank(run, [each.model_id for each in trained], corpus.labels.separator)
        leaderboard = run.store.frame("reports/leaderboard.sql", task=task)
        return Comparison(task, rows, leaderboard, notes + trained[0].notes)


def _rank(run: Run, model_ids: list[int], separator: str | None) -> int:
    query = "from evaluations where model_id = $model_id and role = 'holdout' order by doc_key"
    answers = [run.store.frame(query, model_id=model_id) for model_id in model_ids]
    if answers[0].is_empty():
        raise UserError(
            "There are too few training rows to hold any out, so nothing can be compared."
        )
    figures = resample(answers[0]["label"], [each["predicted"] for each in answers], separator)
    ranked = sorted(zip(model_ids, figures, strict=True), key=lambda pair: -pair[1].macro_f1[0])
    for rank, (model_id, own) in enumerate(ranked, 1):
        accuracy, macro_f1 = Estimate.of(own.accuracy), Estimate.of(own.macro_f1)
        run.add(
            "rankings",
            task=run.task,
            model_id=model_id,
            rank=rank,
            accuracy=accuracy.value,
            accuracy_low=accuracy.low,
            accuracy_high=accuracy.high,
            macro_f1=macro_f1.value,
            macro_f1_low=macro_f1.low,
            macro_f1_high=macro_f1.high,
            behind_leader=own.gain_over(ranked[0][1]).high < 0,
        )
    return len(answers[0])
