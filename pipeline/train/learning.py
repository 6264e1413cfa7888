"""From a corpus and a recipe to a measured model. It needs no warehouse."""

import time
from dataclasses import dataclass, replace
from functools import partial

import polars as pl

from pipeline.batches import meanwhile, slices
from pipeline.models.model import Model
from pipeline.models.packing import Packed
from pipeline.models.probes import with_probes
from pipeline.progress import progress
from pipeline.train.calibration import calibrate, uncalibrated
from pipeline.train.corpus import Corpus
from pipeline.train.evaluation import fit, fits_side_by_side, hold_out
from pipeline.train.notes import notes_on
from pipeline.train.recipes import Recipe
from pipeline.train.search import search


@dataclass(frozen=True)
class Learnt:
    model: Model
    packed: Packed
    # The doc_key and label of each row that it learnt from.
    rows: pl.DataFrame
    # The doc_key of each unlabelled text that it learnt from, if it is of a kind that would.
    studied: pl.DataFrame | None
    # Its answers by doc_key: to the held-out rows, if there were any, and to the test split.
    holdout: pl.DataFrame | None
    test: pl.DataFrame
    trials: pl.DataFrame | None
    seconds: float
    texts_per_second: float
    notes: list[str]


def learn(corpus: Corpus, recipe: Recipe) -> Learnt:
    started = time.perf_counter()
    found = search(corpus, recipe) if recipe.search else None
    settings = corpus.settings(found.recipe if found else recipe)
    examples = corpus.examples(settings)
    refits = bool(settings.refit or settings.folds)
    is_early = refits and fits_side_by_side(examples)
    refitting = meanwhile(partial(fit, examples)) if is_early else None
    held = found.held if found else hold_out(examples)
    calibrated = calibrate(held) if held else None
    with progress(f"Training {settings.model}"):
        if held and calibrated and not refits:
            model, examples = calibrated.model, held.learnt
        else:
            measured = calibrated.model if calibrated else None
            whole = refitting.result() if refitting else fit(examples, measured)
            model = (
                replace(measured, classifier=whole.classifier) if measured else uncalibrated(whole)
            )
    seconds = time.perf_counter() - started
    model = with_probes(model.with_card(choices=recipe.choices(model.card.settings)))
    test = model.answer_all(corpus.test["text"]).with_columns(corpus.test["doc_key"])
    corpus.vectors.detach()
    unlabelled = examples.unlabelled
    return Learnt(
        model=model,
        packed=Packed.of(model),
        rows=examples.rows.select("doc_key", "label").drop_nulls(),
        studied=None if unlabelled is None else unlabelled.rows.select("doc_key"),
        holdout=calibrated.answers.drop("label") if calibrated else None,
        test=test,
        trials=found.trials if found else None,
        seconds=seconds,
        texts_per_second=_texts_per_second(
            model, pl.concat([corpus.documents["text"], examples.rows["text"]])
        ),
        notes=notes_on(model, corpus, recipe, held),
    )


def _texts_per_second(model: Model, texts: pl.Series) -> float:
    sample = texts.head(5000)
    sample = sample[slices(sample.str.len_bytes(), model.batch_bytes // 20)[0]]
    started = time.perf_counter()
    model.answer(sample)
    return len(sample) / (time.perf_counter() - started)
