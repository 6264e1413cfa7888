"""Chooses settings by trying them on held-out training rows."""

import json
import time
from dataclasses import dataclass

import polars as pl

from pipeline.models.kinds import kind_named
from pipeline.train.calibration import calibrate
from pipeline.train.corpus import Corpus
from pipeline.train.evaluation import HeldOut, hold_out
from pipeline.train.recipes import Recipe, Values, combinations
from pipeline.train.significance import resample
from warehouse.errors import UserError

# Below this, one hold-out is too noisy to choose by.
_FOLDS_BELOW = 50_000


@dataclass(frozen=True)
class Found:
    recipe: Recipe
    held: HeldOut
    trials: pl.DataFrame


def search(corpus: Corpus, recipe: Recipe) -> Found:
    """Each round tries its candidates on top of the best settings so far."""
    settings = corpus.settings(recipe)
    if not settings.folds and settings.refit and len(corpus.rows) < _FOLDS_BELOW:
        recipe = recipe.with_values({"folds": 5})
    trials: list[dict[str, object]] = []
    tried, best, chosen = [], None, 0
    best_values: Values = {}
    for candidates in _rounds(corpus, recipe):
        for values in [best_values | candidate for candidate in candidates]:
            settings, started = corpus.settings(recipe.with_values(values)), time.perf_counter()
            if settings in tried:
                continue
            tried.append(settings)
            held = hold_out(corpus.examples(settings, keep=False), settings)
            if held is None:
                raise UserError("There are too few training rows to hold any out for --search.")
            answers = calibrate(held).answers
            [figures] = resample(
                answers["label"], [answers["predicted"]], corpus.labels.separator, 0
            )
            accuracy, macro_f1 = float(figures.accuracy[0]), float(figures.macro_f1[0])
            trials.append(
                {
                    "settings": json.dumps(values, ensure_ascii=False),
                    "accuracy": accuracy,
                    "macro_f1": macro_f1,
                    "seconds": time.perf_counter() - started,
                }
            )
            merit = (macro_f1, accuracy) if corpus.labels.separator else (accuracy, macro_f1)
            if best is None or merit > best[0]:
                best, best_values, chosen = (merit, held), values, len(trials)
    assert best
    numbered = pl.DataFrame(trials).with_row_index("trial", 1)
    return Found(
        recipe.with_values(best_values),
        best[1],
        numbered.with_columns(chosen=pl.col("trial") == chosen),
    )


def _rounds(corpus: Corpus, recipe: Recipe) -> list[list[Values]]:
    """A recipe's grid is tried in full. A built-in one goes setting by setting, for speed."""
    if recipe.grid:
        return [combinations(recipe.grid)]
    rounds = [combinations({key: values}) for key, values in kind_named(recipe.kind).grid.items()]
    if recipe.kind == "linear" and corpus.shape.script == "han":
        rounds.insert(1, [{"tokenizer": "rjieba", "character_ngrams": 2}])
    # What the user has set is not up for choosing.
    return [
        [{}],
        *([values for values in each if not values.keys() & recipe.values] for each in rounds),
    ]
