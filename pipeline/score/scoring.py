"""The nightly job: load what came, answer what is pending, and say how it went."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from traceback import format_exc
from typing import TYPE_CHECKING

import polars as pl

from pipeline.models.model import Model
from pipeline.models.packing import Packed
from pipeline.models.profile import Profile
from pipeline.output import refuse_bad_output, write_file
from pipeline.registry.stored import present_packed
from pipeline.score import selection
from pipeline.score.alarms import Alarm, open_alarms, what_to_do
from pipeline.score.answering import Answerer, Engine
from pipeline.score.nights import judge_accuracy, record_nights
from pipeline.score.request import ScoreRequest
from pipeline.score.results import Results
from pipeline.summary import Summary
from pipeline.tasks import chosen_model, require_run
from warehouse.errors import UserError, was_interrupted
from warehouse.runs import now
from warehouse.statements import statement
from warehouse.store import Store
from warehouse.wording import counted, option
from warehouse.writer import Writer

if TYPE_CHECKING:
    from pipeline.load.loading import Loaded, RowKeys


@dataclass
class Scored(Summary):
    task: str
    run_id: int | None = None
    model_id: int | None = None
    files: list["Loaded"] = field(default_factory=list)
    scored: int = 0
    review: int = 0
    no_evidence: int = 0
    # The rows of the output file.
    written: int | None = None
    # Those that this run raised.
    alarms: list[Alarm] = field(default_factory=list)
    # Why a file, or the whole task, was not scored.
    failures: list[str] = field(default_factory=list)
    # Each gate that tripped, although the work was done.
    gates: list[str] = field(default_factory=list)
    # If they were collected: the output's rows or, for one frame, just the answer to each row.
    answers: pl.DataFrame | None = None


def score(store: Store, task: str | None, request: ScoreRequest) -> list[Scored]:
    """Without a task, every task that has a model or something pending. Each gets its own run."""
    request.check(task)
    if request.output:
        refuse_bad_output(
            request.output, [each for each in request.inputs if isinstance(each, Path)]
        )
    with store.writer("score") as writer:
        if task is not None:
            return [_score_task(store, writer, task, request)]
        tasks = writer.store.column(statement("scoring/tasks"))
        return [_attempt(store, writer, name, request) for name in tasks]


def _attempt(store: Store, writer: Writer, task: str, request: ScoreRequest) -> Scored:
    """One task's failure, of whatever kind, must not cost the others their night."""
    try:
        result = _score_task(store, writer, task, request)
    except Exception as error:
        if was_interrupted(error):
            raise
        result = Scored(
            task, failures=[str(error) if isinstance(error, UserError) else format_exc()]
        )
    writer.publish()
    return result


def _score_task(store: Store, writer: Writer, task: str, request: ScoreRequest) -> Scored:
    with writer.run(store.start("score", task)) as run:
        model_id = chosen_model(run.store, task, request.shadow_model)
        if request.run is not None:
            require_run(run.store, task, request.run)
        packed = present_packed(run.store, model_id)
        model = packed.unpack(f"Model {model_id}")
        result = Scored(task, run.run_id, model_id, failures=run.failures)
        files: list[RowKeys] = []
        with _engine(model, packed, request.cluster) as engine:
            if request.inputs:  # The readers take a while to import.
                from pipeline.score.intake import take_in

                result.files, files = take_in(run, task, request, store.folder.scratch)
            role = "production" if request.shadow_model is None else "shadow"
            about = {"model_id": model_id, "role": role, "stage": model.stages[0]}
            run.add("scorings", task=task, scored_at=now(), **about)
            top = min(request.top, len(model.classes))
            # The views go by the model's own key, which has the libraries' versions of its time.
            query = "select tokenizing from record.model_cards where model_id = $model"
            tokenizing = run.store.value(query, model=model_id) if request.keep_tokens else None
            answerer = Answerer(run, task, engine, model_id, top, tokenizing)
            tonight = _answer(answerer, files, request)
        if tonight:
            record_nights(run, task, model_id, model.card.holdout, tonight)
        if run.store.value(statement("drift/has_labels"), run_id=run.run_id, task=task):
            judge_accuracy(run, task)
        alarms = open_alarms(run.store, task)
        result.alarms = [alarm for alarm in alarms if alarm.judged_by == run.run_id]
        profile = sum(answerer.days.values(), Profile())
        result.scored, result.review = profile.documents, profile.review
        result.no_evidence = profile.no_evidence
        result.gates = list(_tripped_gates(result, request, alarms))
        run.counts.update(
            {"scored": 0, "review": profile.review, "no_evidence": profile.no_evidence}
        )
        if (request.output or request.collect) and (files or not request.inputs):
            run.commit()
            _give_out(Results(run.store, request.shadow_model, top), result, files, request)
    return result


@contextmanager
def _engine(model: Model, packed: Packed, cluster: str | None) -> Iterator[Engine]:
    if cluster is None:
        yield Engine(model.answer, model.threads, model.batch_bytes)
    else:
        from pipeline.score.cluster import cluster_engine

        with cluster_engine(cluster, packed, model.batch_bytes) as engine:
            yield engine


def _answer(
    answerer: Answerer, files: list["RowKeys"], request: ScoreRequest
) -> dict[date | None, Profile]:
    """Returns the profiles of the traffic's days: the pending documents, and no others."""
    run, task, model_id = answerer.run, answerer.task, answerer.model_id
    store = run.store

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


def _give_out(
    results: Results, scored: Scored, files: list["RowKeys"], request: ScoreRequest
) -> None:
    def batches() -> Iterator[pl.DataFrame]:
        if files:
            return results.of_files(files)
        assert scored.model_id
        return results.of_stored(
            selection.reported(results.store, scored.task, scored.model_id, request)
        )

    if request.output:
        scored.written = write_file(batches(), request.output)
    if request.collect:
        match request.inputs:
            case [pl.DataFrame() as frame]:
                scored.answers = results.of_frame(files[0], len(frame))
            case _:
                scored.answers = pl.concat(batches())


def _tripped_gates(result: Scored, request: ScoreRequest, alarms: list[Alarm]) -> Iterator[str]:
    if (rejected := sum(file.rejected for file in result.files)) > request.max_rejects:
        yield (
            f"{result.task}: {counted(rejected, 'row')} rejected; see the view rejects. "
            f"{option('max_rejects')} allows some."
        )
    if result.scored < request.min_rows:
        yield (
            f"{result.task}: {counted(result.scored, 'new text')}, "
            f"fewer than {option('min_rows', request.min_rows)}."
        )
    if alarms and request.fail_on_drift:
        yield what_to_do(alarms)
