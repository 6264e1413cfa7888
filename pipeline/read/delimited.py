"""CSV, TSV and their kin.

Parsers merge rows after a stray quote, and cannot tell a row's line. So each line is first held
against the dialect. Lines that are one well-formed row, nearly all of them, go to pyarrow in bulk.
Python's strict reader takes the others one by one: broken rows, and the odd text with line breaks.
"""

import csv
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import NamedTemporaryFile

import polars as pl
import pyarrow as pa
from pyarrow import csv as arrow_csv

from pipeline.batches import in_parallel
from pipeline.read.decoding import (
    NOT_DECODED,
    UNDECODED,
    file_encoding,
    first_lines,
    lines_of,
    open_text,
    text_blocks,
)
from pipeline.read.dialect import NO_SEPARATOR, Dialect, decide_dialect, is_long_separator
from pipeline.read.foreign import refuse_hidden_columns
from pipeline.read.header import drop_filler
from pipeline.read.options import ReadOptions
from pipeline.read.sources import Source
from pipeline.read.table import Batch, Reading, Table, lines_from, rejected_lines
from warehouse.wording import counted

# With more columns, the pattern of a row would be too big to compile.
_WIDEST_PATTERN = 200


def read(source: Source, options: ReadOptions) -> Table:
    encoding = file_encoding(source, options)
    if is_long_separator(options.separator):
        return _with_long_separator(source, encoding, options)
    dialect = decide_dialect(source, encoding, options)
    if not (dialect.header or options.separator or dialect.separator == "\t"):
        refuse_hidden_columns(source, first_lines(source, encoding), dialect.width)
    reading: Reading = {
        "encoding": encoding,
        "separator": {"\t": "tab", NO_SEPARATOR: "none"}.get(dialect.separator, dialect.separator),
        "quotes": dialect.quotes,
        "header": dialect.header is not None,
        "first_line": dialect.skipped_lines + 1,
    }
    return Table(_batches(source, encoding, dialect), reading, named=dialect.header is not None)


def _with_long_separator(source: Source, encoding: str, options: ReadOptions) -> Table:
    """Parsers take one byte, so they get a copy with a control character in its place."""
    separator, stand_in = options.separator or "", "\x1e"
    with (
        open_text(source, encoding) as file,
        NamedTemporaryFile(
            "w", encoding="utf-8", newline="", dir=source.scratch, delete=False
        ) as copy,
    ):
        copy.writelines(line.replace(separator, stand_in) for line in file)
    short = replace(options, separator=stand_in, encoding="utf-8", quotes=bool(options.quotes))
    table = read(replace(source, file=Path(copy.name)), short)
    spelt = pl.col("raw").str.replace_all(stand_in, separator, literal=True)
    batches = (replace(each, rejects=each.rejects.with_columns(spelt)) for each in table.batches)
    reading = table.reading | {"encoding": encoding, "separator": separator}
    return replace(table, batches=batches, reading=reading)


def _batches(source: Source, encoding: str, dialect: Dialect) -> Iterator[Batch]:
    with open_text(source, encoding) as file:
        for _ in range(dialect.skipped_lines):
            file.readline()
        number, lines = dialect.skipped_lines + 1, _marked_lines(dialect, "")
        for block in in_parallel(partial(_marked_lines, dialect), text_blocks(file)):
            lines = pl.concat([lines, block])
            batch, used = _parse_paragraphs(lines, number, dialect) or _parse(
                lines, number, dialect, more_follow=True
            )
            yield drop_filler(batch, dialect.header)
            number, lines = number + used, lines[used:]
        if len(lines) or number == dialect.skipped_lines + 1:
            yield drop_filler(_parse(lines, number, dialect, more_follow=False)[0], dialect.header)


def _marked_lines(dialect: Dialect, block: str) -> pl.DataFrame:
    raw = lines_of(block)
    return pl.DataFrame({"raw": raw, "simple": _are_rows(raw, dialect)})


def _parse_paragraphs(
    marked: pl.DataFrame, number: int, dialect: Dialect
) -> tuple[Batch, int] | None:
    """Where many texts have line breaks, a row may end wherever the quotes so far are even in
    number. That is believed only if it makes every row a well-formed one.
    """
    if not dialect.quotes or marked["simple"].sum() > 0.9 * len(marked):
        return None
    is_end = marked["raw"].str.count_matches('"', literal=True).cum_sum() % 2 == 0
    if not is_end.any():
        return None
    used = is_end.arg_true()[-1] + 1
    row = is_end.shift(fill_value=True).cum_sum().set_sorted().alias("row")
    lines = marked.with_columns(row, *lines_from(number, len(marked)))[:used]
    rows = lines.group_by("row", maintain_order=True).agg(pl.col("raw").str.join(), pl.min("line"))
    if not _are_rows(rows["raw"], dialect).all():
        return None
    return Batch(_in_bulk(rows["raw"], dialect), rows.select("line"), rejected_lines([])), used


def _parse(
    marked: pl.DataFrame, number: int, dialect: Dialect, *, more_follow: bool
) -> tuple[Batch, int]:
    """Parse the rows that end in these lines, and say how many lines they took."""
    raw, simple = marked
    in_bulk, used = simple.to_numpy(writable=True), len(raw)
    lines = [] if simple.all() else raw.to_list()
    rows, starts, rejects = [], [], []
    blank = end = 0
    for start in (~simple).arg_true():
        if start < end:
            continue
        onward = iter(range(start, used))
        row, fault, length = _one_by_one(map(lines.__getitem__, onward), dialect)
        if fault and more_follow and next(onward, None) is None:
            in_bulk[start:], used = False, start
            break
        end = start + length
        in_bulk[start:end] = False
        text = "".join(lines[start:end]).rstrip("\r\n")
        if fault or UNDECODED in text:
            rejects.append((number + start, fault or NOT_DECODED, text))
        elif row:
            rows.append(row)
            starts.append(number + start)
        else:
            blank += 1
    frame = _in_bulk(raw.filter(in_bulk), dialect)
    places = lines_from(number, len(raw)).filter(in_bulk)
    if rows:
        places = pl.concat([places, pl.DataFrame({"line": starts})])
        order = places["line"].arg_sort()
        frame = pl.concat([frame, pl.DataFrame(rows, frame.schema, orient="row")])[order]
        places = places[order]
    return Batch(frame, places, rejected_lines(rejects), blank), used


def _are_rows(lines: pl.Series, dialect: Dialect) -> pl.Series:
    """Which lines are known to be exactly one row, that every parser reads the same way."""
    if dialect.width > _WIDEST_PATTERN:
        return pl.repeat(False, len(lines), eager=True)
    separator = f"\\x{ord(dialect.separator):02x}"
    # A field that opens with one of these is no plain one.
    opening = "\ufeff\x1a"
    if dialect.quotes:
        opening += '"'
    if dialect.spaced:
        opening += " "
    field = rf"[^{opening}{separator}\r\n][^{separator}\r\n]*"
    if dialect.quotes:
        field += r'|"(?:[^"]|"")*"'
    further = rf"(?:{separator}(?:{field})?){{{dialect.width - 1}}}"
    row = f"(?:{field})" if dialect.width == 1 else f"(?:{field})?{further}"
    fits = lines.str.contains(rf"\A{row}[\r\n]*\z") & ~lines.str.contains(UNDECODED, literal=True)
    return fits & ~lines.str.contains("\\", literal=True) if dialect.escaped else fits


def _one_by_one(lines: Iterator[str], dialect: Dialect) -> tuple[list[str], str | None, int]:
    """The next row or what is wrong with it, and the number of lines that it takes."""
    reader = dialect.reader(lines)
    try:
        row = next(reader)
    except csv.Error as error:
        if "field limit" in str(error):
            return [], "has a field of more than 10 MB, or a quote that is never closed", 1
        return [], "has a quote that is not closed at the end of its field", 1
    if not re.search(r"[^\s\x1a]", "".join(row)) and reader.line_num == 1:
        return [], None, 1
    fields = len(row)
    while len(row) > dialect.width and not row[-1].strip():
        row.pop()
    if dialect.header and not any(name.strip() for name in dialect.header[len(row) :]):
        row += [""] * (dialect.width - len(row))
    if len(row) != dialect.width:
        return (
            [],
            f"has {counted(fields, 'field')} where the table has {dialect.width}",
            reader.line_num,
        )
    return row, None, reader.line_num


def _in_bulk(lines: pl.Series, dialect: Dialect) -> pl.DataFrame:
    columns = dialect.columns
    if lines.is_empty():
        return pl.DataFrame(schema=dict.fromkeys(columns, pl.String))
    # An Arrow string array keeps its values end to end, so its buffer is the lines joined.
    content = lines.to_arrow(compat_level=pl.CompatLevel.oldest()).buffers()[2]
    table = arrow_csv.read_csv(
        pa.BufferReader(content),
        arrow_csv.ReadOptions(column_names=columns, block_size=content.size + 1, use_threads=False),
        arrow_csv.ParseOptions(
            delimiter=dialect.separator, quote_char='"' if dialect.quotes else False
        ),
        arrow_csv.ConvertOptions(
            column_types=dict.fromkeys(columns, pa.string()), check_utf8=False
        ),
    )
    assert table.num_rows == len(lines), "every line that was let through is one row"
    return pl.DataFrame(table)
