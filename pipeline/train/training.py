"""`train`: learns a model from a task's documents, and stores it with its figures."""

from dataclasses import asdict, dataclass, replace

import polars as pl

from pipeline.labels.present_names import restate_own
from pipeline.registry.promotion import Promotion, try_promotion
from pipeline.registry.stored import record_evaluations, save_model
from pipeline.summary import Summary
from pipeline.tasks import production_model, still_stored
from pipeline.train.corpus import Corpus
from pipeline.train.learning import Learnt, learn
from pipeline.train.recipes import Recipe
from pipeline.train.significance import with_intervals
from pipeline.train.snapshot import on_corpus, save_tokens, save_vectors
from warehouse.runs import Run
from warehouse.statements import statement
from warehouse.store import Store


@dataclass(frozen=True)
class Trained(Summary):
    task: str
    model_id: int
    kind: str
    tokenizer: str
    rows: int
    # The unlabelled texts that it learnt from too.
    unlabelled: int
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
    promotion: Promotion | None = None


def train(store: Store, task: str, recipe: Recipe, *, promote: bool = False) -> Trained:
    def commit(run: Run, corpus: Corpus, learnt: Learnt) -> Trained:
        trained = _summarize(run, task, save_learnt(run, task, corpus, learnt), learnt)
        if promote or production_model(run.store, task) is None:
            return replace(trained, promotion=try_promotion(run, task, trained.model_id))
        return trained

    return on_corpus(store, "train", task, [recipe], lambda corpus: learn(corpus, recipe), commit)


def save_learnt(run: Run, task: str, corpus: Corpus, learnt: Learnt) -> int:
    model, test = learnt.model, still_stored(run.store, learnt.test)
    speed = {"training_seconds": learnt.seconds, "texts_per_second": learnt.texts_per_second}
    model_id = save_model(run, task, learnt.packed, **speed)
    save_tokens(run, corpus, model.card.settings)
    run.append("learnt_rows", learnt.rows, model_id=model_id)
    if learnt.studied is not None and model.card.encoder_checksum:
        run.append("studied_rows", learnt.studied, model_id=model_id)
        save_vectors(run, corpus, model.card.encoder_checksum)
    if learnt.holdout is not None:
        record_evaluations(run, model_id, model, learnt.holdout, "holdout")
    record_evaluations(run, model_id, model, test, "test")
    run.append(
        "model_epochs", pl.DataFrame(map(asdict, model.classifier.epochs)), model_id=model_id
    )
    if learnt.trials is not None:
        run.append("search_trials", learnt.trials, model_id=model_id, task=task)
    restate_own(run, task)  # A class may have been renamed while it was learning.
    run.counts.update({"models": 1, "training_rows": len(learnt.rows), "test_rows": len(test)})
    return model_id


def _summarize(run: Run, task: str, model_id: int, learnt: Learnt) -> Trained:
    card, accepted_by_class = learnt.model.card, None
    if card.settings.precision:
        accepted_by_class = run.store.frame(
            statement("training/accepted_by_class"), model_id=model_id
        )
    return Trained(
        task=task,
        model_id=model_id,
        kind=card.settings.model,
        tokenizer=card.settings.tokenizer,
        rows=len(learnt.rows),
        unlabelled=0 if learnt.studied is None else len(learnt.studied),
        classes=len(card.labels),
        terms=len(learnt.model.terms),
        seconds=learnt.seconds,
        threshold=card.calibration.threshold,
        metrics=with_intervals(run.store.frame(statement("training/summary"), model_id=model_id)),
        accepted_by_class=accepted_by_class,
        trials=learnt.trials,
        notes=learnt.notes,
    )
