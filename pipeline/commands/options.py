"""Options that several commands share."""

import dataclasses
import inspect
import os
from collections.abc import Callable
from datetime import datetime
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from pipeline.load.options import LoadOptions
from pipeline.read.options import ReadOptions

if TYPE_CHECKING:
    from warehouse.store import Warehouse

GATE_TRIPPED = 3
DEFAULT_WAREHOUSE = Path("labelmill-data")

Task = Annotated[str, Argument(help="The task: one classification problem.", show_default=False)]
AnyTask = Annotated[str | None, Argument(help="The task. Without one, every task.")]
AsJson = Annotated[bool, Option("--json", help="Print the result as JSON.")]
ModelId = Annotated[
    int | None, Option("--model", metavar="ID", help="A model other than the one in production.")
]
Yes = Annotated[bool, Option("--yes", help="Delete without asking.")]
WarehousePath = Annotated[
    Path | None,
    Option(
        "--warehouse",
        metavar="DIR",
        help="The warehouse folder. Default: $LABELMILL_WAREHOUSE, or ./labelmill-data.",
    ),
]


def moment(text: str) -> datetime:
    """A time with no zone is local."""
    try:
        return datetime.fromisoformat(text).astimezone()
    except ValueError:
        raise typer.BadParameter(
            "give a date such as 2027-03-03, or 2027-03-03T14:00+08:00"
        ) from None


def named_folder(context: typer.Context) -> Path | None:
    """--warehouse may stand before the command or after it."""
    given = context.params.get("folder") or context.find_root().params.get("folder")
    return Path(given) if given else None


def _warehouse(
    context: typer.Context,
    folder: WarehousePath = None,
    wait: Annotated[
        float,
        Option(
            metavar="SECONDS",
            min=0,
            envvar="LABELMILL_WAIT",
            help="How long to wait for another writer.",
        ),
    ] = 60,
) -> "Warehouse":
    from pipeline.read.sources import printable
    from pipeline.versions import loaded_versions
    from warehouse.folder import Folder
    from warehouse.store import Warehouse

    path = named_folder(context) or Path(os.environ.get("LABELMILL_WAREHOUSE") or DEFAULT_WAREHOUSE)
    return Warehouse(Folder.at(path), wait, list(map(printable, context.obj)), loaded_versions)


def _reading(help: str, *names: str, metavar: str | None = None) -> Any:
    return Option(*names, metavar=metavar, help=help, rich_help_panel="Reading", show_default=False)


def _read_options(
    label: Annotated[
        str | None, _reading('The label column, or "" for none.', metavar="COL")
    ] = None,
    id: Annotated[
        str | None,
        _reading('The column that identifies a document, or "" for none.', metavar="COL"),
    ] = None,
    format: Annotated[
        str | None,
        _reading(
            "csv, tsv, jsonl, json, parquet, xlsx, duckdb, iob, fasttext, lines or folder.",
            metavar="NAME",
        ),
    ] = None,
    encoding: Annotated[
        str | None, _reading("Such as utf-8, gbk, big5 or cp949.", metavar="NAME")
    ] = None,
    separator: Annotated[
        str | None, _reading("One character, tab or none.", metavar="CHAR")
    ] = None,
    header: Annotated[bool | None, _reading("Whether a row names the columns.")] = None,
    quotes: Annotated[bool | None, _reading("Whether double quotes enclose fields.")] = None,
    sheet: Annotated[str | None, _reading("The sheet of a workbook.", metavar="NAME")] = None,
    table: Annotated[
        str | None, _reading("The table of a DuckDB database.", metavar="NAME")
    ] = None,
    query: Annotated[str | None, _reading("A query on a DuckDB database.", metavar="SQL")] = None,
) -> ReadOptions:
    return ReadOptions(**locals())


def _load_options(
    read_options: ReadOptions,
    text: Annotated[
        list[str] | None, _reading("The text column. Repeat it to join several.", metavar="COL")
    ] = None,
    multi_label: Annotated[
        str | None, _reading("What stands between a text's several labels.", metavar="SEP")
    ] = None,
    replace: Annotated[
        bool, _reading("The file takes the place of the one it repeats.", "--replace")
    ] = False,
    append: Annotated[
        bool, _reading("The file's rows are new, though it repeats another.", "--append")
    ] = False,
    update: Annotated[bool, _reading("Known ids may come with edited texts.", "--update")] = False,
) -> LoadOptions:
    if replace and append:
        raise typer.BadParameter("give --replace or --append, not both")
    read = dataclasses.replace(read_options, text=text or [], multi_label=multi_label)
    return LoadOptions(read, replace=replace, append=append, update=update)


_GROUPS: dict[str, Callable[..., object]] = {
    "warehouse": _warehouse,
    "read_options": _read_options,
    "load_options": _load_options,
}


def with_shared_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """A parameter named after a group above stands for its options, and gets its result."""
    declared = inspect.signature(command).parameters
    groups = {name: with_shared_options(_GROUPS[name]) for name in declared if name in _GROUPS}
    members = {name: inspect.signature(group).parameters for name, group in groups.items()}
    flat = {name: each for name, each in declared.items() if name not in groups}
    for parameters in members.values():
        flat |= parameters

    @wraps(command)
    def flattened(**given: Any) -> Any:
        built = {
            name: group(**{key: given[key] for key in members[name]})
            for name, group in groups.items()
        }
        return command(**{name: given[name] for name in declared if name not in groups}, **built)

    keywords = [each.replace(kind=inspect.Parameter.KEYWORD_ONLY) for each in flat.values()]
    flattened.__signature__ = inspect.Signature(keywords)  # type: ignore[attr-defined]
    flattened.__annotations__ = {each.name: each.annotation for each in keywords}
    return flattened
