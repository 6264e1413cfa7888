"""promote, threshold, rollback, export and import: what is in production, and moving one."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from pipeline.api.warehouse import Warehouse
from pipeline.commands.display import print_json, print_table, say
from pipeline.commands.options import GATE_TRIPPED, AsJson, ModelId, Task
from warehouse.wording import counted

if TYPE_CHECKING:
    from pipeline.registry.promotion import Promotion

Reason = Annotated[str | None, Option(metavar="TEXT", help="Why, for the record.")]


def promote(
    warehouse: Warehouse,
    task: Task,
    model_id: Annotated[
        int | None, Argument(help="The candidate. Default: the task's latest model.")
    ] = None,
    model: Annotated[int | None, Option(hidden=True)] = None,
    force: Annotated[
        bool, Option("--force", help="Promote whatever the test says. Needs --reason.")
    ] = False,
    reason: Reason = None,
    as_json: AsJson = False,
) -> None:
    """Put a model in production, unless it is worse than the one that is there."""
    result = warehouse.task(task).promote(model_id or model, force=force, reason=reason)
    if as_json:
        print_json(result)
    else:
        show_promotion(result)
    if not result.promoted:
        raise typer.Exit(GATE_TRIPPED)


def show_promotion(result: "Promotion") -> None:
    if (evidence := result.evidence) and (gain := evidence.gain):
        say(
            f"On {evidence.rows:,} shared rows its macro-F1 is {evidence.candidate_macro_f1:.3f}, "
            "and model "
            f"{result.previous_model_id}'s is {evidence.production_macro_f1:.3f}: "
            f"a gain of {gain.value:+.3f} "
            f"(95% interval {gain.low:+.3f} to {gain.high:+.3f})."
        )
    if evidence and evidence.knows_more:
        say(
            f"Too few rows measure it or model {result.previous_model_id}, "
            "but it has learnt from more."
        )
    if not result.promoted:
        say(
            f"Model {result.model_id} is not promoted: {result.objection}. "
            "`promote --force` overrides this."
        )
    else:
        say(
            f"Model {result.model_id} is in production"
            + (f", although {result.objection}." if result.objection else ".")
        )


def threshold(
    warehouse: Warehouse,
    task: Task,
    value: Annotated[
        float | None, Argument(help="Answers less confident than this go to review.")
    ] = None,
    precision: Annotated[
        float | None, Option(metavar="P", help="Or the accuracy that accepted answers must reach.")
    ] = None,
    class_: Annotated[
        str | None, Option("--class", metavar="NAME", help="For answers of this class alone.")
    ] = None,
    reset: Annotated[bool, Option("--reset", help="Go back to the default rule.")] = False,
    reason: Reason = None,
    as_json: AsJson = False,
) -> None:
    """Show which answers go to review, or change that without training."""
    result = warehouse.task(task).threshold(
        value, precision=precision, class_=class_, reset=reset, reason=reason
    )
    if as_json:
        return print_json(result)
    if result.held_out_rows:
        print_table(result.trade_off, f"On {counted(result.held_out_rows, 'held-out answer')}")
        say()
    answers = f"answers of {result.label}" if result.label else "answers"
    now = "now " if result.run_id else ""
    say(f"Model {result.model_id} {now}sends {_sent(answers, result.threshold)}.")
    for label, own in sorted(result.class_thresholds.items()) if class_ is None else []:
        say(f"  But it sends {_sent(f'answers of {label}', own)}.")
    if result.run_id:
        say(f"To take that back: {shlex.join(['labelmill', 'rollback', task])}")


def _sent(answers: str, threshold: float) -> str:
    if threshold > 1:
        return f"all {answers} to review"
    return f"{answers} less confident than {threshold:.3f} to review"


def rollback(
    warehouse: Warehouse, task: Task, reason: Reason = None, as_json: AsJson = False
) -> None:
    """Go back to the model, or the threshold, that was in production before."""
    result = warehouse.task(task).rollback(reason=reason)
    if result.model_id == result.withdrawn_model_id:
        back = f"Model {result.model_id} has its earlier thresholds back. `threshold` shows them."
        return print_json({**vars(result), "rescore": None}) if as_json else say(back)
    words = ["labelmill", "score", task, "--rescore", "--since", result.since]
    command = shlex.join([*words, "--warehouse", str(warehouse.path)])
    if as_json:
        return print_json({**vars(result), "rescore": command})
    say(
        f"Model {result.model_id} is back in production. "
        f"To replace the answers of model {result.withdrawn_model_id}:"
    )
    say(f"  {command}")


def export(
    warehouse: Warehouse,
    task: Task,
    path: Annotated[Path | None, Argument(help="The file to write. Default: model.zip.")] = None,
    output: Annotated[Path | None, Option(hidden=True)] = None,
    model: ModelId = None,
    as_json: AsJson = False,
) -> None:
    """Write a model as one file, without its documents."""
    result = warehouse.task(task).export(path or output or "model.zip", model=model)
    if as_json:
        return print_json(result)
    say(f"Wrote model {result.model_id} to {result.file}.")


def import_(
    warehouse: Warehouse,
    task: Task,
    path: Annotated[Path, Argument(help="A file that export wrote.", show_default=False)],
    as_json: AsJson = False,
) -> None:
    """Add an exported model to a task."""
    result = warehouse.task(task).import_(path)
    if as_json:
        return print_json(result)
    place = "in production" if result.in_production else "a candidate for `labelmill promote`"
    say(f"It is now model {result.model_id} of {task}, and {place}.")
