"""A review sheet as an Excel workbook, with a drop-down of the classes."""

from pathlib import Path
from typing import Any

import polars as pl
import xlsxwriter

from pipeline.output import whole_file

_TEXT_WIDTH, _WIDEST = 80, 32


def write_workbook(sheet: pl.DataFrame, classes: list[str], path: Path, *, several: bool) -> None:
    """With `several` labels a text, a cell may hold more than the drop-down offers."""
    with whole_file(path) as file, xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        page = book.add_worksheet("review")
        # As text, so that a class called 01 or 1-2 stays what was typed.
        plain = {"valign": "top", "num_format": "@"}
        styles = {
            "text": plain | {"text_wrap": True},
            "label": plain | {"bg_color": "#FFF8DC", "border": 1, "border_color": "#DDDDDD"},
            "key": plain | {"font_color": "#999999"},
        }
        heading = book.add_format({"bold": True})
        for place, column in enumerate(sheet):
            usual = plain if column.dtype == pl.String else {"valign": "top"}
            style = book.add_format(styles.get(column.name, usual))
            page.set_column(place, place, _width(column, classes))
            page.write_string(0, place, column.name, heading)
            _write_column(page, place, column, style)
        page.freeze_panes(1, 0)
        if classes and len(sheet):
            listed = book.add_worksheet("classes")
            listed.hide()
            for row, name in enumerate(classes):
                listed.write_string(row, 0, name)
            place = sheet.columns.index("label")
            rule = {
                "validate": "list",
                "source": f"=classes!$A$1:$A${len(classes)}",
                "show_error": not several,
                "error_type": "warning",
                "error_message": "That is not one of the classes. Keep it as a new one?",
            }
            page.data_validation(1, place, len(sheet), place, rule)


def _write_column(page: Any, place: int, column: pl.Series, style: Any) -> None:
    """`write` would take some texts for formulas or links."""
    write = page.write_string if column.dtype == pl.String else page.write_number
    for row, value in enumerate(column, 1):
        if value is None:
            page.write_blank(row, place, None, style)
        else:
            write(row, place, value, style)


def _width(column: pl.Series, classes: list[str]) -> int:
    if column.name in {"key", "text"}:
        return _TEXT_WIDTH if column.name == "text" else 8
    values = classes if column.name == "label" else column.drop_nulls().cast(pl.String)
    # A character of Chinese or Korean takes three bytes, and is as wide as two letters.
    widths = ((len(value) + len(value.encode())) // 2 for value in (column.name, *values))
    return min(max(*widths, 12) + 2, _WIDEST)
