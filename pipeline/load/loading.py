"""Loads files into a task."""

import json
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import polars as pl

from pipeline.labels.present_names import current_names, restate
from pipeline.leftovers import temporary_folder
from pipeline.load import rejects
from pipeline.load.expectation import expectation_of
from pipeline.load.identity import identify, reading_of
from pipeline.load.notes import notes_on
from pipeline.load.options import LoadOptions, Split
from pipeline.load.spool import Room, Spool
from pipeline.load.staging import Staged, stage
from pipeline.load.storing import fill_in_labels, store_documents
from pipeline.read.columns import Expectation
from pipeline.read.listing import Input, expand, named_split
from pipeline.read.sources import open_source
from pipeline.read.table import Reading, describe
from pipeline.score.nights import judge_accuracy
from pipeline.summary import Summary
from warehouse.errors import UserError
from warehouse.folder import Folder
from warehouse.runs import Run
from warehouse.statements import statement
from warehouse.store import Store
from warehouse.wording import option


@dataclass(frozen=True)
class Loaded(Summary):
    """What was understood of a file, and what became of its rows."""

    source: str
    reading: Reading
    text: list[str]
    label: str | None
    id: str | None
    time: str | None
    splits: list[str]
    classes: int
    # The next four add up to this. Blank lines are not rows.
    rows: int
    loaded: int
    known: int
    rejected: int
    forgotten: int
    blank_lines: int
    notes: list[str]
    sample: pl.DataFrame | None = None

    @property
    def understood(self) -> str:
        return describe(self.reading)


@dataclass(frozen=True)
class Load(Summary):
    """What became of the rows of all the files."""

    task: str
    loaded: int
    known: int
    rejected: int
    forgotten: int
    files: list[Loaded]


@dataclass(frozen=True)
class RowKeys:
    """Ties a scored file's rows to their documents. Row n has key `first_key + n` if it is new."""

    first_key: int
    # Position and doc_key of the rows that did not become documents.
    skipped: pl.DataFrame
    originals: Spool | None
    rejected_lines: pl.Series
    # Those of all its rows, or of none.
    texts: pl.Series

    def keys(self, start: int, rows: int) -> pl.Series:
        """The keys of some consecutive rows."""
        keys = pl.int_range(start, start + rows, eager=True) + self.first_key
        known = self.skipped.filter(pl.col("position").is_between(start, start + rows, "left"))
        return keys.scatter(known["position"] - start, known["doc_key"])


def load(
    store: Store, task: str, inputs: list[Input], options: LoadOptions, *, dry_run: bool = False
) -> Load:
    """Load every file, or none of them."""
    if not task.strip():
        raise UserError("A task needs a name.")
    if dry_run and not store.folder.store.exists():
        with temporary_folder() as empty:
            nowhere = replace(store, folder=Folder.at(empty))
            with nowhere.writer("load", create=True):
                pass
            return load(nowhere, task, inputs, options, dry_run=True)
    files = [file for each in inputs for file in expand(each, options.read.format)]
    with store.writer("load", create=True) as writer:
        begin = writer.rehearsal if dry_run else writer.run
        with begin(store.start("load", task)) as run:
            scratch = store.folder.scratch
            loaded = [
                load_file(run, task, file, own, scratch, Room(), sample=dry_run)[0]
                for file, own in zip(files, _by_name(files, options), strict=True)
            ]
            for file, result in zip(files, loaded, strict=True):
                if not options.split and named_split(file) == "test" and "train" in result.splits:
                    result.notes.append(
                        f"It is for training. To test on it, give {option('split', 'test')}."
                    )
            if any(file.classes for file in loaded):
                loaded[-1].notes.extend(alarm.sentence for alarm in judge_accuracy(run, task))
    totals = {name: run.counts[name] for name in ("loaded", "known", "rejected", "forgotten")}
    return Load(task, **totals, files=loaded)


def _by_name(files: list[Input], options: LoadOptions) -> list[LoadOptions]:
    """Beside files that are named for training, those that are named for testing are for that."""
    splits = list(map(named_split, files))
    for_testing = replace(options, labelled_split=Split.TEST) if "train" in splits else options
    return [for_testing if split == "test" else options for split in splits]


def load_file(
    run: Run,
    task: str,
    file: Input,
    options: LoadOptions,
    scratch: Path,
    room: Room,
    *,
    keep_rows: bool = False,
    sample: bool = False,
) -> tuple[Loaded, RowKeys]:
    names = current_names(run, task)
    expected = expectation_of(run.store, task, options, names)
    source = open_source(file, scratch)
    run.inputs[source.name] = source.checksum
    staged = stage(source, options, expected, room, keep_rows=keep_rows)
    source.refuse_if_changed()

    source_id, first_key = run.store.frame(statement("load/next_keys")).row(0)
    identity = identify(run.store, task, staged, options, first_key)
    store_documents(run, task, staged, identity, source_id, first_key)
    late = fill_in_labels(run, task, staged, identity, names)
    rejected = rejects.without_forgotten(run.store, task, staged.rejects)
    if not _has_stored_rejects(run, task, staged):
        run.append("rejected_rows", rejected, task=task, source_id=source_id)
    forgotten = int(identity.skipped["forgotten"].sum())
    counts = {
        "loaded": staged.rows - len(identity.skipped),
        "known": len(identity.skipped) - forgotten,
        "rejected": len(rejected),
        "forgotten": forgotten + len(staged.rejects) - len(rejected),
    }
    run.counts.update(counts)
    run.add(
        "sources",
        task=task,
        source_id=source_id,
        command="score" if options.nightly else "load",
        path=source.name,
        sheet=staged.table.reading.get("sheet"),
        checksum=staged.source.checksum,
        reading=reading_of(staged),
        choices=_choices(staged, options, expected),
        label_separator=staged.label_separator,
        labels=sorted(staged.labels),
        extra_columns=list(staged.extra_columns),
        split=staged.split,
        has_ids=bool(staged.columns.id),
        first_key=first_key,
        last_key=first_key + staged.rows - 1,
        **counts,
    )
    if names:
        restate(run, task, only=run.run_id)
    notes = [f"Rejected: {fault}." for fault in rejects.first_faults(rejected)]
    loaded = Loaded(
        source=source.name,
        reading=staged.table.reading,
        text=staged.columns.text,
        label=staged.columns.label,
        id=staged.columns.id,
        time=staged.columns.time or None,
        splits=sorted(staged.splits),
        classes=len(staged.labels),
        rows=staged.rows + len(staged.rejects),
        blank_lines=staged.blank,
        notes=notes + notes_on(staged, options, expected, identity, late, names),
        sample=_sample(staged) if sample else None,
        **counts,
    )
    texts = _texts_at_hand(staged)
    staged.documents.clear(but=texts)
    keys = RowKeys(first_key, identity.skipped, staged.originals, staged.rejects["line"], texts)
    return loaded, keys


def _texts_at_hand(staged: Staged) -> pl.Series:
    """A document that has a date is read back, for its day in the warehouse's time zone."""
    if staged.documents.is_in_memory and not staged.columns.time:
        return staged.documents.select("text").to_series()
    return pl.Series("text", dtype=pl.String)


def _has_stored_rejects(run: Run, task: str, staged: Staged) -> bool:
    """A file that comes again adds no rejects."""
    query = "from record.sources where task = $task and checksum = $checksum and rejected > 0"
    return bool(
        len(staged.rejects) and run.store.value(query, task=task, checksum=staged.source.checksum)
    )


def _sample(staged: Staged) -> pl.DataFrame:
    first = next(filter(len, staged.documents.batches())).head(5)
    times = ["created_at"] if staged.columns.time else []
    return first.select("line", "doc_id", pl.col("text").str.head(200), "label", "split", *times)


def _choices(staged: Staged, options: LoadOptions, expected: Expectation) -> str | None:
    """What the task remembers for its next file, including a wish for no label."""
    if not staged.table.named or not staged.rows:
        return None
    columns = staged.columns
    if not columns.label:
        label = "" if options.read.label == "" else expected.remembered.label
        parts = expected.remembered.label_parts if label else []
        columns = replace(columns, label=label, label_parts=parts)
    return json.dumps(asdict(columns), ensure_ascii=False)
