"""The nightly job: load what came, answer what is pending, and say how it went."""

from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from traceback import format_exc
from typing import TYPE_CHECKING

import polars as pl

from pipeline.batches import meanwhile
from pipeline.models.model import Model
from pipeline.models.packing import Packed
from pipeline.models.profile import Profile
from pipeline.output import refuse_bad_output, write_file
from pipeline.registry.stored import present_packed
from pipeline.score import selection
from pipeline.score.alarms import Alarm, open_alarms, what_to_do
from pipeline.score.answering import Answerer, Engine
from pipeline.score.due import answer_due
from pipeline.score.nights import judge_accuracy, record_nights
from pipeline.score.request import ScoreRequest
from pipeline.score.results import Results
from pipeline.summary import Summary
from pipeline.tasks import chosen_model, require_run
from warehouse.errors import UserError, was_interrupted
from warehouse.publishing import preparing_documents
from warehouse.runs import Run, now
from warehouse.statements import statement
from warehouse.store import Store
from warehouse.wording import counted, log, option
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
    """Threads beside this one load the model, publish the documents and write the output."""
    with writer.run(store.start("score", task)) as run, ExitStack() as beside:
        model_id = chosen_model(run.store, task, request.shadow_model)
        if request.run is not None:
            require_run(run.store, task, request.run)
        result = Scored(task, run.run_id, model_id, failures=run.failures)
        packed = present_packed(run.store, model_id)
        unpacking = meanwhile(partial(packed.unpack, f"Model {model_id}"))
        cluster = beside.enter_context(_cluster(request.cluster, packed, unpacking))

        files: list[RowKeys] = []
        if request.inputs:  # The readers take a while to import.
            from pipeline.score.intake import take_in

            folder = store.folder
            result.files, files = take_in(run, task, request, folder.scratch, unpacking.result)
            beside.enter_context(preparing_documents(run.store, folder, run.run_id))

        model = unpacking.result()
        engine = cluster or Engine(model.answer, model.threads, model.batch_bytes)
        answerer = _begin(run, result, model, engine, request, files)
        if gives_out := (request.output or request.collect) and (files or not request.inputs):
            cursor = beside.enter_context(run.store.cursor())
            results = Results(
                cursor, answerer.frontier, model_id, request.shadow_model, answerer.top
            )
            giving = partial(_give_out, results, result, files, request)
            beside.enter_context(answerer.frontier.followed_by(giving))

        if tonight := answer_due(answerer, request):
            record_nights(run, task, model_id, model.card.holdout, tonight)
        _sum_up(answerer, result, request)
        if gives_out:
            run.commit()
    return result


def _begin(
    run: Run,
    result: Scored,
    model: Model,
    engine: Engine,
    request: ScoreRequest,
    files: list["RowKeys"],
) -> Answerer:
    task, model_id = result.task, result.model_id
    assert model_id
    role = "production" if request.shadow_model is None else "shadow"
    about = {"model_id": model_id, "role": role, "stage": model.stages[0]}
    run.add("scorings", task=task, scored_at=now(), **about)
    # The views go by the model's own key, which has the libraries' versions of its time.
    query = "select tokenizing from record.model_cards where model_id = $model"
    tokenizing = run.store.value(query, model=model_id) if request.keep_tokens else None
    top = min(request.top, len(model.classes))
    return Answerer(run, task, engine, model_id, top, tokenizing, files)


def _sum_up(answerer: Answerer, result: Scored, request: ScoreRequest) -> None:
    run, task = answerer.run, answerer.task
    if run.store.value(statement("drift/has_labels"), run_id=run.run_id, task=task):
        judge_accuracy(run, task)
    alarms = open_alarms(run.store, task)
    result.alarms = [alarm for alarm in alarms if alarm.judged_by == run.run_id]
    profile = sum(answerer.days.values(), Profile())
    result.scored, result.review = profile.documents, profile.review
    result.no_evidence = profile.no_evidence
    result.gates = list(_tripped_gates(result, request, alarms))
    run.counts.update({"scored": 0, "review": profile.review, "no_evidence": profile.no_evidence})


def _cluster(
    address: str | None, packed: Packed, unpacking: Future[Model]
) -> AbstractContextManager[Engine | None]:
    if address is None:
        return nullcontext()
    from pipeline.score.cluster import cluster_engine

    return cluster_engine(address, packed, unpacking.result().batch_bytes)


def _give_out(
    results: Results, scored: Scored, files: list["RowKeys"], request: ScoreRequest
) -> None:
    def batches() -> Iterator[pl.DataFrame]:
        if files:
            return results.of_files(files)
        results.frontier.wait_for()
        return results.of_stored(
            selection.reported(results.store, scored.task, results.model_id, request)
        )

    if request.output:
        scored.written = write_file(batches(), request.output)
    if request.collect:
        match request.inputs:
            case [pl.DataFrame() as frame]:
                scored.answers = results.of_frame(files[0], len(frame))
            case _:
                scored.answers = pl.concat(batches())
    if results.lacks_ranks:
        log.warning(
            "Rows that an earlier model answered have only the likeliest classes that it kept. "
            "For the present model's, first score with %s and %s.",
            option("rescore", True),
            option("top", request.top),
        )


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
