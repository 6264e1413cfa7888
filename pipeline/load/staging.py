"""Reads one file into the temporary tables `incoming` and `incoming_rejects`, and checks it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

import polars as pl

from pipeline.batches import read_ahead
from pipeline.load.documents import DocumentMaker, short_checksum
from pipeline.load.options import LoadOptions
from pipeline.progress import progress
from pipeline.read.columns import ColumnChooser, Columns, Expectation
from pipeline.read.decoding import UNDECODED
from pipeline.read.formats import open_table
from pipeline.read.sources import Source
from pipeline.read.table import Batch, Table, describe
from warehouse.database import Database
from warehouse.errors import UserError

MAX_CLASSES = 10_000
_MAX_RAW_CHARACTERS = 100_000


@dataclass
class Staged:
    """A file that has been read, and is not yet part of its task."""

    source: Source
    table: Table
    columns: Columns
    label_separator: str | None
    rows: int = 0
    rejected: int = 0
    blank: int = 0
    empty_texts: int = 0
    labels: set[str] = field(default_factory=set)
    extra_columns: dict[str, None] = field(default_factory=dict)
    splits: set[str] = field(default_factory=set)
    # The rows as they came, in order, where an output file is to repeat them.
    copies: list[Path] = field(default_factory=list)


def stage(
    store: Database,
    source: Source,
    options: LoadOptions,
    expected: Expectation,
    copy_to: Path | None,
) -> Staged:
    source, table = open_table(source, replace(options.read, familiar=expected.familiar_names))
    batches, columns = _choose_columns(source, table, options, expected)
    staged = Staged(source, table, columns, expected.label_separator)
    prefix = short_checksum(f"{source.checksum}{table.reading.get('sheet', '')}".encode())
    maker = DocumentMaker(source.name, columns, options.split, expected.label_separator, prefix)
    store.execute("load/start_incoming.sql")
    with progress(f"Reading {Path(source.name).name}") as advance:
        for batch, documents in read_ahead(map(maker.make, batches)):
            if copy_to:
                staged.copies.append(copy_to / f"{staged.rows}.arrow")
                batch.rows.write_ipc(staged.copies[-1], compression="lz4")
            staged.extra_columns |= dict.fromkeys(maker.extra_columns(batch))
            _add(store, staged, batch, documents)
            advance(len(documents))
    _refuse_if_misread(store, staged, options)
    return staged


def _choose_columns(
    source: Source, table: Table, options: LoadOptions, expected: Expectation
) -> tuple[Iterator[Batch], Columns]:
    first = [next(table.batches)]
    while first[-1].rows.is_empty() and len(first) < 4 and (more := next(table.batches, None)):
        first.append(more)
    batches, rows = chain(first, table.batches), first[-1].rows
    if not rows.width:  # JSON with no readable row says nothing about its columns.
        return batches, Columns(["text"])
    if options.nightly and table.reading["format"] == "folder":
        return batches, Columns(["text"])
    columns = ColumnChooser(source.name, rows, table.named, expected).choose(options.read)
    told = options.read.text or options.read.header is False or options.read.format == "lines"
    if (
        expected.nightly
        and expected.remembered.text
        and "header" in table.reading
        and not (table.named or told or columns.label)
    ):
        _refuse_if_header_is_lost(source, rows, expected)
    if expected.labelled and not columns.label:
        raise UserError(
            f"{source.name} has no column that looks like a label, and --split {options.split} "
            f"needs one. It has: {', '.join(rows.columns)}.\nChoose one with --label."
        )
    return batches, columns


def _refuse_if_header_is_lost(source: Source, rows: pl.DataFrame, expected: Expectation) -> None:
    """Lines of words are texts. Anything else may be a table with other columns than before."""
    if rows.width > 1 or rows.to_series()[1:].str.contains(r"\p{L}").mean() == 0:
        raise UserError(
            f'{source.name} has no column called "{expected.remembered.text[0]}", which this '
            "task's earlier files had.\nChoose one with --text, or give --no-header."
        )


def _add(store: Database, staged: Staged, batch: Batch, documents: pl.DataFrame) -> None:
    numbered = documents.with_row_index("position", staged.rows)
    store.execute("insert into incoming by name from documents_read", documents_read=numbered)
    if len(batch.rejects):
        raw = pl.col("raw").str.head(_MAX_RAW_CHARACTERS).str.replace_all(UNDECODED, r"\x")
        rejects = batch.rejects.with_columns(raw)
        store.execute("insert into incoming_rejects by name from unread", unread=rejects)
    staged.rows += len(documents)
    staged.rejected += len(batch.rejects)
    staged.blank += batch.blank
    staged.empty_texts += int((documents["text_bytes"] == 0).sum())
    staged.splits.update(documents["split"].unique())
    for label in documents["label"].drop_nulls().unique():
        staged.labels.update(
            label.split(staged.label_separator) if staged.label_separator else [label]
        )
    if len(staged.labels) > MAX_CLASSES:
        raise UserError(
            f'In {staged.source.name}, "{staged.columns.label}" has more than {MAX_CLASSES:,} '
            "different values, so it is probably not the label.\nChoose another with --label."
        )


def _refuse_if_misread(store: Database, staged: Staged, options: LoadOptions) -> None:
    name, total = staged.source.name, staged.rows + staged.rejected
    if (staged.rejected > 10 and staged.rejected > 0.05 * total) or 0 < staged.rejected == total:
        reading = describe(staged.table.reading)
        raise UserError(
            f"{staged.rejected:,} of the {total:,} rows of {name} could not be read, so it was "
            f"probably misread, and nothing was stored. It was read as: {reading}.\n"
            + "".join(f"  {fault}\n" for fault in first_rejects(store))
            + "Mend the file, or set --encoding, --separator, --no-quotes or --format."
        )
    if not total and not options.nightly:
        raise UserError(f"{name} has no rows.")
    if options.read.multi_label is None and not staged.label_separator:
        for separator in ",;|":
            parts = (re.split(rf"\s*\{separator}\s*", label) for label in staged.labels)
            joined = [separator.join(p) for p in parts if len(p) > 1 and staged.labels >= set(p)]
            if len(joined) > 1:
                raise UserError(
                    f'{name} has labels such as "{min(joined)}" that join other labels.\nLoad it '
                    f"with --multi-label '{separator}', or keep them whole with --multi-label ''."
                )


def first_rejects(store: Database) -> list[str]:
    rejects = store.rows("select member, line, reason from incoming_rejects order by all limit 3")
    return [f"{row['member'] or 'line ' + str(row['line'])} {row['reason']}" for row in rejects]


def case_twins(labels: set[str]) -> list[list[str]]:
    """Groups of labels that differ only in letter case."""
    groups = defaultdict(list)
    for label in sorted(labels):
        groups[label.casefold()].append(label)
    return [group for group in groups.values() if len(group) > 1]
