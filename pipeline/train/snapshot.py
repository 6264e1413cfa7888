"""Reads a task's corpus, computes without the writer's lock, and commits briefly."""

from collections.abc import Callable
from typing import TypeVar

import polars as pl

from pipeline.registry.stored import add_missing_tokens
from pipeline.settings import Settings
from pipeline.tasks import label_separator, require_task
from pipeline.text.tokens import tokenizing_key
from pipeline.train.corpus import Corpus
from pipeline.train.recipes import Recipe
from warehouse.database import Database
from warehouse.errors import UserError
from warehouse.runs import Run
from warehouse.statements import statement
from warehouse.store import Store
from warehouse.wording import log

Computed = TypeVar("Computed")
Result = TypeVar("Result")

_ATTEMPTS = 3


def on_corpus(
    store: Store,
    command: str,
    task: str,
    recipes: list[Recipe],
    compute: Callable[[Corpus], Computed],
    commit: Callable[[Run, Corpus, Computed], Result],
) -> Result:
    """What was learnt from a document that has been forgotten meanwhile is thrown away."""
    with store.long_run(command, task) as start:
        with store.writer(command) as writer:
            corpus = _read(writer.store, task, recipes)
        for _ in range(_ATTEMPTS):
            computed = compute(corpus)
            with store.committing(start) as writer:
                if len(still_stored(writer.store, corpus.rows)) == len(corpus.rows):
                    with writer.run(start) as run:
                        result = commit(run, corpus, computed)
                    return result
                log.warning("A training text was forgotten meanwhile, so %s starts again.", command)
                corpus = _read(writer.store, task, recipes)
        raise UserError(
            f"Training texts were forgotten during each of {_ATTEMPTS} attempts, so nothing was "
            "stored.\nRun this again when the erasing is done."
        )


def still_stored(store: Database, rows: pl.DataFrame) -> pl.DataFrame:
    query = "select doc_key from record.document_versions where doc_key in (from wanted)"
    return rows.join(store.frame(query, wanted=rows.select("doc_key")), on="doc_key", how="semi")


def save_tokens(run: Run, corpus: Corpus, settings: Settings) -> None:
    key = tokenizing_key(settings)
    add_missing_tokens(run, corpus.tokens[key], key)


def _read(store: Database, task: str, recipes: list[Recipe]) -> Corpus:
    require_task(store, task)
    documents = store.frame(statement("training/labelled_documents"), task=task)
    corpus = Corpus(f"The task {task}", documents, label_separator(store, task))
    suited = [recipe for recipe in recipes if corpus.suits(recipe.kind)]
    for key in {tokenizing_key(corpus.settings(recipe)) for recipe in suited}:
        wanted = corpus.rows.select("doc_key")
        corpus.tokens[key] = store.frame(
            statement("training/stored_tokens"), wanted=wanted, key=key
        )
    return corpus
