"""score, predict and drift: answering texts, and watching the nights."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from pipeline.api.keywords import FileKeywords, LoadKeywords
from pipeline.api.model import load_model
from pipeline.api.warehouse import Warehouse
from pipeline.commands.display import print_json, print_table, say, warn
from pipeline.commands.loading import show_loaded
from pipeline.commands.options import GATE_TRIPPED, AnyTask, AsJson, TextColumns
from warehouse.wording import counted

if TYPE_CHECKING:
    from pipeline.score.scoring import Scored

FailOnDrift = Annotated[
    bool,
    Option("--fail-on-drift", help="Exit 3 while any alarm is open.", rich_help_panel="Gates"),
]
_ALARMS_SHOWN = 10
_OUTPUT = "Write each row beside its answer: .csv, .jsonl, .json or .parquet."
MaxRejects = Annotated[
    int,
    Option(min=0, metavar="N", help="Exit 3 if more rows are rejected.", rich_help_panel="Gates"),
]


def score(
    warehouse: Warehouse,
    load_options: LoadKeywords,
    task: AnyTask = None,
    paths: Annotated[
        list[Path] | None, Argument(help="Files or folders to load first, or - for standard input.")
    ] = None,
    output: Annotated[Path | None, Option(metavar="FILE", help=_OUTPUT)] = None,
    top: Annotated[
        int,
        Option(
            min=0,
            metavar="N",
            help="Also keep each text's N likeliest classes.",
            show_default=False,
        ),
    ] = 0,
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
        str | None,
        Option(metavar="TIME", help="With --rescore or --model: only from this time on."),
    ] = None,
    run: Annotated[
        int | None,
        Option(metavar="ID", help="With --rescore or --model: only this run's documents."),
    ] = None,
    max_rejects: MaxRejects = 0,
    min_rows: Annotated[
        int,
        Option(min=0, metavar="N", help="Exit 3 if fewer texts are new.", rich_help_panel="Gates"),
    ] = 0,
    fail_on_drift: FailOnDrift = False,
    as_json: AsJson = False,
) -> None:
    """Answer the texts that are new."""
    results = warehouse.score(
        task,
        paths or [],
        output=output,
        top=top,
        keep_tokens=keep_tokens,
        cluster=cluster,
        model=model,
        rescore=rescore,
        since=since,
        run=run,
        max_rejects=max_rejects,
        min_rows=min_rows,
        fail_on_drift=fail_on_drift,
        **load_options,
    )
    if as_json:
        print_json(results)
    elif not results:
        say("No task has a model yet, or anything to score.")
    for result in results:
        if result.run_id and not as_json:
            show_scored(result, in_shadow=model is not None)
            if result.written is not None:
                say(f"Wrote {counted(result.written, 'row')} to {output}.")
        _warn_about(result)
    if any(result.failures for result in results):
        raise typer.Exit(1)
    if any(result.gates for result in results):
        raise typer.Exit(GATE_TRIPPED)


def show_scored(result: "Scored", *, in_shadow: bool = False) -> None:
    for file in result.files:
        show_loaded(file)
    done = "nothing new"
    if result.scored:
        done = f"scored {counted(result.scored, 'text')}" + (" in the shadow" if in_shadow else "")
        done += f", {result.review:,} for review, {result.no_evidence:,} with no evidence"
    say(f"{result.task}: {done} (model {result.model_id}, run {result.run_id}).")


def _warn_about(result: "Scored") -> None:
    read = sum(file.rows - file.rejected for file in result.files)
    if result.written is not None and result.written < read:
        warn(
            "Left out of the output, as forget or prune erased them: "
            f"{counted(read - result.written, 'row')}."
        )
    for alarm in result.alarms[-_ALARMS_SHOWN:]:
        warn(alarm.sentence)
    for failure in result.failures:
        warn(f"Error in {result.task}: {failure}")
    for gate in result.gates:
        warn(gate)


def predict(
    file_options: FileKeywords,
    model: Annotated[Path, Argument(help="A file that export wrote.", show_default=False)],
    paths: Annotated[
        list[Path], Argument(help="Files or folders, or - for standard input.", show_default=False)
    ],
    output: Annotated[Path, Option(metavar="FILE", help=_OUTPUT, show_default=False)],
    text: TextColumns = None,
    top: Annotated[
        int,
        Option(
            min=0,
            metavar="N",
            help="Also write each text's N likeliest classes.",
            show_default=False,
        ),
    ] = 0,
    max_rejects: MaxRejects = 0,
    as_json: AsJson = False,
) -> None:
    """Answer files with an exported model. It needs no warehouse, and stores nothing."""
    result = load_model(model).predict_files(
        *paths, output=output, text=text, top=top, progress=sys.stderr.isatty(), **file_options
    )
    if as_json:
        print_json(result)
    else:
        say(f"Wrote {counted(result.written, 'row')} to {output}.")
    for fault in result.faults:
        warn(f"Rejected in {fault}.")
    if result.rejected > max_rejects:
        warn(f"{counted(result.rejected, 'row')} rejected. --max-rejects allows some.")
        raise typer.Exit(GATE_TRIPPED)


def drift(
    warehouse: Warehouse,
    task: AnyTask = None,
    nights: Annotated[int, Option(min=1, metavar="N", help="How many nights to show.")] = 14,
    accept: Annotated[
        str | None, Option(metavar="RUN|DAY", help="Take this night, and any like it, as normal.")
    ] = None,
    dismiss: Annotated[
        str | None, Option(metavar="RUN|DAY", help="Clear the alarms up to this night.")
    ] = None,
    fail_on_drift: FailOnDrift = False,
    as_json: AsJson = False,
) -> None:
    """Show how the nights' texts and answers are shifting."""
    from pipeline.score.alarms import what_to_do

    result = warehouse.drift(task, nights=nights, accept=accept, dismiss=dismiss)
    if as_json:
        print_json(result)
    elif accept or dismiss:
        say("Nights like that one are normal now." if accept else "No alarm up to then is open.")
    elif result.nights.is_empty():
        say("No night of new texts has been scored yet.")
    else:
        print_table(result.nights, "Nights")
        print_table(result.last_night, "The last night against its baseline")
    if result.alarms:
        for alarm in result.alarms[-_ALARMS_SHOWN:]:
            warn(alarm.sentence)
        warn(what_to_do(result.alarms))
        if fail_on_drift:
            raise typer.Exit(GATE_TRIPPED)
