"""Trains a model, measures it, and writes both to the warehouse."""

import time
from dataclasses import asdict, dataclass, replace
from functools import partial

import polars as pl

from pipeline.batches import slices
from pipeline.models import storage
from pipeline.models.model import Model
from pipeline.models.probes import with_probes
from pipeline.progress import progress
from pipeline.tasks import production_model
from pipeline.train import registry
from pipeline.train.calibration import UNREACHABLE, calibrate, uncalibrated
from pipeline.train.corpus import Corpus
from pipeline.train.evaluation import HeldOut, answer_all, fit, hold_out
from pipeline.train.recipes import Recipe
from pipeline.train.search import search
from warehouse.runs import Run
from warehouse.store import Warehouse


@dataclass(frozen=True)
class Trained:
    task: str
    model_id: int
    kind: str
    tokenizer: str
    rows: int
    classes: int
    terms: int
    seconds: float
    threshold: float
    # A row for the hold-out and one for the test split, where there are any.
    metrics: pl.DataFrame
    # With a `precision` setting: each class's precision among the accepted held-out answers.
    accepted_by_class: pl.DataFrame | None
    trials: pl.DataFrame | None
    notes: list[str]
    promotion: registry.Promotion | None = None


def train(warehouse: Warehouse, task: str, recipe: Recipe, *, promote: bool = False) -> Trained:
    with warehouse.run("train", task) as run:
        trained = train_model(run, Corpus(run), recipe)
        if promote or production_model(run.store, task) is None:
            trained = replace(trained, promotion=registry.try_promotion(run, trained.model_id))
    return trained


def train_model(run: Run, corpus: Corpus, recipe: Recipe) -> Trained:
    started = time.perf_counter()
    found = search(corpus, recipe) if recipe.search else None
    settings = corpus.settings(found.recipe if found else recipe)
    examples = corpus.examples(settings)
    held = found.held if found else hold_out(examples, settings)
    calibrated = calibrate(held) if held else None
    if held and calibrated and not (settings.refit or settings.folds):
        model, learnt = calibrated.model, held.learnt
    else:
        with progress(f"Training {settings.model}"):
            model, learnt = fit(examples, settings), examples
        model = replace(model, card=calibrated.model.card) if calibrated else uncalibrated(model)
    seconds = time.perf_counter() - started

    model = with_probes(model)
    speed = _texts_per_second(model, corpus.rows["text"])
    model_id = storage.save(
        run, storage.Packed.of(model), training_seconds=seconds, texts_per_second=speed
    )
    record = partial(run.append, model_id=model_id)
    record("learnt_rows", learnt.rows.select("doc_key", "label"))
    if calibrated:
        _record_answers(run, model_id, model, calibrated.answers.drop("label"), "holdout")
    evaluate_on_test(run, model_id, model, corpus.test)
    if model.classifier.epochs:
        record("model_epochs", pl.DataFrame(map(asdict, model.classifier.epochs)))
    if found:
        record("search_trials", found.trials, task=run.task)
    run.count({"models": 1, "training_rows": len(learnt), "test_rows": len(corpus.test)})
    read_back = partial(run.store.frame, model_id=model_id)
    assert run.task
    return Trained(
        task=run.task,
        model_id=model_id,
        kind=settings.model,
        tokenizer=settings.tokenizer,
        rows=len(learnt),
        classes=len(corpus.labels),
        terms=len(model.vocabulary),
        seconds=seconds,
        threshold=model.card.decision.threshold,
        metrics=read_back("training/summary.sql"),
        accepted_by_class=read_back("training/accepted_by_class.sql")
        if settings.precision
        else None,
        trials=found.trials if found else None,
        notes=_notes(corpus, held, model),
    )


def evaluate_on_test(run: Run, model_id: int, model: Model, test: pl.DataFrame) -> None:
    if len(test):
        answers = answer_all(model, test["text"]).with_columns(test["doc_key"])
        _record_answers(run, model_id, model, answers, "test")


def _record_answers(
    run: Run, model_id: int, model: Model, answers: pl.DataFrame, role: str
) -> None:
    staged = answers.with_columns(pl.col("stage").fill_null(model.stages[0]))
    run.append("evaluated_rows", staged, model_id=model_id, role=role)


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
    if (model.card.holdout_accuracy or 0) < 0.5 and held and not corpus.labels.separator:
        notes.append("Most of its held-out answers are wrong. It needs more texts, or `check`.")
    if unseen := corpus.unseen_test_labels():
        notes.append(f"Only in the test split, so their rows count as errors: {_some(unseen)}.")
    if model.card.decision.threshold == UNREACHABLE:
        notes.append(
            f"Precision {model.card.settings.precision} cannot be reached, or shown on so few "
            "held-out rows, so every answer goes to review. Ask for less, or label more texts."
        )
    return notes


def _some(names: list[str]) -> str:
    return ", ".join(names[:20]) + (f" and {len(names) - 20} more" if len(names) > 20 else "")
