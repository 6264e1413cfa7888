"""Answers every document that a run is about, and that still needs it."""

from datetime import date

import polars as pl

from pipeline.models.profile import Profile
from pipeline.score import selection
from pipeline.score.answering import Answerer
from pipeline.score.request import ScoreRequest
from warehouse.statements import statement


def answer_due(answerer: Answerer, request: ScoreRequest) -> dict[date | None, Profile]:
    """Returns the profiles of the traffic's days: the pending documents, and no others."""
    run, task, model_id = answerer.run, answerer.task, answerer.model_id
    store, files = run.store, answerer.files

    def raise_watermark(chunk: pl.DataFrame) -> None:
        run.add("watermarks", task=task, doc_key=chunk["doc_key"].max())

    def overrule(chunk: pl.DataFrame) -> None:
        run.append("overruled", store.frame(statement("scoring/overrule"), chunk=chunk))

    if request.is_nightly:
        for page in selection.pending(store, task):
            answerer.answer(page, raise_watermark)
    elif files or not request.inputs:
        first = files[0].first_key if files else 1
        for page in selection.in_scope(store, task, model_id, request, first):
            answerer.answer(page.filter("due"), overrule if request.rescore else None)
    tonight = dict(answerer.days) if request.is_nightly else {}
    # A file's rows may be documents that are not pending, such as those of the test split.
    earlier = [file.skipped.select("doc_key").drop_nulls() for file in files]
    if len(files) > 1:
        overtaken = statement("scoring/overtaken")
        earlier.append(store.frame(overtaken, run=run.run_id, first_key=files[0].first_key))
    missed = [store.frame(statement("scoring/new_again"), task=task)] if request.is_nightly else []
    for known in filter(len, earlier + missed):
        unanswered = statement("scoring/unanswered")
        answerer.answer(store.frame(unanswered, wanted=known, shadow_model=request.shadow_model))
    if answerer.top:
        if not request.inputs:
            earlier = [selection.reported(store, task, model_id, request).select("doc_key")]
        for known in earlier:
            unranked = statement("scoring/unranked")
            answerer.rank(store.frame(unranked, wanted=known, model_id=model_id, top=answerer.top))
    return tonight
