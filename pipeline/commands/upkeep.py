"""verify, backup, forget, prune and share: looking after the warehouse."""

import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from pipeline.api.warehouse import Warehouse
from pipeline.commands.display import print_json, print_table, say, warn
from pipeline.commands.options import GATE_TRIPPED, AnyTask, AsJson, Task, Yes
from warehouse.wording import counted

if TYPE_CHECKING:
    from pipeline.audit.erasing import Erasure

_DIFFERENCES = 50


def verify(
    warehouse: Warehouse,
    run: Annotated[int | None, Argument(help="A scoring run. Default: the last.")] = None,
    as_json: AsJson = False,
) -> None:
    """Recompute a scoring run from what is stored. Exits 3 if anything differs."""
    result = warehouse.verify(run)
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
    if "file" in differences["what"]:
        warn("If the store is the one to trust, delete each such file: the next command writes it.")
    if not result.store_checked:
        warn("The store is in use or out of reach, so only the published copy was checked.")
    if len(differences):
        raise typer.Exit(GATE_TRIPPED)


def backup(
    warehouse: Warehouse,
    target: Annotated[
        Path,
        Argument(metavar="FOLDER", help="A new folder, or an earlier backup.", show_default=False),
    ],
    as_json: AsJson = False,
) -> None:
    """Copy the warehouse to a folder, which is then a warehouse too."""
    path = warehouse.backup(target).path
    if as_json:
        return print_json({"folder": str(path)})
    say(f"Backed up {warehouse.path} to {path}.")


def forget(
    warehouse: Warehouse,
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
    result = warehouse.task(task).forget(
        doc=doc, source=source, run=run, yes=partial(_confirm, yes)
    )
    _show_erased(result, as_json)


def prune(
    warehouse: Warehouse,
    before: Annotated[
        str,
        Option(metavar="DATE", help="Drop what is older than this.", show_default=False),
    ],
    task: AnyTask = None,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Drop old unlabelled texts and unused models, and give the space back."""
    _show_erased(warehouse.prune(task, before=before, yes=partial(_confirm, yes)), as_json)


def _confirm(yes: bool, plan: "Erasure") -> bool:
    warn(f"This deletes {counted(plan.documents, 'document')}. Rows, by table:")
    for table, rows in plan.rows.items():
        warn(f"  {table:20}{rows:>12,}")
    if plan.terms:
        warn(f"Stored models lose {counted(plan.terms, 'term')} that no other document holds.")
    for path in plan.stray_files:
        warn(f"It also deletes {path}, a stray copy that may hold the same rows.")
    return yes or (sys.stdin.isatty() and typer.confirm("Delete them for good?", err=True))


def _show_erased(result: "Erasure", as_json: bool) -> None:
    if as_json:
        print_json(result)
    elif result.done:
        rejects = result.rows.get("rejected_rows")
        also = f" and {counted(rejects, 'reject')}" if rejects else ""
        say(f"Deleted {counted(result.documents, 'document')}{also}.")
    elif result.is_empty:
        say("There is nothing to delete.")
    if not (result.done or result.is_empty):
        warn("Nothing was deleted. To go ahead, give --yes.")
        raise typer.Exit(1)


def share(
    warehouse: Warehouse,
    group: Annotated[str, Option(metavar="NAME", help="The Unix group.", show_default=False)],
) -> None:
    """Let a group read query.duckdb and the published files. The store stays private."""
    warehouse.share(group)
    say(f"The group {group} can now read {warehouse.path / 'query.duckdb'}.")
