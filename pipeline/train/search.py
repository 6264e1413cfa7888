"""Chooses settings by trying them on held-out training rows."""

import json
import time
from dataclasses import dataclass

import numpy as np
import polars as pl

from pipeline.models.kinds import kind_named
from pipeline.train.calibration import calibrate
from pipeline.train.corpus import Corpus
from pipeline.train.defaults import can_afford_folds
from pipeline.train.evaluation import HeldOut, hold_out
from pipeline.train.recipes import Recipe, Values, combinations
from pipeline.train.significance import resample
from warehouse.errors import UserError

# Below this, one hold-out is too noisy to choose by.
_FOLDS_BELOW = 50_000


@dataclass(frozen=True)
class Trial:
    number: int
    values: Values
    held: HeldOut
    predicted: pl.Series


@dataclass(frozen=True)
class Found:
    recipe: Recipe
    held: HeldOut
    trials: pl.DataFrame


def search(corpus: Corpus, recipe: Recipe) -> Found:
    """Each round tries its candidates on top of the best settings so far."""
    settings = corpus.settings(recipe)
    if not settings.folds and can_afford_folds(settings) and len(corpus.rows) < _FOLDS_BELOW:
        recipe = recipe.with_values({"folds": 5})
    tried, records = [], []
    best: Trial | None = None
    for candidates in _rounds(corpus, recipe):
        for values in [(best.values if best else {}) | candidate for candidate in candidates]:
            settings, started = corpus.settings(recipe.with_values(values)), time.perf_counter()
            if settings in tried:
                continue
            tried.append(settings)
            if (held := hold_out(corpus.examples(settings))) is None:
                raise UserError("There are too few training rows to hold any out for a search.")
            trial = Trial(len(tried), values, held, calibrate(held).answers["predicted"])
            figures, better = _judge(trial, best or trial, cautious=not recipe.grid)
            records.append(figures | {"seconds": time.perf_counter() - started})
            best = trial if better or not best else best
    assert best
    trials = pl.DataFrame(records).with_columns(chosen=pl.col("trial") == best.number)
    return Found(recipe.with_values(best.values), best.held, trials)


def _judge(trial: Trial, best: Trial, *, cautious: bool) -> tuple[dict[str, object], bool]:
    """A trial's figures, and whether it beats the best. To be cautious is to leave the defaults
    only for a gain of more than its standard error, since the best of many close trials is luck.
    """
    decision = trial.held.model.decision
    own, other = resample(
        trial.held.rows["label"], [trial.predicted, best.predicted], decision.labels
    )
    gain = getattr(own, decision.merit) - getattr(other, decision.merit)
    figures = {
        "trial": trial.number,
        "settings": json.dumps(trial.values, ensure_ascii=False),
        "accuracy": float(own.accuracy[0]),
        "macro_f1": float(own.macro_f1[0]),
    }
    return figures, bool(gain[0] > (np.std(gain[1:]) if cautious else 0) + 1e-9)


def _rounds(corpus: Corpus, recipe: Recipe) -> list[list[Values]]:
    """A recipe's grid is tried in full. A built-in one goes setting by setting, for speed."""
    if recipe.grid:
        return [combinations(recipe.grid)]
    rounds = [combinations({key: values}) for key, values in kind_named(recipe.kind).grid.items()]
    if recipe.kind == "linear" and corpus.shape(recipe.kind).script == "han":
        words = {"tokenizer": "rjieba", "character_ngrams": 2, "ngrams": 2}
        rounds.insert(1, [words])
    # What the user has set is not up for choosing.
    free = [[values for values in each if not values.keys() & recipe.values] for each in rounds]
    return [[{}], *free]
