"""Prints results. Users' text is never read as markup, and cannot steer the terminal."""

import re
import sys
from datetime import datetime
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import polars as pl
    from rich.console import Console

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_LONGEST_CELL = 200


def inert(text: str) -> str:
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def say(text: str = "") -> None:
    print(inert(text))


def warn(text: str) -> None:
    print(inert(text), file=sys.stderr)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "es" if noun.endswith("s") else "s")


def print_json(result: object) -> None:
    import msgspec

    encoder = msgspec.json.Encoder(enc_hook=lambda frame: frame.to_dicts(), decimal_format="number")
    print(msgspec.json.format(encoder.encode(result).decode()))


def console() -> "Console":
    from rich.console import Console

    # Into a pipe or a file, a row stays on one line.
    return Console(
        markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 100_000
    )


def print_table(rows: "pl.DataFrame", title: str | None = None, *, exact: bool = False) -> None:
    """Unless `exact`, figures are rounded and headings are spelt for reading."""
    from rich import box
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=not exact)
    for name, kind in rows.schema.items():
        heading = Text(inert(name if exact else name.replace("_", " ")))
        table.add_column(heading, justify="right" if kind.is_numeric() else "left", overflow="fold")
    for row in rows.iter_rows():
        table.add_row(*(Text(_cell(value, exact)) for value in row))
    if title:
        say(f"\n{title}")
    console().print(table)


def _cell(value: Any, exact: bool) -> str:
    if value is None:
        return "NULL" if exact else ""
    if isinstance(value, bool):
        return str(value).lower() if exact else "yes" if value else "no"
    if isinstance(value, float):
        return (
            f"{value:.10g}"
            if exact
            else f"{value:,.0f}"
            if abs(value) >= 1000
            else f"{value:.4g}"
            if abs(value) > 1
            else f"{value:.3f}"
        )
    if isinstance(value, datetime) and not exact:
        return value.astimezone().strftime("%Y-%m-%d %H:%M")
    text = f"{value:,}" if isinstance(value, int) and not exact else str(value)
    if sys.stdout.isatty() and len(text) > _LONGEST_CELL:
        text = text[: _LONGEST_CELL - 1] + "…"
    return inert(text).replace("\n", "\\n").replace("\t", "\\t")
