"""A table's values: any column as text, and the fields inside nested columns by dotted names."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import polars as pl

_SAMPLE_ROWS, _MOST_FIELDS = 200, 200
# A cell with an object in JSON, or a list of those.
OBJECT = r'^(\[\s*)?\{\s*"|^\[\]$|^\{\}$'
# What marks an annotation that a person has turned down.
WITHDRAWN: dict[str, tuple[object, ...]] = {
    "answer": ("reject", "ignore"),
    "was_cancelled": (True,),
    "status": ("discarded",),
}


def as_text(values: pl.Series) -> pl.Series:
    """Any column as text. The 1.0 that pandas makes of a 1 beside a missing value is 1 again."""
    if values.dtype.is_float():
        return values.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if values.dtype.is_nested() or values.dtype == pl.Duration:
        wrapped = values.to_frame("v").to_struct().struct.json_encode()
        return wrapped.str.slice(5).str.strip_suffix("}").replace("null", None).alias(values.name)
    if values.dtype == pl.Binary:
        try:
            return values.cast(pl.String)
        except pl.exceptions.PolarsError:
            return values.bin.encode("hex")
    return values.cast(pl.String)


def field_names(rows: pl.DataFrame) -> list[str]:
    """Such as data.text, for each field of a column of objects, typed or written as JSON."""
    names: dict[str, None] = {}
    for column in rows.gather_every(len(rows) // _SAMPLE_ROWS + 1):
        if column.dtype.is_nested() or (
            column.dtype == pl.String and column.str.contains(OBJECT).any()
        ):
            for cell in as_text(column).drop_nulls():
                names |= dict.fromkeys(_paths(parsed(cell), column.name))
    return [name for name in names if name not in rows][:_MOST_FIELDS]


def values_of(rows: pl.DataFrame, name: str | None) -> pl.Series:
    """A column or a field, as text if it is a field. In JSON a whole batch may lack it."""
    if name and name in rows:
        return rows[name]
    for column in rows:
        if name and name.startswith(f"{column.name}."):
            path = name.removeprefix(f"{column.name}.")
            cells = [_spelt([*_found(parsed(cell), path)]) for cell in as_text(column)]
            return pl.Series(name, cells, pl.String)
    return pl.repeat(None, len(rows), dtype=pl.String, eager=True)


def parsed(cell: str | None) -> Any:
    """A list or an object, if the cell has one as JSON, and else the cell."""
    if cell and cell[0] in "[{":
        with suppress(ValueError, RecursionError):
            return json.loads(cell)
    return cell


def is_withdrawn(value: dict[str, Any]) -> bool:
    return any(value.get(key) in marks for key, marks in WITHDRAWN.items())


def _paths(value: Any, name: str, depth: int = 8) -> Iterator[str]:
    if isinstance(value, list) and depth:
        for each in value:
            yield from _paths(each, name, depth - 1)
    elif isinstance(value, dict) and depth:
        for key, each in value.items():
            yield f"{name}.{key}"
            yield from _paths(each, f"{name}.{key}", depth - 1)


def _found(value: Any, path: str) -> Iterator[Any]:
    """A path leads through every element of a list."""
    if isinstance(value, list):
        for each in value:
            if not (isinstance(each, dict) and is_withdrawn(each)):
                yield from _found(each, path)
    elif isinstance(value, dict):
        for key, each in value.items():
            if key == path and each is not None:
                yield each
            elif path.startswith(f"{key}."):
                yield from _found(each, path.removeprefix(f"{key}."))


def _spelt(values: list[Any]) -> str | None:
    if not values:
        return None
    value = values[0] if len(values) == 1 else values
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
