"""The correction loop: the review queue goes out to a spreadsheet, and labels come back."""

from contextlib import suppress
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from pipeline.hashing import file_checksum
from pipeline.load.documents import clean_labels, trimmed
from pipeline.models.labels import Labels
from pipeline.output import write_file
from pipeline.read.columns import ColumnChooser, Expectation, as_text
from pipeline.read.formats import open_table
from pipeline.read.options import ReadOptions
from pipeline.read.sources import Source, open_source
from pipeline.tasks import label_separator, require_task, task_labels
from warehouse.errors import UserError
from warehouse.reading import published
from warehouse.store import Warehouse


@dataclass(frozen=True)
class Labelled:
    task: str
    changed: int
    # Rows that gave the label that their document had.
    confirmed: int
    blank: int
    new_classes: list[str]


def write_review(warehouse: Warehouse, task: str, path: Path, limit: int) -> int:
    with published(warehouse) as database:
        require_task(database, task)
        if _holds_labels(path) and not database.value(
            "upkeep/was_taken.sql", checksum=file_checksum(path)
        ):
            raise UserError(
                f"{path} has labels in it that `labelmill label` has not taken, and they would be "
                "lost.\nTake them first, or give --output another name."
            )
        return write_file([database.frame("upkeep/review_sheet.sql", task=task, most=limit)], path)


def take_labels(
    warehouse: Warehouse, task: str, path: Path, options: ReadOptions, *, new_classes: bool
) -> Labelled:
    """Take every label in the file, or none."""
    with warehouse.run("label", task) as run:
        require_task(run.store, task)
        separator, known = label_separator(run.store, task), task_labels(run.store, task)
        source = open_source(path, warehouse.folder.scratch)
        run.inputs[source.name] = source.checksum
        rows, by_key = _read(source, options, separator)
        # A label such as "-other" went out with an apostrophe, lest it be taken for a formula.
        escaped = {f"'{label}": label for label in known if f"'{label}" not in known}
        given = rows.drop_nulls("label").with_columns(pl.col("label").replace(escaped))
        found = run.store.frame("upkeep/label_targets.sql", given=given, task=task, by_key=by_key)
        _refuse_faults(found, path)
        unknown = Labels.found_in(found["label"], separator).missing_from(
            pl.Series(known, dtype=pl.String)
        )
        if unknown and not new_classes:
            hints = [
                f'"{name}"' + "".join(f' (not "{c}"?)' for c in get_close_matches(name, known, 1))
                for name in unknown[:10]
            ]
            raise UserError(
                f"{path} has labels that {task} does not: {', '.join(hints)}. Nothing was stored.\n"
                "Mend them, or confirm them with --new-classes."
            )
        found = found.unique("doc_key")
        same = pl.col("label").eq_missing(pl.col("old_label"))
        fresh = found.filter(~same | pl.col("needs_record")).select("doc_key", "label")
        run.append("later_labels", fresh, task=task, origin="review" if by_key else "label")
        counts = {
            "changed": len(found.filter(~same)),
            "confirmed": len(found.filter(same)),
            "blank": len(rows) - len(given),
        }
        run.count(counts)
        return Labelled(task, **counts, new_classes=unknown)


def _holds_labels(path: Path) -> bool:
    with TemporaryDirectory() as scratch, suppress(UserError):
        rows, _ = _read(open_source(path, Path(scratch)), ReadOptions(), ",")
        return rows["label"].is_not_null().any()
    return False


def _read(source: Source, options: ReadOptions, separator: str | None) -> tuple[pl.DataFrame, bool]:
    """The file's line, key and label columns, and whether the keys are those of a review sheet."""
    source, table = open_table(source, replace(options, familiar=("key", "doc_id")))
    parts, by_key = [], False
    for batch in table.batches:
        if len(batch.rejects):
            fault = batch.rejects.row(0, named=True)
            raise UserError(
                f"Line {fault['line']} of {source.name} {fault['reason']}. Nothing was stored."
            )
        columns = ColumnChooser(source.name, batch.rows, table.named, Expectation())
        review_key = None if options.id else columns.find("key")
        by_key = review_key is not None
        key = review_key or columns.require(options.id or "doc_id", "--id")
        labels = batch.rows[columns.require(options.label or "label", "--label")]
        parts.append(
            batch.places.select(
                "line",
                key=trimmed(as_text(batch.rows[key])),
                label=clean_labels(labels, separator, source.name),
            )
        )
    return pl.concat(parts), by_key


def _refuse_faults(found: pl.DataFrame, path: Path) -> None:
    faults = found.drop_nulls("fault").sort("line")
    if len(faults):
        listed = "".join(
            f"  line {line} {fault}\n"
            for line, fault in faults.head(10).select("line", "fault").iter_rows()
        )
        raise UserError(
            f"{len(faults):,} rows of {path} cannot be taken, so nothing was stored.\n{listed}"
            "Empty their label cells, or write a fresh sheet with `labelmill review`."
        )
