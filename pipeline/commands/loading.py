"""load: getting documents in."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from pipeline.api.keywords import LoadKeywords
from pipeline.api.warehouse import Warehouse
from pipeline.commands.display import print_json, print_table, say, warn
from pipeline.commands.options import AsJson, Task
from pipeline.load.options import Split
from warehouse.wording import counted

if TYPE_CHECKING:
    from pipeline.load.loading import Loaded


def load(
    warehouse: Warehouse,
    load_options: LoadKeywords,
    task: Task,
    paths: Annotated[
        list[Path], Argument(help="Files or folders, or - for standard input.", show_default=False)
    ],
    split: Annotated[
        Split | None, Option(help="Default: train for labelled rows, and new for the rest.")
    ] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Show what would be loaded, and store nothing.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Put texts in a task."""
    files = warehouse.task(task).load(paths, split=split, dry_run=dry_run, **load_options).files
    if as_json:
        print_json(files)
    else:
        for file in files:
            show_loaded(file)
    if dry_run:
        warn("This was a dry run: nothing was stored.")


def show_loaded(file: "Loaded") -> None:
    label = f"{file.label} ({counted(file.classes, 'class')})" if file.label else "none"
    say(file.source)
    say(f"  read as  {file.understood}")
    say(
        f"  columns  text: {' + '.join(file.text)}; label: {label}"
        + (f"; id: {file.id}" if file.id else "")
        + (f"; time: {file.time}" if file.time else "")
    )
    counts = f"{file.loaded:,} loaded, {file.known:,} already known, {file.rejected:,} rejected"
    counts += f", {file.forgotten:,} forgotten" if file.forgotten else ""
    blank = f"; {counted(file.blank_lines, 'blank line')} skipped" if file.blank_lines else ""
    split = f"; split: {' and '.join(file.splits)}" if file.loaded else ""
    say(f"  rows     {file.rows:,}: {counts}{split}{blank}")
    for note in file.notes:
        warn(f"  {note}")
    if file.sample is not None:
        print_table(file.sample, "First rows")
