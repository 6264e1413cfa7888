"""classes, review, label and discover: getting labels from people."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from pipeline.api.keywords import LabelKeywords
from pipeline.api.warehouse import Warehouse
from pipeline.commands.display import print_json, print_table, say
from pipeline.commands.options import AsJson, Task
from warehouse.wording import counted

_LONGEST_EXAMPLE = 120


def classes(
    warehouse: Warehouse,
    label_options: LabelKeywords,
    task: Task,
    add: Annotated[
        Path | None,
        Option(metavar="FILE", help="Declare classes, by the columns label and description."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """List a task's classes, or declare some."""
    listed = warehouse.task(task).classes(add, **label_options)
    if as_json:
        print_json(listed)
    elif len(listed):
        print_table(listed)
    else:
        say(f"{task} has no classes yet. Declare some with --add FILE.")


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
        say(f"{drawn:,} of them are drawn at random to measure by, so do not skip those.")
    if len(sheet):
        command = shlex.join(["labelmill", "label", task, str(output)])
        say(f"Fill in its label column, then run: {command}")


def label(
    warehouse: Warehouse,
    label_options: LabelKeywords,
    task: Task,
    path: Annotated[
        Path,
        Argument(
            help="A sheet from review, or any table with doc_id and label.", show_default=False
        ),
    ],
    new_classes: Annotated[
        bool, Option("--new-classes", help="Allow labels that the task has not had.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Take corrected labels back."""
    result = warehouse.task(task).label(path, new_classes=new_classes, **label_options)
    if as_json:
        return print_json(result)
    say(
        f"{counted(result.changed, 'label')} set, {result.confirmed:,} confirmed, "
        f"{result.blank:,} left blank."
    )
    if result.copies:
        say(f"They also serve {counted(result.copies, 'document')} with the same text.")
    if result.new_classes:
        say(f"New classes: {', '.join(result.new_classes)}.")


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
