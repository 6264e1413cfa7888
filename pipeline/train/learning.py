"""From a corpus and a recipe to a measured model. It needs no warehouse."""

import time
from dataclasses import dataclass

import polars as pl

from pipeline.batches import slices
from pipeline.models.model import Model
from pipeline.models.packing import Packed
from pipeline.models.probes import with_probes
from pipeline.progress import progress
from pipeline.train.calibration import UNREACHABLE, calibrate, uncalibrated
from pipeline.train.corpus import Corpus
from pipeline.train.evaluation import HeldOut, fit, hold_out
from pipeline.train.recipes import Recipe
from pipeline.train.search import search
from warehouse.wording import command

_NAMES_LISTED = 20


@dataclass(frozen=True)
class Learnt:
    model: Model
    packed: Packed
    # The doc_key and label of each row that it learnt from.
    rows: pl.DataFrame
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
    held = found.held if found else hold_out(examples)
    calibrated = calibrate(held) if held else None
    if held and calibrated and not (settings.refit or settings.folds):
        model, examples = calibrated.model, held.learnt
    else:
        with progress(f"Training {settings.model}"):
            model = fit(examples, calibrated.model) if calibrated else uncalibrated(fit(examples))
    seconds = time.perf_counter() - started
    model = with_probes(model)
    return Learnt(
        model=model,
        packed=Packed.of(model),
        rows=examples.rows.select("doc_key", "label"),
        holdout=calibrated.answers.drop("label") if calibrated else None,
        test=model.answer_all(corpus.test["text"]).with_columns(corpus.test["doc_key"]),
        trials=found.trials if found else None,
        seconds=seconds,
        texts_per_second=_texts_per_second(model, corpus.rows["text"]),
        notes=_notes(corpus, held, model),
    )


def _texts_per_second(model: Model, texts: pl.Series) -> float:
    sample = texts.head(5000)
    sample = sample[slices(sample.str.len_bytes(), 200_000)[0]]
    started = time.perf_counter()
    model.answer(sample)
    return len(sample) / (time.perf_counter() - started)


def _notes(corpus: Corpus, held: HeldOut | None, model: Model) -> list[str]:
    notes = []
    if held is None:
        notes.append("There are too few rows to hold any out, so confidences are not calibrated.")
    elif small := corpus.labels.missing_from(held.rows["label"]):
        notes.append(f"Learnt, but too small to have rows in the hold-out: {_some(small)}.")
    if held and model.decision.merit == "accuracy" and (model.card.holdout_accuracy or 0) < 0.5:
        notes.append(
            f"Most of its held-out answers are wrong. It needs more texts, or {command('check')}."
        )
    if unseen := corpus.unseen_test_labels():
        notes.append(f"Only in the test split, so their rows count as errors: {_some(unseen)}.")
    if model.card.calibration.threshold == UNREACHABLE:
        notes.append(
            f"Precision {model.card.settings.precision} cannot be reached, or shown on so few "
            "held-out rows, so every answer goes to review. Ask for less, or label more texts."
        )
    return notes


def _some(names: list[str]) -> str:
    more = len(names) - _NAMES_LISTED
    return ", ".join(names[:_NAMES_LISTED]) + (f" and {more} more" if more > 0 else "")
