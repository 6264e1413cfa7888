"""The nightly job: load what came, answer what is pending, and say how it went."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from traceback import format_exc
from typing import TYPE_CHECKING

from pipeline.models.model import Model
from pipeline.models.profile import Profile
from pipeline.models.storage import Packed, read_packed
from pipeline.output import output_format
from pipeline.score import selection
from pipeline.score.answering import Answerer, Engine
from pipeline.score.monitoring import Measure, record_night
from pipeline.score.request import ScoreRequest
from pipeline.score.results import write_results
from pipeline.tasks import chosen_model, require_run
from pipeline.text.tokens import tokenizing_key
from warehouse.errors import UserError
from warehouse.runs import Run, now
from warehouse.store import Warehouse, Writer, was_interrupted

if TYPE_CHECKING:
    from pipeline.load.loading import Delivery, Loaded


@dataclass
class Scored:
    task: str
    run_id: int | None = None
    model_id: int | None = None
    files: list["Loaded"] = field(default_factory=list)
    scored: int = 0
    review: int = 0
    no_evidence: int = 0
    # The rows of the output file.
    written: int | None = None
    alarms: list[Measure] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)

    @property
    def rejected(self) -> int:
        return sum(file.rejected for file in self.files)


def score(warehouse: Warehouse, task: str | None, request: ScoreRequest) -> list[Scored]:
    """Without a task, every task that has a model or something pending. Each gets its own run."""
    if request.output:
        output_format(request.output)
        if any(path.resolve() == request.output.resolve() for path in request.paths):
            raise UserError(f"{request.output} is an input. Give --output another name.")
    with warehouse.writer("score") as writer:
        if task is not None:
            return [_score_task(writer, task, request)]
        return [
            _attempt(writer, name, request) for name in writer.store.column("scoring/tasks.sql")
        ]


def _attempt(writer: Writer, task: str, request: ScoreRequest) -> Scored:
    """One task's failure, of whatever kind, must not cost the others their night."""
    try:
        return _score_task(writer, task, request)
    except Exception as error:
        if was_interrupted(error):
            raise
        return Scored(task, failures=[str(error) if isinstance(error, UserError) else format_exc()])


def _score_task(writer: Writer, task: str, request: ScoreRequest) -> Scored:
    with writer.run("score", task) as run:
        model_id = chosen_model(run.store, task, request.shadow_model)
        if request.run is not None:
            require_run(run.store, task, request.run)
        packed = read_packed(run.store, model_id)
        model = packed.unpack(f"Model {model_id}")
        result = Scored(task, run.run_id, model_id, failures=run.failures)
        with _engine(model, packed, request.cluster) as engine:
            taken = _take_in(writer, run, request)
            result.files, deliveries = [each[0] for each in taken], [each[1] for each in taken]
            role = "production" if request.shadow_model is None else "shadow"
            run.add(
                "scorings",
                task=task,
                model_id=model_id,
                role=role,
                stage=model.stages[0],
                scored_at=now(),
            )
            tokenizing = tokenizing_key(model.card.settings) if request.keep_tokens else None
            answerer = Answerer(run, engine, tokenizing)
            tonight = _answer(answerer, model_id, deliveries, request)
        if tonight.documents:
            result.alarms = record_night(run, model_id, model.card.holdout, tonight)
        profile = answerer.profile
        result.scored = profile.documents
        result.review, result.no_evidence = profile.review, profile.no_evidence
        run.count({"scored": 0, "review": profile.review, "no_evidence": profile.no_evidence})
        if request.output and (deliveries or not request.paths):
            run.commit()
            result.written = write_results(run, model_id, request, deliveries)
    return result


@contextmanager
def _engine(model: Model, packed: Packed, cluster: str | None) -> Iterator[Engine]:
    if cluster is None:
        yield Engine(model.answer, model.threads, model.batch_bytes)
    else:
        from pipeline.score.cluster import cluster_engine

        with cluster_engine(cluster, packed, model.batch_bytes) as engine:
            yield engine


def _take_in(writer: Writer, run: Run, request: ScoreRequest) -> "list[tuple[Loaded, Delivery]]":
    if not request.paths:  # The readers take a while to import.
        return []
    from pipeline.score.intake import take_in

    return take_in(run, request, writer.folder.scratch)


def _answer(
    answerer: Answerer, model_id: int, deliveries: list["Delivery"], request: ScoreRequest
) -> Profile:
    """Returns the profile of the night's traffic: the pending documents, and no others."""
    run = answerer.run
    if request.is_nightly:
        for page in selection.pending(run):
            answerer.answer(page, "scoring/raise_watermark.sql")
    elif deliveries or not request.paths:
        first = deliveries[0].first_key if deliveries else 1
        for page in selection.in_scope(run, model_id, request, first):
            answerer.answer(page.filter("due"), "scoring/overrule.sql" if request.rescore else None)
    tonight = answerer.profile if request.is_nightly else Profile()
    # A file's rows may be documents that are not pending, such as those of the test split.
    for delivery in deliveries:
        if len(known := delivery.settled.select("doc_key").drop_nulls()):
            answerer.answer(
                run.store.frame(
                    "scoring/unanswered.sql", wanted=known, shadow_model=request.shadow_model
                )
            )
    return tonight
