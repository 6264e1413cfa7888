"""Loads files into a task."""

import json
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

import polars as pl

from pipeline.load import identity
from pipeline.load.memory import recall
from pipeline.load.options import LoadOptions
from pipeline.load.staging import Staged, case_twins, first_rejects, stage
from pipeline.read.columns import Columns, Expectation
from pipeline.read.sources import expand, open_source
from pipeline.read.table import Reading, describe
from warehouse.errors import UserError
from warehouse.runs import Run
from warehouse.store import Warehouse


@dataclass(frozen=True)
class Loaded:
    """What was understood of a file, and what became of its rows."""

    source: str
    reading: Reading
    text: list[str]
    label: str | None
    id: str | None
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
class Delivery:
    """Ties a scored file's rows to their documents. Row n has key `first_key + n` if it is new."""

    first_key: int
    # Position and doc_key of the rows that did not become documents. A forgotten one has no key.
    settled: pl.DataFrame
    copies: list[Path]

    def keys(self, start: int, rows: int) -> pl.Series:
        """The keys of some consecutive rows."""
        keys = pl.int_range(start, start + rows, eager=True) + self.first_key
        known = self.settled.filter(pl.col("position").is_between(start, start + rows, "left"))
        return keys.scatter(known["position"] - start, known["doc_key"])


def load(
    warehouse: Warehouse,
    task: str,
    paths: list[Path],
    options: LoadOptions,
    *,
    dry_run: bool = False,
) -> list[Loaded]:
    """Load every file, or none of them."""
    if not task.strip():
        raise UserError("A task needs a name.")
    if dry_run and not warehouse.folder.store.exists():
        with TemporaryDirectory() as empty:
            nowhere = replace(warehouse, folder=warehouse.folder.at(Path(empty)))
            with nowhere.writer("load", create=True):
                pass
            return load(nowhere, task, paths, options, dry_run=True)
    files = [file for path in paths for file in expand(path, options.read.format)]
    with warehouse.writer("load", create=True) as writer:
        start = writer.rehearsal if dry_run else writer.run
        with start("load", task) as run:
            scratch = warehouse.folder.scratch
            return [load_file(run, file, options, scratch, sample=dry_run)[0] for file in files]


def load_file(
    run: Run,
    path: Path,
    options: LoadOptions,
    scratch: Path,
    *,
    keep_rows: bool = False,
    sample: bool = False,
) -> tuple[Loaded, Delivery]:
    assert run.task
    store, scratch = run.store, Path(mkdtemp(dir=scratch))
    expected = recall(store, run.task, options)
    size = path.stat().st_size if path.is_file() else None
    source = open_source(path, scratch)
    run.inputs[source.name] = source.checksum
    staged = stage(store, source, options, expected, scratch if keep_rows else None)
    if size is not None and size != path.stat().st_size:
        raise UserError(f"{source.name} changed while it was read. Try again when it is finished.")

    source_id, first_key = store.frame("load/next_keys.sql").row(0)
    reading = _reading(staged)
    found = identity.resolve(run, staged, options, reading, first_key)
    counts = {
        "loaded": staged.rows - found.known - found.forgotten,
        "known": found.known,
        "rejected": staged.rejected,
        "forgotten": found.forgotten,
    }
    keys = {"source_id": source_id, "first_key": first_key}
    for step in ("insert_documents", "insert_labels", "insert_superseded", "insert_rejects"):
        run.execute(f"load/{step}.sql", checksum=staged.source.checksum, **keys)
    run.add(
        "sources",
        task=run.task,
        command="score" if options.nightly else "load",
        path=source.name,
        sheet=staged.table.reading.get("sheet"),
        checksum=staged.source.checksum,
        reading=reading,
        choices=_choices(staged, options, expected),
        label_separator=staged.label_separator,
        labels=sorted(staged.labels),
        extra_columns=list(staged.extra_columns),
        split=identity.main_split(staged),
        has_ids=bool(staged.columns.id),
        last_key=first_key + staged.rows - 1,
        **keys,
        **counts,
    )
    run.count(counts)
    loaded = Loaded(
        source=source.name,
        reading=staged.table.reading,
        text=staged.columns.text,
        label=staged.columns.label,
        id=staged.columns.id,
        splits=sorted(staged.splits),
        classes=len(staged.labels),
        rows=staged.rows + staged.rejected,
        blank_lines=staged.blank,
        notes=[f"Rejected: {fault}." for fault in first_rejects(store)]
        + _notes(staged, found, expected),
        sample=store.frame("load/sample.sql") if sample else None,
        **counts,
    )
    wanted = "select position, doc_key from settled where $nightly"
    settled = store.frame(wanted, nightly=options.nightly)
    store.execute("drop table incoming")
    return loaded, Delivery(first_key, settled, staged.copies)


def _reading(staged: Staged) -> str:
    """How the file was understood. The same content, understood otherwise, supersedes itself."""
    columns = {"text": staged.columns.text, "label": staged.columns.label, "id": staged.columns.id}
    reading = {**staged.table.reading, **columns, "splits": sorted(staged.splits)}
    return json.dumps(reading, ensure_ascii=False)


def _choices(staged: Staged, options: LoadOptions, expected: Expectation) -> str | None:
    """What the task remembers for its next file, including a wish for no label."""
    if not staged.table.named or not staged.rows:
        return None
    columns: Columns = staged.columns
    if not columns.label:
        columns = replace(
            columns, label="" if options.read.label == "" else expected.remembered.label
        )
    return json.dumps(asdict(columns), ensure_ascii=False)


def _notes(staged: Staged, found: identity.Identity, expected: Expectation) -> list[str]:
    notes = [
        f"These labels differ only in letter case, and count as different: {', '.join(twins)}."
        for twins in case_twins(staged.labels | expected.labels)
        if staged.labels.intersection(twins)
    ]
    counted = {
        "Empty texts, which are kept and not trained on": staged.empty_texts,
        "Documents of an earlier load that this one supersedes": found.replaced,
        "Known ids with a new text": found.updated,
        "Known documents with another label, which only `label` changes": found.other_labels,
    }
    return (
        staged.table.notes
        + notes
        + [f"{what}: {count:,}." for what, count in counted.items() if count]
    )
