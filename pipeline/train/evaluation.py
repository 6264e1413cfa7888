"""Fits models, and scores rows with models that did not learn from them.

`train`, its search, `compare` and `check` all measure through this.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pipeline.batches import in_parallel, slices
from pipeline.features.bag import Bag
from pipeline.features.counting import fit_vocabulary
from pipeline.models.examples import NO_FOLD, Examples
from pipeline.models.kind import Scores
from pipeline.models.kinds import kind_named
from pipeline.models.model import Card, Model
from pipeline.progress import progress
from pipeline.settings import Settings
from warehouse.errors import UserError

_HOLDOUT_ONE_IN = 5


@dataclass(frozen=True)
class HeldOut:
    # The rows that were held out, each with its `fold` and `has_evidence`, and their scores.
    rows: pl.DataFrame
    scores: Scores
    ngrams: int
    known_ngrams: int
    # The model that scored the last fold, and the rows that it learnt from.
    model: Model
    learnt: Examples


def fit(examples: Examples, settings: Settings) -> Model:
    """The vocabulary belongs to the fit: no other row has a say in the terms or their weights."""
    vocabulary = fit_vocabulary(examples.tokens, examples.rows["label"], settings)
    if not len(vocabulary):
        raise UserError(
            "No term is left of the training texts.\n"
            "Lower min_documents, or remove less with stop_words, digits and punctuation."
        )
    card = Card(
        settings=settings, labels=examples.labels.names, label_separator=examples.labels.separator
    )
    return Model(card, vocabulary, kind_named(settings.model).fit(examples, vocabulary, settings))


def assign_folds(examples: Examples, settings: Settings) -> NDArray[np.int64]:
    """Each row's fold. The single hold-out ignores the seed, so that any two models share it."""
    if settings.folds:
        return examples.folds(settings.folds, settings.seed)
    return np.where(examples.folds(_HOLDOUT_ONE_IN) == 0, 0, NO_FOLD)


def hold_out(examples: Examples, settings: Settings) -> HeldOut | None:
    """None if the corpus is too small to spare any row."""
    folds = assign_folds(examples, settings)
    numbers = sorted(set(np.unique(folds).tolist()) - {NO_FOLD})
    if not numbers:
        return None
    rows, scores, ngrams, known_ngrams = [], [], 0, 0
    with progress(f"Measuring {settings.model}", len(numbers)) as advance:
        for fold in numbers:
            learnt, held = examples.where(folds != fold), examples.where(folds == fold)
            model = fit(learnt, settings)
            for part in slices(held.rows["text"].str.len_bytes(), model.batch_bytes):
                bag = Bag(held.tokens[part], model.vocabulary)
                scores.append(model.classifier.scores(held.rows["text"][part], bag))
                rows.append(held.rows[part].with_columns(fold=fold, has_evidence=bag.has_evidence))
                ngrams, known_ngrams = ngrams + bag.ngrams, known_ngrams + bag.known_ngrams
            advance(1)
    values = np.vstack([part.values for part in scores])
    stages = [part.stages for part in scores if part.stages is not None]
    joined = Scores(values, np.concatenate(stages) if stages else None)
    return HeldOut(pl.concat(rows), joined, ngrams, known_ngrams, model, learnt)


def answer_all(model: Model, texts: pl.Series) -> pl.DataFrame:
    parts = slices(texts.str.len_bytes(), model.batch_bytes // 4)
    return pl.concat(
        in_parallel(lambda part: model.answer(texts[part]).answers, parts, model.threads)
    )
