"""Takes the user's sort of frame in, and gives the same sort back: polars, pandas or Arrow."""

import os
import sys
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import polars as pl

from pipeline.api.keywords import as_id, as_path, read_options
from pipeline.load.documents import text_of
from pipeline.read.columns import ColumnChooser, Columns, Expectation
from pipeline.read.frames import from_arrow
from pipeline.read.header import column_names
from pipeline.read.listing import Input
from pipeline.score.layout import giving_way, side_by_side
from warehouse.errors import UserError


def as_inputs(data: Iterable[Any]) -> list[Input]:
    """Each of these is a path, a frame, or a list of those."""
    inputs: list[Input] = []
    for each in data:
        if isinstance(each, str | os.PathLike):
            inputs.append(as_path(each))
        elif isinstance(each, list | tuple):
            _refuse_texts(each)
            inputs += as_inputs(each)
        else:
            inputs.append(as_frame(each))
    return inputs


def _refuse_texts(paths: Iterable[Any]) -> None:
    names = [name for name in paths if isinstance(name, str)]
    if names and not any(os.path.lexists(as_path(name)) for name in names):
        raise UserError(
            "No path in this list exists.\nIf these are texts, give them as a Series or frame."
        )


def is_table(data: object) -> bool:
    return hasattr(data, "columns") or hasattr(data, "schema") or getattr(data, "ndim", 1) == 2


def as_frame(data: Any) -> pl.DataFrame:
    """A lone column becomes a frame whose column is called `text`."""
    if isinstance(data, pl.LazyFrame):
        data = data.collect()
    if not is_table(data):
        return as_column(data).to_frame("text")
    if _is_from(data, "pandas"):
        named_levels = [name for name in data.index.names if name is not None and name not in data]
        data = data.reset_index(named_levels) if named_levels else data
        columns = [as_column(column) for _, column in data.items()]
        names = [str(name) for name in data.columns]
    elif isinstance(data, pl.DataFrame):
        columns = [as_column(c.to_list()) if c.dtype == pl.Object else c for c in data]
        names = data.columns
    elif hasattr(data, "__arrow_c_stream__"):
        import pyarrow as pa

        return from_arrow(pa.table(data))
    else:
        columns, names = [as_column(column) for column in data.T], []
    distinct = column_names(names, len(columns))
    return pl.DataFrame(
        [column.alias(name) for name, column in zip(distinct, columns, strict=True)]
    )


def as_column(values: Any) -> pl.Series:
    if isinstance(values, pl.Series):
        return values
    if isinstance(values, dict | bytes) or not isinstance(values, Iterable):
        raise UserError(
            f"A {type(values).__name__} holds no texts. Give a polars, pandas or Arrow frame."
        )
    if isinstance(values, list) and all(type(value) is str for value in values):
        try:
            return pl.Series(values, dtype=pl.String)
        except UnicodeEncodeError:
            pass
    import pyarrow as pa

    if not hasattr(values, "__len__"):
        values = list(values)
    if str(getattr(values, "dtype", "")).startswith(("period", "interval")):
        values = list(map(_as_text, values))  # Arrow would hold pandas' inner numbers.
    try:
        array = values if _is_from(values, "pyarrow") else pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError, UnicodeEncodeError):  # Such as numbers among texts.
        array = pa.array(_as_texts_or_lists(values))
    return from_arrow(pa.table({"values": array})).to_series()


def as_texts(data: Any, named: list[str], usual: list[str]) -> tuple[pl.Series, list[str]]:
    """One text, a column of them, or a frame's text columns: those `named`, or else the `usual`.

    Also returns the columns that it chose, if there was a choice.
    """
    if isinstance(data, os.PathLike):
        raise UserError("A path is no text. To answer a file, call `predict_files()`.")
    rows = as_frame([data] if isinstance(data, str) else data)
    if rows.width > 1 or (named and is_table(data)):
        chooser = ColumnChooser("The frame", rows, True, Expectation(loaded=Columns(usual)))
        chosen = chooser.choose(read_options({"text": named, "label": ""})).text
        return text_of(rows, chosen), chosen
    return text_of(rows, rows.columns), []


def like(given: Any, ours: pl.DataFrame) -> Any:
    """Our columns, in the sort of frame that was given, and with its index."""
    if _is_from(given, "pandas"):
        return ours.to_pandas().set_axis(given.index)
    if _is_from(given, "pyarrow"):
        return ours.to_arrow(compat_level=pl.CompatLevel.oldest())
    return ours


def beside(given: Any, taken: pl.DataFrame, ours: pl.DataFrame) -> Any:
    """The given frame, which was `taken` in as that, with our columns added."""
    if _is_from(given, "pandas") and is_table(given):
        renamed = given.rename(columns=giving_way(list(given.columns), ours.columns))
        return renamed.assign(**{name: column.array for name, column in like(given, ours).items()})
    if _is_from(given, "pyarrow") and hasattr(given, "append_column"):
        table = sys.modules["pyarrow"].table(given)
        table = table.rename_columns(giving_way(table.column_names, ours.columns))
        for name, column in zip(ours.columns, like(given, ours).columns, strict=True):
            table = table.append_column(name, column)
        return table
    return like(given, side_by_side(given if isinstance(given, pl.DataFrame) else taken, ours))


def _is_from(data: object, library: str) -> bool:
    return any(kind.__module__.partition(".")[0] == library for kind in type(data).__mro__)


def _as_texts_or_lists(values: Iterable[Any]) -> list[Any]:
    """Among lists, as of labels, a lone value is a list of one."""
    cells = list(values)
    if not any(isinstance(cell, list | tuple | set | np.ndarray) for cell in cells):
        return list(map(_as_text, cells))
    lists = (
        cell if isinstance(cell, list | tuple | set | np.ndarray) else [cell] for cell in cells
    )
    return [list(map(_as_text, each)) for each in lists]


def _as_text(value: object) -> str | None:
    pandas = sys.modules.get("pandas")
    if value is None or (pandas and pandas.isna(value) is True):
        return None
    return str(value).encode(errors="replace").decode()


def as_classes(given: Any) -> Input:
    if isinstance(given, Mapping):
        labels = list(map(as_id, given))
        return pl.DataFrame({"label": labels, "description": list(given.values())})
    if isinstance(given, list | tuple | set):
        return pl.DataFrame({"label": list(map(as_id, given))}, {"label": pl.String})
    [table] = as_inputs([given])
    return table
