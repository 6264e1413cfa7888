"""What the names that earlier runs stored mean now, after classes were renamed or retired."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import msgspec
import polars as pl

from pipeline.models.labels import Labels
from pipeline.models.profile import Profile
from pipeline.tasks import label_separator
from warehouse.database import Database
from warehouse.runs import Run
from warehouse.statements import statement


class Change(NamedTuple):
    run_id: int
    action: str
    label: str
    new_label: str | None


@dataclass(frozen=True)
class Names:
    """What has become of the names that one run used."""

    renamed: dict[str, str] = field(default_factory=dict)
    retired: set[str] = field(default_factory=set)

    def __bool__(self) -> bool:
        return bool(self.renamed or self.retired)

    def of(self, name: str) -> str:
        """A retired class keeps its last name."""
        return self.renamed.get(name, name)

    def as_labels(self, values: pl.Series, separator: str | None) -> pl.Series:
        """Retired classes are left out, so a value may become null."""
        return _replaced(values, separator, self.renamed | dict.fromkeys(self.retired))

    def as_answers(self, values: pl.Series, separator: str | None) -> pl.Series:
        """An answer keeps a retired class if it has no other."""
        kept = _replaced(values, separator, self.renamed)
        return self.as_labels(values, separator).fill_null(kept)

    def in_profile(self, profile: Profile, separator: str | None) -> Profile:
        if not self:
            return profile
        answers = self.as_answers(pl.Series(list(profile.labels), dtype=pl.String), separator)
        counts: Counter[str] = Counter()
        for answer, count in zip(answers, profile.labels.values(), strict=True):
            counts[answer] += count
        return msgspec.structs.replace(profile, labels=dict(counts))

    def in_thresholds(self, thresholds: dict[str, float]) -> dict[str, float]:
        """Merged classes get the strictest of theirs, and retired ones none."""
        rising = sorted(thresholds.items(), key=lambda pair: pair[1])
        return {self.of(name): threshold for name, threshold in rising if name not in self.retired}


@dataclass(frozen=True)
class ClassHistory:
    changes: list[Change]

    @classmethod
    def read(cls, database: Database, task: str, as_of: int | None = None) -> Self:
        rows = database.frame(statement("labels/class_changes"), task=task, as_of=as_of)
        return cls([Change(*row) for row in rows.iter_rows()])

    def names(self, run_id: int) -> Names:
        """An old name still stands for its class in later runs, until a class takes it again."""
        names = Names()
        for change in self.changes:
            if change.new_label and change.run_id <= run_id:
                names.renamed.pop(change.new_label, None)
                names.retired.discard(change.new_label)
            bearers = {n for n in (*names.renamed, change.label) if names.of(n) == change.label}
            if change.action == "retire":
                names.retired.update(bearers)
            elif change.new_label and change.new_label != change.label:
                names.renamed.update(dict.fromkeys(bearers - names.retired, change.new_label))
        return names


def current_names(run: Run, task: str) -> Names:
    """For the labels that this run is given."""
    return ClassHistory.read(run.store, task).names(run.run_id)


def restate_own(run: Run, task: str) -> None:
    """For a run that may have stored old names, such as a file's or an imported model's."""
    if current_names(run, task):
        restate(run, task, only=run.run_id)


def restate(run: Run, task: str, only: int | None = None) -> None:
    """Bring `present_names`, by which the views translate, up to date."""
    history, separator = ClassHistory.read(run.store, task), label_separator(run.store, task)
    stored = run.store.frame(statement("labels/stored_names"), task=task, only=only)
    # The runs between two changes all use the same names.
    eras = pl.Series([change.run_id for change in history.changes], dtype=pl.Int32)
    by_era = stored.with_columns(era=eras.search_sorted(stored["stored_by"], side="right"))
    for rows in by_era.partition_by("era"):
        names, given = history.names(rows["stored_by"][0]), rows["stored"]
        retired = pl.Series(sorted(names.retired), dtype=pl.String).implode()
        has_retired = Labels(separator=separator).lists(given).list.set_intersection(retired)
        present = rows.select(
            "stored_by",
            "stored",
            as_label=pl.when(~pl.col("is_undone")).then(names.as_labels(given, separator)),
            as_answer=names.as_answers(given, separator),
            is_retired=(has_retired.list.len() > 0) & ~pl.col("is_undone"),
        )
        changed = present.join(rows, on=present.columns, how="anti", nulls_equal=True)
        run.append("present_names", changed, task=task)


def _replaced(
    values: pl.Series, separator: str | None, names: Mapping[str, str | None]
) -> pl.Series:
    if not names:
        return values
    if not separator:
        return values.replace(names)
    parts = values.str.split(separator).list.eval(pl.element().replace(names).drop_nulls())
    return parts.list.unique().list.sort().list.join(separator).replace("", None)
