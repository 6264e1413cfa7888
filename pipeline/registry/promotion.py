"""Which model is in production, and the gate that a successor must pass."""

import json
from dataclasses import asdict, dataclass
from typing import Any

import polars as pl

from pipeline.models.decisions.decision import UNREACHABLE
from pipeline.models.labels import Labels
from pipeline.models.model import Card
from pipeline.registry.cards import present_card
from pipeline.registry.stored import load_model
from pipeline.summary import Summary
from pipeline.tasks import (
    chosen_model,
    label_separator,
    production_model,
    require_task,
    task_models,
)
from pipeline.train.significance import Estimate, resample
from warehouse.database import Database
from warehouse.errors import UserError
from warehouse.runs import Run, now
from warehouse.statements import statement
from warehouse.store import Store

LEAST_ROWS = 30
# A successor may send this much more of all texts to review.
_MORE_REVIEW = 0.25
# Resampling takes even one lost row for a sure loss. A sign test needs this many.
_LEAST_LOST = 6


@dataclass(frozen=True)
class Evidence(Summary):
    # The documents that both models have in `evaluations`.
    rows: int
    # The shares of those that each would send to review.
    candidate_review: float
    production_review: float
    candidate_macro_f1: float | None = None
    production_macro_f1: float | None = None
    gain: Estimate | None = None
    # Whether the candidate has learnt from more than a production model that is hardly measured.
    knows_more: bool = False
    # Those that only the production model gets right.
    lost_rows: int = 0

    @property
    def objection(self) -> str | None:
        if self.gain and self.gain.high < 0 and self.lost_rows >= _LEAST_LOST:
            return "it is worse by more than noise"
        if self.candidate_review > self.production_review + _MORE_REVIEW:
            return (
                f"it would send {self.candidate_review:.0%} of the texts to review, "
                f"against {self.production_review:.0%} now"
            )
        if self.gain is None and not self.knows_more:
            return f"the two share {self.rows} evaluated rows, and it takes {LEAST_ROWS} to tell"
        return None


@dataclass(frozen=True)
class Promotion(Summary):
    model_id: int
    previous_model_id: int | None
    promoted: bool
    evidence: Evidence | None = None
    objection: str | None = None


@dataclass(frozen=True)
class Rollback(Summary):
    task: str
    model_id: int
    withdrawn_model_id: int
    # When the withdrawn model went into production.
    since: str


def promote(
    store: Store, task: str, model_id: int | None, *, force: bool, reason: str | None
) -> Promotion:
    """Without a model id, the task's latest model."""
    with store.run("promote", task) as run:
        latest = max(task_models(run.store, task), default=None)
        model_id = chosen_model(run.store, task, latest if model_id is None else model_id)
        load_model(run.store, model_id)  # One that cannot be loaded would stop tonight's job.
        promotion = try_promotion(run, task, model_id, force=force, reason=reason)
    return promotion


def try_promotion(
    run: Run, task: str, model_id: int, *, force: bool = False, reason: str | None = None
) -> Promotion:
    current = production_model(run.store, task)
    if current == model_id:
        return Promotion(model_id, current, promoted=True)
    if current is None:
        record_change(run, task, model_id, "first", None)
        return Promotion(model_id, None, promoted=True)
    evidence = _paired_test(run.store, task, model_id, current)
    promoted = not evidence.objection or force
    if promoted:
        earlier = run.store.value(statement("registry/thresholds"), model_id=model_id, as_of=None)
        action, spelt = "force" if force else "promote", json.dumps(asdict(evidence))
        record_change(run, task, model_id, action, earlier, reason=reason, evidence=spelt)
    run.counts["promoted"] = int(promoted)
    return Promotion(model_id, current, promoted, evidence, evidence.objection)


def rollback(store: Store, task: str, reason: str | None) -> Rollback:
    """Each rollback undoes one more promotion or change of a threshold, so what was withdrawn
    never comes back by itself.
    """
    with store.run("rollback", task) as run:
        require_task(run.store, task)
        standing: list[dict[str, Any]] = []
        for change in run.store.rows(statement("registry/production_history"), task=task):
            if change["action"] == "rollback":
                standing.pop()
            else:
                standing.append(change)
        if len(standing) < 2:
            raise UserError(
                f"The task {task} has no earlier production model or threshold to go back to."
            )
        earlier, withdrawn = standing[-2:]
        model_id = earlier["model_id"]
        record_change(run, task, model_id, "rollback", earlier["thresholds_run_id"], reason=reason)
        load_model(run.store, model_id)
    since = withdrawn["changed_at"].isoformat()
    return Rollback(task, model_id, withdrawn["model_id"], since)


def record_change(
    run: Run,
    task: str,
    model_id: int,
    action: str,
    thresholds_run_id: int | None,
    **details: str | None,
) -> None:
    about = {"task": task, "model_id": model_id, "action": action, "changed_at": now()}
    run.add("production_changes", **about, thresholds_run_id=thresholds_run_id, **details)


def _paired_test(store: Database, task: str, candidate: int, production: int) -> Evidence:
    models = {"candidate": candidate, "production": production}
    rows = store.frame(statement("registry/shared_evaluations"), **models)
    new_review, old_review = (
        _review_share(present_card(store, model_id), rows[role], rows[f"{role}_confidence"])
        for role, model_id in models.items()
    )
    if len(rows) < LEAST_ROWS:
        knows_more = store.value(statement("registry/knows_more"), **models, least=LEAST_ROWS)
        return Evidence(len(rows), new_review, old_review, knows_more=knows_more)
    # A class that only one of them knows, and that no row has, would weigh as much as any other.
    classes = Labels.found_in(rows["label"], label_separator(store, task))
    truth, ours, theirs = rows["label", "candidate", "production"]
    new, old = resample(truth, [ours, theirs], classes)
    figures = float(new.macro_f1[0]), float(old.macro_f1[0]), new.gain_over(old)
    lost = int((theirs.eq_missing(truth) & ours.ne_missing(truth)).sum())
    return Evidence(len(rows), new_review, old_review, *figures, lost_rows=lost)


def _review_share(card: Card, predicted: pl.Series, confidence: pl.Series) -> float:
    """By the thresholds that hold now. A few rows tell nothing, unless no answer could pass."""
    if len(predicted) < LEAST_ROWS:
        return float(card.calibration.threshold == UNREACHABLE)
    is_unsure = card.decision.is_unsure(predicted, confidence.to_numpy())
    return float((is_unsure | predicted.is_null().to_numpy()).mean())
