"""classes, review, label and discover: getting labels from people."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from pipeline.api.keywords import LabelKeywords
from pipeline.api.warehouse import Warehouse
from pipeline.commands.display import print_json, print_table, say, warn
from pipeline.commands.options import AsJson, Task
from warehouse.errors import UsageError
from warehouse.wording import counted

if TYPE_CHECKING:
    from pipeline.labels.undoing import Undone

_LONGEST_EXAMPLE = 120


def classes(
    warehouse: Warehouse,
    label_options: LabelKeywords,
    task: Task,
    add: Annotated[
        Path | None,
        Option(metavar="FILE", help="Declare classes, by the columns label and description."),
    ] = None,
    rename: Annotated[
        tuple[str, str] | None,
        Option(metavar="OLD NEW", help="Rename a class. If NEW exists, the two are merged."),
    ] = None,
    retire: Annotated[
        str | None,
        Option(metavar="NAME", help="Unlabel a class's texts, and put them first in review."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """List a task's classes, or declare, rename or retire some."""
    listed = warehouse.task(task).classes(add, rename=rename, retire=retire, **label_options)
    if as_json:
        return print_json(listed)
    if len(listed):
        print_table(listed)
    else:
        say(f"{task} has no classes yet. Declare some with --add FILE.")
    if rename or retire:
        _show_class_changes(warehouse, task, bool(rename) + bool(retire))


def _show_class_changes(warehouse: Warehouse, task: str, count: int) -> None:
    query = "from class_history where task = $task and action <> 'restore' order by run_id"
    history = warehouse.sql(query, task=task)
    for change in history.tail(count).to_dicts():
        old, new = change["label"], change["new_label"]
        undo = shlex.join(["labelmill", "label", task, "--undo", str(change["run_id"])])
        if change["action"] == "rename":
            say(f'\n"{old}" is now called "{new}".')
            if new in history.filter(undone=False)["label"]:
                warn(f'In any file or model that comes in, however old, "{new}" means this class.')
        elif change["action"] == "merge":
            say(f'\n"{old}" is merged into "{new}". To take that back: {undo}')
        else:
            say(f'\n"{old}" is retired. To take that back: {undo}')
            say("Its texts come first in review. Label them, then train with --promote.")


def review(
    warehouse: Warehouse,
    task: Task,
    output: Annotated[
        Path, Option(metavar="FILE", help="The sheet to write. An .xlsx has a list of the classes.")
    ] = Path("review.csv"),
    limit: Annotated[int, Option(min=1, help="The most rows to write.")] = 500,
    class_: Annotated[
        str | None, Option("--class", metavar="NAME", help="Only texts that seem to have it.")
    ] = None,
    since: Annotated[
        str | None, Option(metavar="TIME", help="Only texts written, or else loaded, since then.")
    ] = None,
    topic: Annotated[
        int | None, Option(metavar="N", help="Only the texts of a group that discover found.")
    ] = None,
    columns: Annotated[
        str | None, Option(metavar="A,B", help="Add these of the input's other columns.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Write the texts most worth a person's look, for a spreadsheet."""
    sheet = warehouse.task(task).review(
        output, limit=limit, class_=class_, since=since, topic=topic, columns=columns
    )
    if as_json:
        return print_json({"file": str(output), "rows": len(sheet)})
    say(f"Wrote {counted(len(sheet), 'row')} to {output}.")
    if drawn := len(sheet.filter(reason="random")):
        say(f"Do not skip the {counted(drawn, 'random row')}: only those measure the model.")
    if len(sheet):
        command = shlex.join(["labelmill", "label", task, str(output)])
        say(f"Fill in its label column, then run: {command}")


def label(
    warehouse: Warehouse,
    label_options: LabelKeywords,
    task: Task,
    path: Annotated[
        Path | None, Argument(help="A sheet from review, or any table with doc_id and label.")
    ] = None,
    new_classes: Annotated[
        bool, Option("--new-classes", help="Allow labels that the task has not had.")
    ] = False,
    undo: Annotated[
        int | None, Option(metavar="RUN", help="Take back the labels that this run gave.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Take labels from a sheet, or undo some."""
    if (path is None) == (undo is None):
        raise UsageError("Give either a file or --undo.")
    if undo is not None:
        undone = warehouse.task(task).label(undo=undo)
        return print_json(undone) if as_json else _show_undone(undone)
    result = warehouse.task(task).label(path, new_classes=new_classes, **label_options)
    for note in result.notes:
        warn(note)
    if as_json:
        return print_json(result)
    say(
        f"{counted(result.changed, 'label')} set, {result.confirmed:,} confirmed, "
        f"{result.blank:,} left blank (run {result.run_id})."
    )
    if result.copies:
        say(f"They also serve {counted(result.copies, 'document')} with the same text.")
    if result.new_classes:
        say(f"New classes: {', '.join(result.new_classes)}.")


def _show_undone(result: "Undone") -> None:
    say(f"Run {result.undone_run_id} is taken back, for {counted(result.restored, 'document')}.")
    if result.relabelled:
        say(f"Labelled again since, and left as they are: {result.relabelled:,}.")
    if result.taught_models:
        models = ", ".join(map(str, result.taught_models))
        say(f"These models have learnt those labels, so train again or roll back: {models}.")


def discover(
    warehouse: Warehouse,
    task: Task,
    since: Annotated[
        str | None,
        Option(
            metavar="TIME", help="Look at the texts since then. Default: the last seven nights."
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Find groups of recent texts that fit no class."""
    result = warehouse.task(task).discover(since=since)
    if as_json:
        return print_json(result)
    looked_at = counted(result.texts, "recent text")
    if not result.topics:
        return say(f"Nothing new: no group among {looked_at} stands apart from the labelled ones.")
    say(f"{counted(len(result.topics), 'new topic')} among {looked_at}:")
    for each in result.topics:
        say(f"\nTopic {each.topic}, {counted(each.size, 'text')}: {', '.join(each.terms)}")
        for text in each.examples:
            say("  " + " ".join(text.split())[:_LONGEST_EXAMPLE])
    say(f"\nTo label one: {shlex.join(['labelmill', 'review', task, '--topic', '1'])}")
