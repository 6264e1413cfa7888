"""JSON Lines, and a JSON array."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import polars as pl

from pipeline.read.decoding import NOT_DECODED, UNDECODED, file_encoding, line_batches, open_text
from pipeline.read.header import column_names, find_header
from pipeline.read.names import TEXT_NAMES, plain_name
from pipeline.read.options import ReadOptions
from pipeline.read.sources import Source
from pipeline.read.table import Batch, Table, rejected_lines
from warehouse.errors import UserError
from warehouse.wording import option

# pandas writes NaN for a missing value, and crawlers leave bare tabs in strings.
_DECODER = json.JSONDecoder(strict=False, parse_constant=lambda _: None)
# polars takes ever longer over deeper values, and in the end overflows its stack.
_MAX_DEPTH = 20
_TOO_DEEP = f"is nested more than {_MAX_DEPTH} levels deep"
_SURROGATE = re.compile("[\ud800-\udfff]")


def read_lines(source: Source, options: ReadOptions) -> Table:
    def parse(lines: Batch) -> Batch:
        batch = _batch(zip(lines.places["line"], lines.rows["raw"], strict=True))
        rejects = pl.concat([lines.rejects, batch.rejects], how="diagonal_relaxed")
        return Batch(batch.rows, batch.places, rejects, lines.blank)

    encoding = file_encoding(source, options)
    return Table(map(parse, line_batches(source, encoding)), {"encoding": encoding})


def read_array(source: Source, options: ReadOptions) -> Table:
    """An element's place in the array stands for its line. The whole file is held in memory."""
    encoding = file_encoding(source, options)
    with open_text(source, encoding) as file:
        try:
            content = _DECODER.decode(file.read())
        except ValueError as error:
            raise UserError(
                f"{source.name} is not valid JSON: {error}\n"
                f"If each line is a text, give {option('format', 'lines')}."
            ) from None
        except RecursionError:
            raise UserError(f"{source.name} {_TOO_DEEP}.") from None
    content = _rows_in(content) if isinstance(content, dict) else content
    if not isinstance(content, list):
        raise UserError(f"{source.name} must hold one JSON array of rows.")
    start, named = 0, True
    if content and all(isinstance(row, list) for row in content):
        first = [[_text(cell) or "" for cell in row] for row in content[:1000]]
        header = find_header(first, options)
        names = column_names(header.cells, max(map(len, content)))
        start, named = header.start, bool(header.cells)
        content = [dict(zip(names, row, strict=False)) for row in content[start:]]
    elements = enumerate(map(json.dumps, content), start + 1)
    return Table(iter([_batch(elements)]), {"encoding": encoding}, named)


def is_one_row(line: str) -> bool:
    """Whether a line is a whole object, and no wrapper around a table."""
    try:
        row = _DECODER.decode(line)
    except (ValueError, RecursionError):
        return False
    return isinstance(row, dict) and _rows_in(row) == [row]


def _rows_in(content: dict[str, Any]) -> list[Any] | None:
    """The rows of a file that is one object, or None if there is no telling which they are."""
    values = list(content.values())
    if any(plain_name(key) in TEXT_NAMES[0] and isinstance(content[key], str) for key in content):
        return [content]
    if {"columns", "data"} <= content.keys() and not _is_table(content["data"]):  # pandas' "split"
        return [dict(zip(content["columns"], row, strict=False)) for row in content["data"]]
    if tables := [value for value in values if _is_table(value)]:  # {"count": 2, "tickets": [...]}
        return tables[0] if len(tables) == 1 else None
    if values and all(
        isinstance(value, dict) and value.keys() == values[0].keys() for value in values
    ):
        return [
            {name: content[name][key] for name in content} for key in values[0]
        ]  # pandas' default
    if values and all(isinstance(value, list) and len(value) == len(values[0]) for value in values):
        return [dict(zip(content, row, strict=True)) for row in zip(*values, strict=True)]
    has_words = any(
        " " in value or not value.isascii() for value in values if isinstance(value, str)
    )
    return [] if [] in values and not has_words else [content]


def _is_table(value: object) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def _batch(lines: Iterable[tuple[int, str]]) -> Batch:
    rows, places, rejects = [], [], []
    for number, raw in lines:
        try:
            rows.append(_row(raw))
            places.append(number)
        except json.JSONDecodeError as error:
            rejects.append((number, f"is not JSON: {error.msg}", raw))
        except ValueError as error:
            rejects.append((number, str(error), raw))
        except RecursionError:
            rejects.append((number, _TOO_DEEP, raw))
    keys = list(dict.fromkeys(key for row in rows for key in row))
    names = zip(keys, column_names(keys, len(keys)), strict=True)
    frame = pl.DataFrame([_column(name, [row.get(key) for row in rows]) for key, name in names])
    return Batch(frame, pl.DataFrame({"line": places}, {"line": pl.Int64}), rejected_lines(rejects))


def _row(raw: str) -> dict[str, Any]:
    row = _DECODER.decode(raw.removeprefix("\ufeff"))
    if raw.count("{") + raw.count("[") > _MAX_DEPTH and _is_too_deep(row):
        raise ValueError(_TOO_DEEP)
    if "\\u" in raw:
        unescaped = json.dumps(row, ensure_ascii=False)
        if _SURROGATE.search(unescaped):
            raise ValueError("has half of a surrogate pair, which is no character")
        if UNDECODED in unescaped:
            raise ValueError(NOT_DECODED)
    if isinstance(row, str):
        return {"text": row}
    if not isinstance(row, dict) or not row:
        raise ValueError("is not a JSON object with fields")
    return row


def _is_too_deep(row: Any) -> bool:
    level = [row]
    for _ in range(_MAX_DEPTH):
        nested = (each.values() if isinstance(each, dict) else each for each in level)
        level = [v for values in nested for v in values if isinstance(v, dict | list)]
    return bool(level)


def _column(name: str, values: list[Any]) -> pl.Series:
    """Values keep their type if it holds them all exactly. Otherwise they become text."""
    kinds = {type(value) for value in values if value is not None} or {str}
    if kinds == {str}:
        return pl.Series(name, values, pl.String)
    if len(kinds) == 1 or kinds == {int, float}:
        with suppress(TypeError, OverflowError, pl.exceptions.PolarsError):
            typed = pl.Series(name, values, strict=len(kinds) == 1)
            if (
                typed.dtype != pl.Object
                and "Null" not in str(typed.dtype)
                and typed.to_list() == values
            ):
                return typed
    if kinds == {list} and not any(map(_is_table, values)):
        lists = [value and list(map(_text, value)) for value in values]
        return pl.Series(name, lists, pl.List(pl.String))
    return pl.Series(name, list(map(_text, values)), pl.String)


def _text(value: object) -> str | None:
    if value is None or isinstance(value, str):
        return value
    return json.dumps(value, ensure_ascii=False)
