"""What a person should know about a model that has just been trained."""

from collections.abc import Iterator

import numpy as np

from pipeline.models.decisions.decision import UNREACHABLE
from pipeline.models.model import Model
from pipeline.train.corpus import Corpus
from pipeline.train.evaluation import HeldOut
from pipeline.train.recipes import Recipe
from pipeline.train.significance import wilson_bound
from warehouse.wording import command, option

_NAMES_LISTED = 20
_VERY_FEW_IN_ALL, _VERY_FEW_A_CLASS = 100, 20


def notes_on(model: Model, corpus: Corpus, recipe: Recipe, held: HeldOut | None) -> list[str]:
    notes = []
    if recipe.kept:
        values = {key: recipe.values[key] for key in recipe.kept}
        shown = [key if isinstance(v, list) else f"{key}={v}" for key, v in values.items()]
        notes.append(
            f"Kept from the production model: {', '.join(shown)}. "
            f"{option('defaults', True)} starts afresh."
        )
    notes += _on_measuring(model, corpus, held)
    known = set(model.card.labels)
    if unlearnt := sorted(set(corpus.classes["label"]) - known):
        notes.append(f"Never answered, as no training text has them yet: {_some(unlearnt)}.")
    if unseen := sorted(set(corpus.unseen_test_labels()) - known):
        notes.append(f"Only in the test split, so their rows count as errors: {_some(unseen)}.")
    very_few = len(corpus.rows) < max(_VERY_FEW_IN_ALL, _VERY_FEW_A_CLASS * len(corpus.classes))
    if very_few and not model.classifier.reads_names:
        notes.append(
            f"With so few labels, {option('model', 'cascade')} usually does far better: it also "
            "learns from the classes' names and from unlabelled texts."
        )
    return notes


def _on_measuring(model: Model, corpus: Corpus, held: HeldOut | None) -> Iterator[str]:
    card = model.card
    if held is None:
        reviewed = card.calibration.threshold == UNREACHABLE
        yield (
            "It could not be measured, as there are too few rows to hold any out, so "
            + ("all its answers go to review" if reviewed else "its confidences say little")
            + f". Label more texts, with {command('review')} or in a file."
        )
        return
    # Where `review` chose most rows, the random ones cannot be expected to cover every class.
    small = corpus.labels.missing_from(held.rows["label"])
    if small and not corpus.rows["is_chosen"].any():
        yield f"Learnt, but too small to have rows in the hold-out: {_some(small)}."
    at_best = wilson_bound(np.array(card.holdout_accuracy), np.array(len(held.rows)), 1.96)
    if model.decision.merit == "accuracy" and at_best < 0.5:
        yield f"Most of its held-out answers are wrong. It needs more texts, or {command('check')}."
    own = card.calibration.class_thresholds
    if unknown := sorted(own.keys() - set(card.labels)):
        yield f"Thresholds are set for classes that it does not have: {_some(unknown)}."
    if unmet := [name for name in card.labels if own.get(name) == UNREACHABLE]:
        yield f"Always sent to review, as their precision cannot be shown: {_some(unmet)}."
    if card.calibration.threshold == UNREACHABLE and card.settings.precision:
        yield (
            f"Precision {card.settings.precision} cannot be reached, or shown on so few "
            "held-out rows, so every answer goes to review. Ask for less, or label more texts."
        )


def _some(names: list[str]) -> str:
    more = len(names) - _NAMES_LISTED
    return ", ".join(names[:_NAMES_LISTED]) + (f" and {more} more" if more > 0 else "")
