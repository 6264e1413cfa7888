"""Takes out of the stored models the terms that only erased documents hold.

Such a term keeps its column, and loses its spelling. No text can reach its weights then, and as no
kept document holds it, every kept answer stays as it was.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import msgspec
import polars as pl

from pipeline.audit.erasing import Plan
from pipeline.batches import slices
from pipeline.features.holding import holders, unheld
from pipeline.features.vocabulary import ERASED
from pipeline.models.model import Card
from pipeline.models.packing import Packed
from pipeline.models.probes import FIXED_TEXTS
from pipeline.registry.stored import read_packed, read_terms
from pipeline.settings import Settings
from pipeline.text.tokens import tokenizing_key
from warehouse.database import Database
from warehouse.statements import statement

_TERM = ["family", "term"]
_PAGE_BYTES = 20_000_000


@dataclass(frozen=True)
class _Suspect:
    """A model, and those of its terms that may have come from erased documents alone."""

    model_id: int
    tasks: tuple[str, ...]
    settings: Settings
    terms: pl.DataFrame


def erase_terms(
    store: Database,
    plan: Plan,
    task: str | None,
    erased: pl.Series,
    pruned_models: Sequence[int] | None = None,
) -> None:
    """`prune` also names the models that it drops."""
    # Models that read texts alike, as retrained ones do, share one pass over the documents.
    groups = defaultdict(list)
    for suspect in _suspects(store, task, erased, pruned_models):
        settings = suspect.settings
        groups[suspect.tasks, tokenizing_key(settings), str(settings.families)].append(suspect)
    spellings = []
    for (tasks, *_), suspects in groups.items():
        terms = pl.concat(suspect.terms for suspect in suspects).unique()
        kept_texts = _kept_texts(store, tasks, erased)
        orphans = unheld(terms, suspects[0].settings, kept_texts)
        for suspect in suspects:
            if len(own := suspect.terms.join(orphans, on=_TERM, how="semi")):
                _rewrite_model(store, plan, suspect.model_id, own)
                spellings.append(own)
    plan.terms = len(pl.concat(spellings).unique()) if spellings else 0


def _suspects(
    store: Database, task: str | None, erased: pl.Series, pruned_models: Sequence[int] | None
) -> Iterator[_Suspect]:
    scope = {"task": task, "erased": erased.to_frame(), "pruning": pruned_models is not None}
    for model in store.rows(statement("erasing/taught_models"), **scope):
        if model["model_id"] in (pruned_models or ()):
            continue
        settings = msgspec.json.decode(model["card"], type=Card).settings
        terms = read_terms(store, model["model_id"]).filter(pl.col("family") != ERASED)
        lost = model["lost_rows"]
        if lost is None:  # It was imported, so any forgotten training text may have taught it.
            texts = store.frame(statement("erasing/labelled_texts"), erased=erased.to_frame())
            lost = holders(terms, settings, texts.to_series())
        if len(rare := terms.filter(pl.col("documents") <= lost).select(_TERM)):
            yield _Suspect(model["model_id"], tuple(model["tasks"]), settings, rare)


def _kept_texts(store: Database, tasks: tuple[str, ...], erased: pl.Series) -> Iterator[pl.Series]:
    """The labelled ones come first. They hold most terms, so the rest are seldom all needed."""
    yield pl.Series(FIXED_TEXTS)
    for labelled in (True, False):
        keys = store.frame(
            statement("erasing/kept_keys"),
            tasks=list(tasks),
            labelled=labelled,
            erased=erased.to_frame(),
        ).sort("doc_key")
        for page in slices(keys["text_bytes"], _PAGE_BYTES):
            query = "select text from record.document_versions where doc_key in (from wanted)"
            yield store.frame(query, wanted=keys[page].select("doc_key")).to_series()


def _rewrite_model(store: Database, plan: Plan, model_id: int, orphans: pl.DataFrame) -> None:
    packed = read_packed(store, model_id)
    card = packed.decoded_card
    probes = [probe for probe in card.probes if not _reveals(probe.text, orphans, card.settings)]
    terms = packed.terms.with_row_index("term_id")
    blanks = terms.join(orphans, on=_TERM, how="semi").with_columns(
        family=pl.lit(ERASED), term=pl.lit("")
    )
    rewritten = Packed(
        msgspec.json.encode(msgspec.structs.replace(card, probes=tuple(probes))).decode(),
        terms.update(blanks, on="term_id").drop("term_id"),
        packed.files,
    )
    row = store.frame("from record.model_cards where model_id = $model", model=model_id)
    changes = {"card": rewritten.card, "checksum": rewritten.checksum, "size_bytes": rewritten.size}
    plan.replace(
        "model_cards", ["model_id"], row.with_columns(**{k: pl.lit(v) for k, v in changes.items()})
    )
    plan.replace(
        "model_terms", ["model_id", "term_id"], blanks.join(row["model_id", "run_id"], how="cross")
    )


def _reveals(probe: str, terms: pl.DataFrame, settings: Settings) -> bool:
    """Some probe texts are strung from the model's own terms."""
    if probe in FIXED_TEXTS:
        return False
    is_spelt = any(term.strip() in probe for term in terms["term"])
    return is_spelt or holders(terms, settings, pl.Series([probe])).sum() > 0
