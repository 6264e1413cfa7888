"""verify, forget, prune and share: looking after the warehouse."""

import sys
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from pipeline.commands.display import counted, print_json, print_table, say, warn
from pipeline.commands.options import GATE_TRIPPED, AnyTask, AsJson, Task, Yes, moment

if TYPE_CHECKING:
    from pipeline.audit.erasing import Erasure
    from warehouse.store import Warehouse

_DIFFERENCES = 50


def verify(
    warehouse: "Warehouse",
    run: Annotated[int | None, Argument(help="A scoring run. Default: the last.")] = None,
    as_json: AsJson = False,
) -> None:
    """Recompute a scoring run from what is stored. Exits 3 if anything differs."""
    from pipeline.audit import verify as verifying

    result = verifying.verify(warehouse, run)
    differences = result.differences
    if as_json:
        print_json(result)
    else:
        found = counted(len(differences), "difference") if len(differences) else "no differences"
        say(
            f"Run {result.run_id} ({result.task}, model {result.model_id}): "
            f"{counted(result.answers, 'answer')}, {found}."
        )
        if len(differences):
            more = (
                f" (the first {_DIFFERENCES}; --json gives all)"
                if len(differences) > _DIFFERENCES
                else ""
            )
            print_table(differences.head(_DIFFERENCES), f"Differences{more}")
    if not result.store_checked:
        warn("The store is in use or out of reach, so only the published copy was checked.")
    if len(differences):
        raise typer.Exit(GATE_TRIPPED)


def forget(
    warehouse: "Warehouse",
    task: Task,
    doc: Annotated[
        list[str] | None, Option("--doc", "--id", metavar="ID", help="A doc_id. Repeatable.")
    ] = None,
    source: Annotated[
        list[Path] | None, Option(metavar="FILE", help="All that came from this file. Repeatable.")
    ] = None,
    run: Annotated[
        list[int] | None,
        Option(metavar="ID", help="All that this run loaded or scored. Repeatable."),
    ] = None,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Erase documents everywhere, for good."""
    if not (doc or source or run):
        raise typer.BadParameter("choose what to forget with --doc, --source or --run")
    from pipeline.audit import erasing

    selection = erasing.Selection(doc or [], source or [], run or [])
    _show_erased(erasing.forget(warehouse, task, selection, partial(_confirm, yes)), as_json)


def prune(
    warehouse: "Warehouse",
    before: Annotated[
        datetime,
        Option(
            parser=moment, metavar="DATE", help="Drop what is older than this.", show_default=False
        ),
    ],
    task: AnyTask = None,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Drop old unlabelled texts and unused models, and give the space back."""
    from pipeline.audit import erasing

    _show_erased(erasing.prune(warehouse, task, before, partial(_confirm, yes)), as_json)


def _confirm(yes: bool, plan: "Erasure") -> bool:
    warn(f"This deletes {counted(plan.documents, 'document')}. Rows, by table:")
    for table, rows in plan.rows.items():
        warn(f"  {table:20}{rows:>12,}")
    return yes or (sys.stdin.isatty() and typer.confirm("Delete them for good?", err=True))


def _show_erased(result: "Erasure", as_json: bool) -> None:
    if as_json:
        print_json(result)
    elif result.done or not result.rows:
        say(
            f"Deleted {counted(result.documents, 'document')}."
            if result.done
            else "There is nothing to delete."
        )
    if result.rows and not result.done:
        warn("Nothing was deleted. To go ahead, give --yes.")
        raise typer.Exit(1)


def share(
    warehouse: "Warehouse",
    group: Annotated[str, Option(metavar="NAME", help="The Unix group.", show_default=False)],
) -> None:
    """Let a group read query.duckdb and the published files. The store stays private."""
    from warehouse import folder

    with warehouse.run("share", None, create=True):
        folder.share(warehouse.folder, group)
    say(f"The group {group} can now read {warehouse.folder.query}.")
