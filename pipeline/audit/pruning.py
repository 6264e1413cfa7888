"""`prune`: drops old unlabelled `new` documents, and old models that nothing kept refers to."""

from datetime import datetime

import polars as pl

from pipeline.audit.erasing import Confirm, Erasure, Plan, erase
from pipeline.audit.terms import erase_terms
from pipeline.tasks import require_task
from warehouse.database import Database
from warehouse.statements import statement
from warehouse.store import Store


def prune(store: Store, task: str | None, before: datetime, confirm: Confirm) -> Erasure:
    return erase(store, "prune", task, lambda database: _plan(database, task, before), confirm)


def _plan(store: Database, task: str | None, before: datetime) -> Plan:
    if task is not None:
        require_task(store, task)
    scope = {"task": task, "before": before.isoformat()}
    versions = store.frame(statement("erasing/old_documents"), **scope)
    models = store.frame(
        statement("erasing/old_models"), pruned=versions.select("doc_key"), **scope
    )
    current = versions.filter("is_current").drop("is_current")
    plan = Plan(documents=len(current))
    plan.delete_everywhere(store, versions["doc_key"])
    plan.delete_everywhere(store, models["model_id"])
    plan.delete("token_lines", models.filter("is_last_user").select("tokenizing"))
    plan.delete("file_parts", store.frame(statement("erasing/unused_files"), pruned=models))
    plan.additions["pruned_models"] = models.select("model_id")
    plan.additions["tombstones"] = current.with_columns(reason=pl.lit("pruned"))
    erase_terms(store, plan, task, versions["doc_key"], pruned_models=models["model_id"].to_list())
    return plan
