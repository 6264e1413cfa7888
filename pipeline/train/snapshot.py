"""Reads a task's corpus, computes without the writer's lock, and commits briefly."""

from collections.abc import Callable
from typing import TypeVar

import polars as pl

from pipeline.labels.unlabelled import sample, stored_vectors, unlabelled, with_texts
from pipeline.registry.stored import add_missing_tokens
from pipeline.settings import Settings
from pipeline.tasks import label_separator, require_task, still_stored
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
                if len(still_stored(writer.store, corpus.documents)) == len(corpus.documents):
                    with writer.run(start) as run:
                        result = commit(run, corpus, computed)
                    return result
                log.warning("A training text was forgotten meanwhile, so %s starts again.", command)
                corpus = _read(writer.store, task, recipes)
        raise UserError(
            f"Training texts were forgotten during each of {_ATTEMPTS} attempts, so nothing was "
            "stored.\nRun this again when the erasing is done."
        )


def save_tokens(run: Run, corpus: Corpus, settings: Settings) -> None:
    key = tokenizing_key(settings)
    add_missing_tokens(run, corpus.tokens[key], key)


def save_vectors(run: Run, corpus: Corpus, checksum: str) -> None:
    """The next round of labels will need the same ones."""
    documents = still_stored(run.store, _encoded(corpus))
    stored = stored_vectors(run.store, documents).filter(encoder=checksum)
    fresh = corpus.vectors.of(documents.join(stored, on="doc_key", how="anti"), checksum)
    run.append("document_vectors", fresh, encoder=checksum)


def _encoded(corpus: Corpus) -> pl.DataFrame:
    return pl.concat([corpus.documents, corpus.test.select("doc_key", "text")])


def _read(store: Database, task: str, recipes: list[Recipe]) -> Corpus:
    require_task(store, task)
    documents = store.frame(statement("training/labelled_documents"), task=task)
    declared = store.frame(statement("labels/declared_classes"), task=task)
    corpus = Corpus(f"The task {task}", documents, label_separator(store, task), declared)
    if any(corpus.studies_unlabelled(recipe.kind) for recipe in recipes):
        texts = sample(unlabelled(store, task))
        # Guesses need one label a text, and gain nothing where they are fewer than the labels.
        if corpus.labels.separator is None and len(texts) > len(corpus.rows):
            corpus.unlabelled = with_texts(store, texts).select("doc_key", "text")
        corpus.vectors.add(stored_vectors(store, _encoded(corpus)))
    suited = [recipe for recipe in recipes if corpus.suits(recipe.kind)]
    for key in {tokenizing_key(corpus.settings(recipe)) for recipe in suited}:
        wanted = corpus.rows.select("doc_key")
        corpus.tokens[key] = store.frame(
            statement("training/stored_tokens"), wanted=wanted, key=key
        )
    return corpus
