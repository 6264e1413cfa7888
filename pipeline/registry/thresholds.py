"""`threshold`: which of the production model's answers go to review, changed without training."""

from dataclasses import dataclass
from typing import Any

import msgspec
import polars as pl
from msgspec.structs import replace

from pipeline.models.decisions.decision import UNREACHABLE
from pipeline.models.model import Card
from pipeline.registry.cards import Thresholds, present_card
from pipeline.registry.promotion import record_change
from pipeline.summary import Summary
from pipeline.tasks import chosen_model, require_class
from pipeline.train.thresholds import best_shown, of_class, trade_off, with_thresholds
from warehouse.database import Database
from warehouse.errors import UserError
from warehouse.reading import published
from warehouse.statements import statement
from warehouse.store import Store
from warehouse.wording import command, counted


@dataclass(frozen=True)
class Threshold(Summary):
    task: str
    model_id: int
    # The class that this is about, or None for all.
    label: str | None
    threshold: float
    class_thresholds: dict[str, float]
    held_out_rows: int
    # For this threshold and others: the share of those rows that is accepted, and its precision.
    trade_off: pl.DataFrame
    # The run that changed it, if it was changed.
    run_id: int | None = None


@dataclass(frozen=True)
class Wish:
    """With neither a threshold nor a precision, it is for the default."""

    label: str | None
    threshold: float | None
    precision: float | None

    def as_settings(self, card: Card) -> dict[str, Any]:
        if self.label is None:
            return {"threshold": self.threshold, "precision": self.precision}
        both = {
            "class_thresholds": card.settings.class_thresholds | {self.label: self.threshold},
            "class_precisions": card.settings.class_precisions | {self.label: self.precision},
        }
        return {key: {k: v for k, v in own.items() if v is not None} for key, own in both.items()}


def show_threshold(store: Store, task: str, label: str | None) -> Threshold:
    with published(store) as database:
        model_id, card, answers = _read(database, task, label)
    return _summary(task, model_id, card, label, answers)


def set_threshold(store: Store, task: str, wish: Wish, reason: str | None) -> Threshold:
    """Only the threshold that is named changes."""
    with store.run("threshold", task) as run:
        model_id, old, answers = _read(run.store, task, wish.label)
        card = replace(old, settings=replace(old.settings, **wish.as_settings(old)))
        fresh, calibration = with_thresholds(card, answers), old.calibration
        if wish.label is None:
            calibration = replace(calibration, threshold=fresh.threshold)
        else:
            others = {k: v for k, v in calibration.class_thresholds.items() if k != wish.label}
            calibration = replace(calibration, class_thresholds=fresh.class_thresholds | others)
        card = replace(card, calibration=calibration)
        result = _summary(task, model_id, card, wish.label, answers, run.run_id)
        if wish.precision and result.threshold == UNREACHABLE:
            raise UserError(_why_unreachable(wish, _concerned(answers, card, wish.label), task))
        thresholds = msgspec.json.encode(Thresholds.of(card)).decode()
        record_change(
            run, task, model_id, "threshold", run.run_id, reason=reason, thresholds=thresholds
        )
    return result


def _read(database: Database, task: str, label: str | None) -> tuple[int, Card, pl.DataFrame]:
    model_id = chosen_model(database, task)
    card = present_card(database, model_id)
    if label is not None:
        require_class(database, task, label)
        if label not in card.labels:
            raise UserError(f'Model {model_id} has not learnt "{label}", so it never gives it.')
    return model_id, card, database.frame(statement("registry/held_out_answers"), model_id=model_id)


def _concerned(answers: pl.DataFrame, card: Card, label: str | None) -> pl.DataFrame:
    return answers if label is None else of_class(answers, label, card.label_separator)


def _summary(
    task: str,
    model_id: int,
    card: Card,
    label: str | None,
    answers: pl.DataFrame,
    run_id: int | None = None,
) -> Threshold:
    own, rows = card.calibration.class_thresholds, _concerned(answers, card, label)
    threshold = own.get(label or "", card.calibration.threshold)
    steps = trade_off(rows, threshold)
    return Threshold(
        task,
        model_id,
        label,
        threshold,
        own,
        len(rows),
        steps if len(rows) else steps.clear(),
        run_id,
    )


def _why_unreachable(wish: Wish, answers: pl.DataFrame, task: str) -> str:
    if answers.is_empty():
        return (
            "The model has no held-out answers here that could show a precision.\n"
            f"Give the threshold as a value, or label more texts and run {command('train', task)}."
        )
    return (
        f"Precision {wish.precision} cannot be shown on "
        f"{counted(len(answers), 'held-out answer')}, so nothing was changed. "
        f"They vouch for {int(1000 * best_shown(answers)) / 1000} at most.\n"
        "Ask for less, or give the threshold as a value."
    )
