"""Trains several kinds on the same rows, and ranks them."""

from dataclasses import dataclass, replace
from os import PathLike

import polars as pl

from pipeline.models.kinds import KINDS, kind_named
from pipeline.models.labels import Labels
from pipeline.summary import Summary
from pipeline.train.corpus import Corpus
from pipeline.train.learning import Learnt, learn
from pipeline.train.recipes import Recipe, Values, build_recipe, option_names
from pipeline.train.significance import Estimate, resample
from pipeline.train.snapshot import on_corpus
from pipeline.train.training import save_learnt
from warehouse.errors import UserError
from warehouse.runs import Run
from warehouse.statements import statement
from warehouse.store import Store
from warehouse.wording import option

# The kinds that need an extra are slow as well, so they are compared only when named.
USUAL_KINDS = [name for name in KINDS if not kind_named(name).needs]

# A model, and its row of `rankings`.
Ranked = tuple[Learnt, dict[str, object]]


@dataclass(frozen=True)
class Comparison(Summary):
    task: str
    held_out_rows: int
    leaderboard: pl.DataFrame
    notes: list[str]


def compare(
    store: Store, task: str, kinds: list[str], recipe: str | PathLike[str] | None, values: Values
) -> Comparison:
    """Unless kinds are named, it takes the usual ones that can do the task."""
    recipes = _contenders(kinds or USUAL_KINDS, recipe, values)

    def compute(corpus: Corpus) -> list[Ranked]:
        able = recipes if kinds else [each for each in recipes if corpus.suits(each.kind)]
        folds = max(corpus.settings(each).folds or 0 for each in able) or None
        alike = [
            each if corpus.settings(each).folds == folds else each.with_values({"folds": folds})
            for each in able
        ]
        return _rank(corpus, [learn(corpus, each) for each in alike])

    def commit(run: Run, corpus: Corpus, ranked: list[Ranked]) -> Comparison:
        for learnt, ranking in ranked:
            run.add(
                "rankings", task=task, model_id=save_learnt(run, task, corpus, learnt), **ranking
            )
        first, _ = ranked[0]
        assert first.holdout is not None
        notes = first.notes
        if unable := [each.kind for each in recipes if not corpus.suits(each.kind)]:
            notes = [f"Left out, as they cannot give several labels: {', '.join(unable)}.", *notes]
        leaderboard = run.store.frame(statement("reports/leaderboard"), task=task)
        return Comparison(task, len(first.holdout), leaderboard, notes)

    return on_corpus(store, "compare", task, recipes, compute, commit)


def _contenders(
    kinds: list[str], recipe: str | PathLike[str] | None, values: Values
) -> list[Recipe]:
    """Each kind takes the shared settings, and those of its own."""
    if "model" in values:
        raise UserError(f"Name the kinds to compare with {option('models')}, not as a setting.")
    owned = {kind: set(option_names(kind)) for kind in kinds}

    def for_kind(kind: str) -> Values:
        foreign = set().union(*owned.values()) - owned[kind]
        return {key: value for key, value in values.items() if key not in foreign}

    return [replace(build_recipe(recipe, kind, for_kind(kind)), search=False) for kind in owned]


def _rank(corpus: Corpus, models: list[Learnt]) -> list[Ranked]:
    """In the order given."""
    answers = [each.holdout.sort("doc_key") for each in models if each.holdout is not None]
    if not answers:
        raise UserError(
            "There are too few training rows to hold any out, so nothing can be compared."
        )
    truth = answers[0].join(corpus.rows, on="doc_key", maintain_order="left")["label"]
    classes = Labels(tuple(corpus.classes["label"].sort()), corpus.labels.separator)
    figures = resample(truth, [each["predicted"] for each in answers], classes)
    order = sorted(range(len(models)), key=lambda index: -figures[index].macro_f1[0])
    ranked: list[Ranked] = []
    for index, (learnt, own) in enumerate(zip(models, figures, strict=True)):
        ranking: dict[str, object] = {
            "rank": order.index(index) + 1,
            "behind_leader": own.gain_over(figures[order[0]]).high < 0,
        }
        for name in ("accuracy", "macro_f1"):
            estimate = Estimate.of(getattr(own, name))
            ranking |= {
                name: estimate.value,
                f"{name}_low": estimate.low,
                f"{name}_high": estimate.high,
            }
        ranked.append((learnt, ranking))
    return ranked
