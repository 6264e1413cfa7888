"""Writes the command and view references from the code. A test fails when they are stale.

python docs/generate.py
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import typer

DOCS = Path(__file__).parent
sys.path.insert(0, str(DOCS.parent))

import cli  # noqa: E402
from warehouse.folder import Folder  # noqa: E402
from warehouse.reading import published  # noqa: E402
from warehouse.store import Store  # noqa: E402

NOTE = "<!-- Written by docs/generate.py. Change the code, and run that. -->"
SHARED = {"folder", "wait"}
COLUMNS = """
    select view_name, views.comment,
        list([column_name, data_type, columns.comment] order by column_index)
    from duckdb_views() as views join duckdb_columns() as columns on table_oid = view_oid
    where views.database_name = 'query' and views.schema_name = 'main'
    group by all order by view_name"""


def table(headings: list[str], rows: list[list[str]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join(
        "| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines
    )


def parameter_table(parameters: list[Any]) -> str:
    rows = []
    for each in parameters:
        if each.param_type_name == "argument":
            spelling = each.name.upper()
        else:
            value = "" if each.is_flag else f" {each.metavar or each.name.upper()}"
            spelling = " / ".join([*each.opts, *each.secondary_opts]) + value
        default = "" if each.default in {None, False} else f" Default: `{each.default}`."
        rows.append([f"`{spelling}`", each.help + default])
    return table(["Parameter", "Meaning"], rows)


def commands() -> str:
    group: Any = typer.main.get_command(cli.application())
    load = group.commands["load"].params
    reading = [each for each in load if each.rich_help_panel == "Reading"]
    parts = [
        f"# Commands\n\n{NOTE}",
        "In a clone, `python cli.py` stands for `labelmill`. "
        "All but `recipes` and `predict` also take:",
        parameter_table([each for each in load if each.name in SHARED]),
    ]
    for name, command in group.commands.items():
        shown = [each for each in command.params if each.name not in SHARED and not each.hidden]
        own = [each for each in shown if each.rich_help_panel != "Reading"]
        arguments = [each for each in own if each.param_type_name == "argument"]
        usage = "".join(
            f" {a.name.upper()}" if a.required else f" [{a.name.upper()}]" for a in arguments
        )
        parts += [f"## {name}", f"`labelmill {name}{usage}`: {command.help}"]
        parts += [parameter_table(own)] if own else []
        if taken := [each.opts[0] for each in shown if each not in own]:
            which = "" if len(taken) == len(reading) else " " + ", ".join(f"`{o}`" for o in taken)
            parts.append(f"It also takes the [reading options](#reading-options){which}.")
    return "\n\n".join([*parts, "## Reading options", parameter_table(reading)]) + "\n"


def views() -> str:
    with TemporaryDirectory() as folder:
        store = Store(Folder.at(Path(folder)))
        with store.writer("docs", create=True):
            pass
        with published(store) as database:
            found = database.frame(COLUMNS).rows()
    parts = [f"# Views\n\n{NOTE}", " · ".join(f"[{name}](#{name})" for name, *_ in found)]
    for name, comment, columns in found:
        rows = [
            [
                f"`{column}`",
                kind.lower().replace("timestamp with time zone", "timestamptz"),
                meaning,
            ]
            for column, kind, meaning in columns
        ]
        parts += [f"## {name}", comment, table(["Column", "Type", "Meaning"], rows)]
    return "\n\n".join(parts) + "\n"


PAGES = {"commands.md": commands, "views.md": views}

if __name__ == "__main__":
    for page, write in PAGES.items():
        (DOCS / page).write_text(write(), encoding="utf-8")
