"""Formats with one document a line: plain text, a label first, fastText's, and ATIS's IOB."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import polars as pl

from pipeline.read.decoding import file_encoding, line_batches
from pipeline.read.options import ReadOptions
from pipeline.read.sources import Source
from pipeline.read.table import Batch, Table

IOB_LINE = r"^BOS ?(?P<text>.*?) ?EOS\s+(?P<slots>(?:\S+ +)*)(?P<label>\S+)\s*$"
_FASTTEXT_LABEL = r"(?:^|[\s,])__label__[^\s,]+"

_RAW = pl.col("raw")


def read_plain(source: Source, options: ReadOptions) -> Table:
    return _table(source, options, lambda batch: replace(batch, rows=batch.rows.select(text=_RAW)))


def read_labelled(source: Source, options: ReadOptions) -> Table:
    def parse(batch: Batch) -> Batch:
        parts = batch.rows["raw"].str.extract_groups(r"^\s*(?P<label>\S+)\s*(?P<text>.*)")
        return replace(batch, rows=parts.struct.unnest())

    return _table(source, options, parse)


def read_fasttext(source: Source, options: ReadOptions) -> Table:
    def parse(batch: Batch) -> Batch:
        marked = _RAW.str.extract_all(_FASTTEXT_LABEL)
        labels = marked.list.eval(pl.element().str.replace(r"^[\s,]?__label__", ""))
        text = _RAW.str.replace(r"^([\s,]*__label__[^\s,]+)+(\s?,)?\s?", "").str.replace_all(
            _FASTTEXT_LABEL, ""
        )
        return replace(batch, rows=batch.rows.select(text=text, label=labels))

    return _table(source, options, parse)


def read_iob(source: Source, options: ReadOptions) -> Table:
    def parse(batch: Batch) -> Batch:
        raw = batch.rows["raw"]
        batch = batch.reject(
            ~raw.str.contains(IOB_LINE), "is not `BOS words EOS, tags, intent`", raw
        )
        rows = batch.rows["raw"].str.extract_groups(IOB_LINE).struct.unnest()
        return replace(batch, rows=rows.with_columns(pl.col("slots").str.strip_chars()))

    return _table(source, options, parse)


def _table(source: Source, options: ReadOptions, parse: Callable[[Batch], Batch]) -> Table:
    encoding = file_encoding(source, options)
    batches: Iterator[Batch] = map(parse, line_batches(source, encoding))
    return Table(batches, {"encoding": encoding}, named=False)
