"""Fits models, and scores rows with models that did not learn from them.

`train`, its search, `compare` and `check` all measure through this.
"""

from dataclasses import dataclass, replace

import msgspec
import numpy as np
import polars as pl
from numpy.typing import NDArray

from pipeline.batches import in_parallel
from pipeline.models.decisions.decision import Scores
from pipeline.models.examples import NO_FOLD, Examples
from pipeline.models.kinds import kind_named
from pipeline.models.model import Card, Model
from pipeline.progress import progress

_HOLDOUT_ONE_IN = 5
_SIDE_BY_SIDE_BYTES = 20_000_000


@dataclass(frozen=True)
class HeldOut:
    # The rows that were held out, each with its fold, has_evidence and counts of n-grams.
    rows: pl.DataFrame
    scores: Scores
    # The model that scored the last fold, and the rows that it learnt from.
    model: Model
    learnt: Examples


def fit(examples: Examples, measured: Model | None = None) -> Model:
    """With the model that was measured on some of these rows, a kind may go on from it."""
    settings, labels = examples.settings, examples.labels
    if measured:
        return replace(measured, classifier=measured.classifier.refit(examples))
    classifier = kind_named(settings.model).fit(examples)
    options = settings.options | classifier.chosen_options()
    settings = msgspec.structs.replace(settings, options=options)
    card = Card(settings=settings, labels=labels.names, label_separator=labels.separator)
    return Model(card, classifier)


def fits_side_by_side(examples: Examples) -> bool:
    """A large corpus keeps the cores busy with one fit, and has no memory for two."""
    is_small = examples.rows["text"].str.len_bytes().sum() <= _SIDE_BY_SIDE_BYTES
    return is_small and kind_named(examples.settings.model).fits_side_by_side


def assign_folds(examples: Examples) -> NDArray[np.int64]:
    """Each row's fold. The single hold-out ignores the seed, so that any two models share it."""
    settings = examples.settings
    if settings.folds:
        return examples.folds(settings.folds, settings.seed)
    return np.where(examples.folds(_HOLDOUT_ONE_IN) == 0, 0, NO_FOLD)


def hold_out(examples: Examples) -> HeldOut | None:
    """None if the corpus is too small to spare any row."""
    folds = assign_folds(examples)
    measures = examples.rows["measures"].to_numpy()
    numbers = sorted(set(np.unique(folds[measures]).tolist()) - {NO_FOLD})
    if not numbers:
        return None

    def measure(fold: int) -> HeldOut:
        learnt, held = examples.where(folds != fold), examples.where((folds == fold) & measures)
        model, scores, facts = fit(replace(learnt, held_out=held)), [], []
        for texts in held.batches(model.batch_bytes):
            scores.append(model.classifier.scores(texts))
            counts = model.classifier.ngram_counts(texts)
            facts.append(counts.with_columns(has_evidence=model.classifier.has_evidence(texts)))
        rows = held.rows.with_columns(*pl.concat(facts), fold=fold)
        return HeldOut(rows, _joined(scores), model, learnt)

    rows, scores = [], []
    with progress(f"Measuring {examples.settings.model}", len(numbers)) as advance:
        for last in (in_parallel if fits_side_by_side(examples) else map)(measure, numbers):
            rows.append(last.rows)
            scores.append(last.scores)
            advance(1)
    return replace(last, rows=pl.concat(rows), scores=_joined(scores))


def _joined(scores: list[Scores]) -> Scores:
    stages = [part.stages for part in scores if part.stages is not None]
    values = np.vstack([part.values for part in scores])
    return Scores(values, np.concatenate(stages) if stages else None)
