"""Deletes from the record: a plan of keys is made, shown, and applied to a copy of the store."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

import polars as pl

from pipeline.summary import Summary
from warehouse.copying import count_by_run
from warehouse.database import Database
from warehouse.errors import UserError
from warehouse.folder import Folder
from warehouse.manifest import stray_files
from warehouse.runs import Run
from warehouse.statements import statement
from warehouse.store import Store


@dataclass(frozen=True)
class Erasure(Summary):
    """What is deleted, or would be."""

    documents: int
    # The rows to delete from each table of the store.
    rows: dict[str, int]
    # The terms that models lose, as only those documents hold them.
    terms: int = 0
    # Copies that someone left in `published/`.
    stray_files: list[str] = field(default_factory=list)
    done: bool = False

    @property
    def is_empty(self) -> bool:
        return not (self.rows or self.terms)


@dataclass
class Plan:
    # The keys of the rows to delete, by table.
    deletions: dict[str, list[pl.DataFrame]] = field(default_factory=lambda: defaultdict(list))
    # Whole rows that take the place of those with the same key columns.
    replacements: list[tuple[str, list[str], pl.DataFrame]] = field(default_factory=list)
    # Rows that the erasing run adds, by table.
    additions: dict[str, pl.DataFrame] = field(default_factory=dict)
    documents: int = 0
    terms: int = 0

    def delete(self, table: str, keys: pl.DataFrame) -> None:
        if len(keys):
            self.deletions[table].append(keys)

    def delete_everywhere(self, store: Database, keys: pl.Series) -> None:
        """The tables are found from the catalogue, so that one added later cannot be overlooked."""
        for table in store.column(statement("erasing/tables_with"), column=keys.name):
            self.delete(table, keys.to_frame())

    def replace(self, table: str, key: list[str], rows: pl.DataFrame) -> None:
        if len(rows):
            self.replacements.append((table, key, rows))


Confirm = Callable[[Erasure], bool]


def erase(
    store: Store,
    command: str,
    task: str | None,
    make_plan: Callable[[Database], Plan],
    confirm: Confirm,
) -> Erasure:
    """The lock is given back while a person makes up their mind, lest the night's job wait."""
    with store.writer(command) as writer:
        plan, last_run = make_plan(writer.store), _last_run(writer.store)
        shown = _summary(writer.store, store.folder, plan)
    if shown.is_empty or not confirm(shown):
        return shown
    with store.writer(command) as writer:
        if _last_run(writer.store) != last_run:
            plan = make_plan(writer.store)
            if _summary(writer.store, store.folder, plan) != shown:
                raise UserError(
                    "The warehouse changed meanwhile, so nothing was erased. Run this again."
                )
        deleted = count_by_run(writer.store, plan.deletions)
        without = defaultdict(list, {table: [*keys] for table, keys in plan.deletions.items()})
        for table, key, rows in plan.replacements:
            without[table].append(rows.select(key))
        with writer.on_a_copy(without), writer.run(store.start(command, task)) as run:
            _record(run, plan, deleted)
            for name in shown.stray_files:
                Path(name).unlink(missing_ok=True)
    return replace(shown, done=True)


def _record(run: Run, plan: Plan, deleted: pl.DataFrame) -> None:
    """`deletions` also tells which runs must be published again."""
    run.append("deletions", deleted.rename({"run_id": "thinned_run_id", "rows": "deleted"}))
    for table, _, rows in plan.replacements:
        run.store.execute(f"insert into record.{table} by name from replacing", replacing=rows)
        changed = rows.select(thinned_run_id=pl.col("run_id").unique())
        run.append("deletions", changed, table_name=table, deleted=0)
    for table, rows in plan.additions.items():
        run.append(table, rows)
    run.counts.update({"documents": plan.documents, "terms": plan.terms})


def _summary(store: Database, folder: Folder, plan: Plan) -> Erasure:
    counts = count_by_run(store, plan.deletions).group_by("table_name").agg(pl.sum("rows"))
    strays = list(map(str, stray_files(folder)))
    return Erasure(plan.documents, dict(counts.sort("table_name").iter_rows()), plan.terms, strays)


def _last_run(store: Database) -> int:
    return int(store.value("select coalesce(max(run_id), 0) from record.run_starts"))
