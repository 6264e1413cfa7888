"""JSON Lines, and a JSON array."""

import json
import re
from collections.abc import Iterable
from typing import Any

import polars as pl

from pipeline.read.decoding import NOT_DECODED, UNDECODED, file_encoding, line_batches, open_text
from pipeline.read.options import ReadOptions
from pipeline.read.sources import Source
from pipeline.read.table import Batch, Table, rejected_lines
from warehouse.errors import UserError

# pandas writes NaN for a missing value, and crawlers leave bare tabs in strings.
_DECODER = json.JSONDecoder(strict=False, parse_constant=lambda _: None)
_SCALARS: dict[type, type[pl.DataType]] = {str: pl.String, bool: pl.Boolean, float: pl.Float64}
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
        except (ValueError, RecursionError) as error:
            raise UserError(f"{source.name} is not valid JSON: {error}") from None
    if isinstance(content, dict):  # Such as {"count": 2, "tickets": [...]}.
        arrays = [value for value in content.values() if _is_table(value)]
        content = arrays[0] if len(arrays) == 1 else None if arrays else [content]
    if not isinstance(content, list):
        raise UserError(f"{source.name} must hold one JSON array of objects.")
    elements = (json.dumps(element) for element in content)
    return Table(iter([_batch(enumerate(elements, 1))]), {"encoding": encoding})


def is_one_row(line: str) -> bool:
    """Whether a line is a whole object, and no wrapper around a table."""
    try:
        row = _DECODER.decode(line)
    except (ValueError, RecursionError):
        return False
    return isinstance(row, dict) and not any(map(_is_table, row.values()))


def _is_table(value: object) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def _batch(lines: Iterable[tuple[int, str]]) -> Batch:
    rows, places, rejects = [], [], []
    for number, raw in lines:
        try:
            rows.append(_row(raw))
            places.append(number)
        except (ValueError, RecursionError) as error:
            reason = (
                f"is not JSON: {error.msg}" if isinstance(error, json.JSONDecodeError) else error
            )
            rejects.append((number, str(reason), raw))
    names = dict.fromkeys(name for row in rows for name in row)
    frame = pl.DataFrame([_column(name, [row.get(name) for row in rows]) for name in names])
    return Batch(frame, pl.DataFrame({"line": places}, {"line": pl.Int64}), rejected_lines(rejects))


def _row(raw: str) -> dict[str, Any]:
    row = _DECODER.decode(raw.removeprefix("\ufeff"))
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


def _column(name: str, values: list[Any]) -> pl.Series:
    """Values of one type keep it. Mixed or nested ones become text, so that nothing is coerced."""
    present = [value for value in values if value is not None]
    kinds = set(map(type, present)) or {str}
    if len(kinds) == 1 and (dtype := _SCALARS.get(*kinds)):
        return pl.Series(name, values, dtype)
    if kinds == {int} and max(map(abs, present)) < 2**63:
        return pl.Series(name, values, pl.Int64)
    if kinds == {list} and not any(map(_is_table, present)):
        lists = [value and list(map(_text, value)) for value in values]
        return pl.Series(name, lists, pl.List(pl.String))
    return pl.Series(name, list(map(_text, values)), pl.String)


def _text(value: object) -> str | None:
    if value is None or isinstance(value, str):
        return value
    return json.dumps(value, ensure_ascii=False)
