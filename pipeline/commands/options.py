"""Options that several commands share."""

import inspect
import sys
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from pipeline.api.keywords import FileKeywords, LabelKeywords
from pipeline.api.warehouse import Warehouse
from pipeline.commands.stopping import finish_regardless

GATE_TRIPPED = 3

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


class _ShellWarehouse(Warehouse):
    def __init__(self, context: typer.Context, wait: float) -> None:
        super().__init__(named_folder(context), wait=wait, progress=sys.stderr.isatty())
        self._context = context

    def _arguments(self) -> tuple[str, ...]:
        return tuple(self._context.obj)

    def _before_commit(self) -> None:
        # These have several runs, and a second try does only what is left.
        if self._context.info_name not in {"score", "demo"}:
            finish_regardless()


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
) -> Warehouse:
    return _ShellWarehouse(context, wait)


def _reading(help: str, *names: str, metavar: str | None = None) -> Any:
    return Option(*names, metavar=metavar, help=help, rich_help_panel="Reading", show_default=False)


def _file_options(
    format: Annotated[
        str | None,
        _reading(
            "csv, tsv, jsonl, json, parquet, xlsx, duckdb, iob, fasttext, labelled, lines"
            " or folder.",
            metavar="NAME",
        ),
    ] = None,
    encoding: Annotated[
        str | None, _reading("Such as utf-8, gbk, big5 or cp949.", metavar="NAME")
    ] = None,
    separator: Annotated[
        str | None, _reading("What stands between fields, tab or none.", metavar="SEP")
    ] = None,
    header: Annotated[bool | None, _reading("Whether a row names the columns.")] = None,
    quotes: Annotated[bool | None, _reading("Whether double quotes enclose fields.")] = None,
    sheet: Annotated[str | None, _reading("The sheet of a workbook.", metavar="NAME")] = None,
    table: Annotated[
        str | None, _reading("The table of a DuckDB database.", metavar="NAME")
    ] = None,
    query: Annotated[str | None, _reading("A query on a DuckDB database.", metavar="SQL")] = None,
) -> dict[str, Any]:
    return locals()


def _label_options(
    file_options: FileKeywords,
    label: Annotated[
        str | None, _reading('The label column, or "" for none.', metavar="COL")
    ] = None,
    id: Annotated[
        str | None,
        _reading('The column that identifies a document, or "" for none.', metavar="COL"),
    ] = None,
) -> LabelKeywords:
    return {**file_options, "label": label, "id": id}


TextColumns = Annotated[
    list[str] | None, _reading("The text column. Repeat it to join several.", metavar="COL")
]


def _load_options(
    label_options: LabelKeywords,
    text: TextColumns = None,
    time: Annotated[
        str | None,
        _reading('The column with a document\'s own date, or "" for none.', metavar="COL"),
    ] = None,
    day_first: Annotated[bool | None, _reading("Whether 01/02/2027 is in February.")] = None,
    multi_label: Annotated[
        str | None, _reading("What stands between a text's several labels.", metavar="SEP")
    ] = None,
    replace: Annotated[
        bool, _reading("The file takes the place of one earlier file.", "--replace")
    ] = False,
    append: Annotated[
        bool, _reading("Every row is new, though it repeats an earlier file's.", "--append")
    ] = False,
    update: Annotated[bool, _reading("Known ids may come with edited texts.", "--update")] = False,
) -> dict[str, Any]:
    own = {name: value for name, value in locals().items() if name != "label_options"}
    return {**label_options, **own}


_GROUPS: dict[str, Callable[..., object]] = {
    "warehouse": _warehouse,
    "file_options": _file_options,
    "label_options": _label_options,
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
