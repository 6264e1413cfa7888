"""Prints results. Users' text is never read as markup, and cannot steer the terminal."""

import sys
from datetime import datetime
from typing import TYPE_CHECKING, Any

from pipeline.terminal import inert, inert_json

if TYPE_CHECKING:
    import polars as pl
    from rich.console import Console

_LONGEST_CELL = 200


def say(text: str = "") -> None:
    print(inert(text))


def warn(text: str) -> None:
    print(inert(text), file=sys.stderr)


def print_json(result: object) -> None:
    import msgspec

    encoder = msgspec.json.Encoder(enc_hook=lambda frame: frame.to_dicts(), decimal_format="number")
    print(inert_json(msgspec.json.format(encoder.encode(result).decode())))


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
        words = ("false", "true") if exact else ("no", "yes")
        return words[value]
    if isinstance(value, float):
        return f"{value:.10g}" if exact else _rounded(value)
    if isinstance(value, datetime) and not exact:
        return value.astimezone().strftime("%Y-%m-%d %H:%M")
    text = f"{value:,}" if isinstance(value, int) and not exact else str(value)
    if sys.stdout.isatty() and len(text) > _LONGEST_CELL:
        text = text[: _LONGEST_CELL - 1] + "…"
    return inert(text).replace("\n", "\\n").replace("\t", "\\t")


def _rounded(value: float) -> str:
    if abs(value) >= 1000:
        return f"{value:,.0f}"
    return f"{value:.4g}" if abs(value) > 1 else f"{value:.3f}"
