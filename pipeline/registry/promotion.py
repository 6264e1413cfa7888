"""Which model is in production, and the gate that a successor must pass."""

import json
from dataclasses import asdict, dataclass
from typing import Any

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


@dataclass(frozen=True)
class Evidence(Summary):
    # The documents that both models have in `evaluations`.
    rows: int
    candidate_macro_f1: float | None = None
    production_macro_f1: float | None = None
    gain: Estimate | None = None
    # Whether the candidate has learnt from more than a production model that is hardly measured.
    knows_more: bool = False

    @property
    def objection(self) -> str | None:
        if self.knows_more:
            return None
        if self.gain is None:
            return f"the two share {self.rows} evaluated rows, and it takes {LEAST_ROWS} to tell"
        return "it is worse by more than noise" if self.gain.high < 0 else None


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
        _change(run, task, model_id, "first")
        return Promotion(model_id, None, promoted=True)
    evidence = _paired_test(run.store, task, model_id, current)
    promoted = not evidence.objection or force
    if promoted:
        _change(
            run,
            task,
            model_id,
            "force" if force else "promote",
            reason,
            json.dumps(asdict(evidence)),
        )
    run.counts["promoted"] = int(promoted)
    return Promotion(model_id, current, promoted, evidence, evidence.objection)


def rollback(store: Store, task: str, reason: str | None) -> Rollback:
    """Each rollback undoes one more promotion, so a withdrawn model never comes back by itself."""
    with store.run("rollback", task) as run:
        require_task(run.store, task)
        standing: list[dict[str, Any]] = []
        for change in run.store.rows(statement("registry/production_history"), task=task):
            if change["action"] == "rollback":
                standing.pop()
            else:
                standing.append(change)
        if len(standing) < 2:
            raise UserError(f"The task {task} has no earlier production model to go back to.")
        earlier, withdrawn = standing[-2:]
        load_model(run.store, earlier["model_id"])
        _change(run, task, earlier["model_id"], "rollback", reason)
    since = withdrawn["changed_at"].isoformat()
    return Rollback(task, earlier["model_id"], withdrawn["model_id"], since)


def _paired_test(store: Database, task: str, candidate: int, production: int) -> Evidence:
    rows = store.frame(
        statement("registry/shared_evaluations"), candidate=candidate, production=production
    )
    if len(rows) < LEAST_ROWS:
        models = {"candidate": candidate, "production": production, "least": LEAST_ROWS}
        return Evidence(
            len(rows), knows_more=store.value(statement("registry/knows_more"), **models)
        )
    new, old = resample(
        rows["label"], [rows["candidate"], rows["production"]], label_separator(store, task)
    )
    return Evidence(len(rows), float(new.macro_f1[0]), float(old.macro_f1[0]), new.gain_over(old))


def _change(
    run: Run,
    task: str,
    model_id: int,
    action: str,
    reason: str | None = None,
    evidence: str | None = None,
) -> None:
    run.add(
        "production_changes",
        task=task,
        model_id=model_id,
        action=action,
        reason=reason,
        evidence=evidence,
        changed_at=now(),
    )
