"""The formats, and which one a file has."""

import re
from collections.abc import Callable
from dataclasses import replace
from importlib import import_module

from pipeline.read import frames, json_rows
from pipeline.read.decoding import file_encoding, first_lines
from pipeline.read.foreign import refuse_foreign_bytes, refuse_foreign_text
from pipeline.read.lines import IOB_LINE
from pipeline.read.options import ReadOptions
from pipeline.read.sources import Source
from pipeline.read.table import Table
from warehouse.errors import UserError
from warehouse.wording import option

# Each reader is named, not imported, so that a night's CSV does not wait for Excel's library.
FORMATS = {
    "csv": "delimited.read",
    "tsv": "delimited.read",
    "jsonl": "json_rows.read_lines",
    "json": "json_rows.read_array",
    "parquet": "parquet.read",
    "duckdb": "parquet.read",
    "xlsx": "workbook.read",
    "iob": "lines.read_iob",
    "fasttext": "lines.read_fasttext",
    "labelled": "lines.read_labelled",
    "lines": "lines.read_plain",
    "folder": "folder.read",
}
_SIGNATURES = {
    rb"PAR1": "parquet",
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": "xlsx",
    rb"(?s).{8}DUCK..\0\0": "duckdb",
}


def open_table(source: Source, options: ReadOptions) -> tuple[Source, Table]:
    if source.frame is not None:
        return source, frames.read(source.frame)
    name = options.format or _binary_format(source)
    if not name:
        encoding = file_encoding(source, options)
        name = _text_format(source, first_lines(source, encoding))
        options = replace(options, encoding=encoding)
    if name not in FORMATS:
        raise UserError(f'There is no format "{name}". The formats are: {", ".join(FORMATS)}.')
    if (name == "folder") != source.file.is_dir():
        raise UserError(f"{source.name} cannot be read with {option('format', name)}.")
    if name == "duckdb":
        source = import_module(".parquet", __package__).from_database(source, options)
    if name == "tsv":
        options = replace(options, separator=options.separator or "tab")
    if options.format == "csv":
        source = replace(source, suffix=".csv")
    module, function = FORMATS[name].split(".")
    read: Callable[[Source, ReadOptions], Table]
    read = getattr(import_module(f".{module}", __package__), function)
    table = read(source, options)
    shown = "delimited" if module == "delimited" else name
    return source, replace(table, reading={"format": shown, **table.reading})


def _binary_format(source: Source) -> str | None:
    if source.file.is_dir():
        return "folder"
    refuse_foreign_bytes(source)
    for signature, name in _SIGNATURES.items():
        if re.match(signature, source.head(16)):
            return name
    return source.suffix[1:] if source.suffix in {".parquet", ".xlsx"} else None


def _text_format(source: Source, first: list[str]) -> str:
    """By content, since names mislead: NSMC's tables end in .txt."""
    lines = [line for line in map(str.strip, first) if line][:100]
    if not lines:
        raise UserError(f"{source.name} is empty.")

    def mostly(test: Callable[[str], object]) -> bool:
        return 2 * sum(bool(test(line)) for line in lines) > len(lines)

    opening = "".join(lines[:2])
    if source.suffix in {".jsonl", ".ndjson"} or mostly(json_rows.is_one_row):
        return "json" if re.match(r"\[\s*{", opening) else "jsonl"
    if re.match(r'{"', opening) and len(lines) > 1 and lines[0].endswith("}"):
        return "jsonl"
    if source.suffix == ".json" or re.match(r'\[\s*(\[\s*)?[{"\]]|{\s*"', opening):
        return "json"
    refuse_foreign_text(source, lines)
    if source.suffix == ".iob" or mostly(re.compile(IOB_LINE).match):
        return "iob"
    is_marked = re.compile(r"(?:^|\s)__label__[^\s,;]+(?:[\s,]|$)").search
    return "fasttext" if is_marked(lines[0]) and mostly(is_marked) else "csv"
