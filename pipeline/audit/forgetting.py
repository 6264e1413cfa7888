"""`forget`: erases documents, and leaves only what it takes to refuse them if they come again."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import polars as pl

from pipeline.audit.erasing import Confirm, Erasure, Plan, erase
from pipeline.audit.quoting import quoting_errors, quoting_rejects
from pipeline.audit.terms import erase_terms
from pipeline.read.sources import printable
from pipeline.tasks import require_run, require_task
from warehouse.database import Database
from warehouse.errors import UserError
from warehouse.hashing import hash_texts
from warehouse.statements import statement
from warehouse.store import Store
from warehouse.wording import option

_RUNS_LISTED = 20


@dataclass(frozen=True)
class Selection:
    """Documents with these ids, from these files, or loaded or scored by these runs."""

    ids: list[str] = field(default_factory=list)
    sources: list[Path] = field(default_factory=list)
    runs: list[int] = field(default_factory=list)


def forget(store: Store, task: str, selection: Selection, confirm: Confirm) -> Erasure:
    store = replace(
        store, arguments=[_without_ids(word, selection.ids) for word in store.arguments]
    )
    return erase(store, "forget", task, lambda database: _plan(database, task, selection), confirm)


def _without_ids(word: str, ids: list[str]) -> str:
    """An id may itself be personal, such as an e-mail address."""
    return "(id)" if word in ids or re.sub("^-*[a-z]+=", "", word) in ids else word


def _plan(store: Database, task: str, selection: Selection) -> Plan:
    require_task(store, task)
    for run_id in selection.runs:
        require_run(store, task, run_id)
    named = [_named_file(store, task, path) for path in selection.sources]
    source_ids = store.column(
        statement("erasing/same_content"),
        task=task,
        sources=[file["source_id"] for file in named if file["member"] is None],
        runs=selection.runs,
    )
    asked = pl.DataFrame({"doc_id": selection.ids}, {"doc_id": pl.String})
    asked = asked.with_columns(id_hash=hash_texts(asked["doc_id"]))
    chosen = store.frame(
        statement("erasing/chosen_documents"),
        task=task,
        asked=asked,
        sources=source_ids,
        members=[file["member"] for file in named if file["member"]],
        runs=selection.runs,
    )
    versions = _all_versions(store, task, chosen)
    rejects = quoting_rejects(store, task, asked["doc_id"], versions, source_ids)
    erased = store.frame(
        statement("erasing/erased_before"), task=task, asked=asked, sources=source_ids
    )
    met = {*versions["id_hash"].filter(versions["doc_id"].is_in(selection.ids)), *erased["id_hash"]}
    met |= set(hash_texts(rejects["named_id"].drop_nulls()))
    if missing := [doc_id for doc_id, id_hash in asked.iter_rows() if id_hash not in met]:
        raise UserError(
            f"Nothing was erased, as these ids are not in {task}: {', '.join(missing)}."
        )
    if not any(map(len, (versions, rejects, erased))):
        raise UserError(
            f"Nothing in {task} matches, so nothing was erased. See the views `sources` and `runs`."
        )

    plan = Plan(documents=versions["doc_id"].n_unique())
    plan.delete_everywhere(store, versions["doc_key"])
    # A member's line is always 1, and a null would match nothing.
    plan.delete(
        "rejected_rows", rejects.filter(pl.col("member").is_null()).select("source_id", "line")
    )
    plan.delete("rejected_rows", rejects.select("source_id", "member").drop_nulls())
    pruned = erased.filter(reason="pruned").drop("reason")
    plan.delete("tombstones", pruned.select("doc_key"))
    plan.replace("run_ends", ["run_id"], quoting_errors(store, asked["doc_id"], versions))
    tombstones = [versions.drop("doc_id"), pruned, rejects.select("id_hash", text_hash="raw_hash")]
    plan.additions["tombstones"] = pl.concat(tombstones, how="diagonal_relaxed").with_columns(
        task=pl.lit(task), reason=pl.lit("forgotten")
    )
    erase_terms(store, plan, task, versions["doc_key"])
    return plan


def _named_file(store: Database, task: str, path: Path) -> dict[str, Any]:
    names = {"path": printable(path.resolve()), "given": printable(path)}
    found = store.rows(statement("erasing/named_files"), task=task, **names)
    if not found:
        raise UserError(
            f"Nothing was erased, as {path} is no file of {task}. The view `sources` lists them."
        )
    if len(found) > 1:
        listed = "".join(
            f"  run {file['run_id']}, {file['started_at'].astimezone():%Y-%m-%d %H:%M}: "
            f"{file['documents']:,} documents from {file['member'] or file['path']}\n"
            for file in found[-_RUNS_LISTED:]
        )
        more = f"The view `sources` has all {len(found):,}. " if len(found) > _RUNS_LISTED else ""
        raise UserError(
            f"Nothing was erased, as {path} could be any of these:\n{listed}"
            f"{more}Choose with {option('run')}."
        )
    return found[0]


def _all_versions(store: Database, task: str, chosen: pl.DataFrame) -> pl.DataFrame:
    """Those with the same id, and the same rows in files that replaced one another."""
    while True:
        keys = chosen.select("doc_key")
        versions = store.frame(statement("erasing/related_versions"), task=task, chosen=keys)
        if len(versions) == len(chosen):
            return versions
        chosen = versions
