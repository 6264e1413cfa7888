"""score and drift: the nightly job, and watching it."""

from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from pipeline.commands.display import counted, print_json, print_table, say, warn
from pipeline.commands.loading import show_loaded
from pipeline.commands.options import GATE_TRIPPED, AnyTask, AsJson, moment
from pipeline.load.options import LoadOptions
from pipeline.score.request import ScoreRequest

if TYPE_CHECKING:
    from pipeline.score.scoring import Scored
    from warehouse.store import Warehouse

FailOnDrift = Annotated[
    bool,
    Option("--fail-on-drift", help="Exit 3 if the night raises an alarm.", rich_help_panel="Gates"),
]


def score(
    warehouse: "Warehouse",
    load_options: LoadOptions,
    task: AnyTask = None,
    paths: Annotated[
        list[Path] | None, Argument(help="Files or folders to load first, or - for standard input.")
    ] = None,
    output: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Write each row beside its answer: .csv, .jsonl, .json or .parquet.",
        ),
    ] = None,
    keep_tokens: Annotated[
        bool, Option("--keep-tokens", help="Store the tokens, for the views tokens and bow.")
    ] = False,
    cluster: Annotated[
        str | None, Option(metavar="ADDRESS", help="Score on the workers of a Dask scheduler.")
    ] = None,
    model: Annotated[
        int | None,
        Option(metavar="ID", help="Run this model in the shadow; predictions stay as they are."),
    ] = None,
    rescore: Annotated[
        bool, Option("--rescore", help="Replace the answers that earlier models gave.")
    ] = False,
    since: Annotated[
        datetime | None,
        Option(
            parser=moment, metavar="TIME", help="With --rescore or --model: only from this time on."
        ),
    ] = None,
    run: Annotated[
        int | None,
        Option(metavar="ID", help="With --rescore or --model: only this run's documents."),
    ] = None,
    max_rejects: Annotated[
        int,
        Option(
            min=0, metavar="N", help="Exit 3 if more rows are rejected.", rich_help_panel="Gates"
        ),
    ] = 0,
    min_rows: Annotated[
        int,
        Option(min=0, metavar="N", help="Exit 3 if fewer texts are new.", rich_help_panel="Gates"),
    ] = 0,
    fail_on_drift: FailOnDrift = False,
    as_json: AsJson = False,
) -> None:
    """Answer the texts that are new."""
    request = ScoreRequest(
        paths or [], load_options, output, keep_tokens, cluster, model, rescore, since, run
    )
    _refuse_wrong_usage(task, request)
    from pipeline.score import scoring

    results = scoring.score(warehouse, task, request)
    if as_json:
        print_json(results)
    elif not results:
        say("No task has a model yet, or anything to score.")
    gates = []
    for result in results:
        show_scored(result, request, quiet=as_json)
        if result.rejected > max_rejects:
            gates.append(
                f"{result.task}: {counted(result.rejected, 'row')} rejected; see the view rejects. "
                "--max-rejects allows some."
            )
        if result.scored < min_rows:
            gates.append(
                f"{result.task}: {counted(result.scored, 'new text')}, "
                f"fewer than --min-rows {min_rows}."
            )
        if result.alarms and fail_on_drift:
            gates.append(f"{result.task}: the texts have drifted.")
    for gate in gates:
        warn(gate)
    if any(result.failures for result in results):
        raise typer.Exit(1)
    if gates:
        raise typer.Exit(GATE_TRIPPED)


def show_scored(result: "Scored", request: ScoreRequest, *, quiet: bool = False) -> None:
    if result.run_id and not quiet:
        for file in result.files:
            show_loaded(file)
        shadow = "" if request.shadow_model is None else " in the shadow"
        done = (
            f"scored {counted(result.scored, 'text')}{shadow}" if result.scored else "nothing new"
        )
        unsure = (
            f", {result.review:,} for review, {result.no_evidence:,} with no evidence"
            if result.scored
            else ""
        )
        say(f"{result.task}: {done}{unsure} (model {result.model_id}, run {result.run_id}).")
        if result.written is not None:
            say(f"Wrote {counted(result.written, 'row')} to {request.output}.")
    read = sum(file.rows - file.rejected for file in result.files)
    if result.written is not None and result.written < read:
        warn(
            "Left out of the output, as forget or prune erased them: "
            f"{counted(read - result.written, 'row')}."
        )
    for alarm in result.alarms:
        warn(
            f"Drift in {result.task}: {alarm.measure} is {alarm.value:.3f}, "
            f"against {alarm.baseline:.3f}."
        )
    for failure in result.failures:
        warn(f"Error in {result.task}: {failure}")


def _refuse_wrong_usage(task: str | None, request: ScoreRequest) -> None:
    faults = {
        "--output and --model need a task": task is None
        and (request.output or request.shadow_model is not None),
        "--rescore uses the production model, so not --model": request.rescore
        and request.shadow_model is not None,
        "--rescore, --since and --run take no paths": request.paths
        and (request.rescore or request.since or request.run),
        "--since and --run go with --rescore or --model": request.is_nightly
        and (request.since or request.run),
    }
    for fault, made in faults.items():
        if made:
            raise typer.BadParameter(fault)


def drift(
    warehouse: "Warehouse",
    task: AnyTask = None,
    nights: Annotated[int, Option(min=1, metavar="N", help="How many nights to show.")] = 14,
    accept: Annotated[
        int | None, Option(metavar="RUN", help="Take this night as the new normal.")
    ] = None,
    fail_on_drift: FailOnDrift = False,
    as_json: AsJson = False,
) -> None:
    """Show how the nights' texts and answers are shifting."""
    from pipeline.report import overview

    if accept is not None:
        from pipeline.score.monitoring import accept_night

        accept_night(warehouse, task, accept)
        return say(f"The baseline now starts from run {accept}.")
    result = overview.drift(warehouse, task, nights)
    if as_json:
        print_json(result)
    elif result.nights.is_empty():
        say("No night of new texts has been scored yet.")
    else:
        print_table(result.nights, "Nights")
        print_table(result.last_night, "The last night against its baseline")
    if fail_on_drift and result.last_night["alarm"].any():
        raise typer.Exit(GATE_TRIPPED)
