"""One classification problem in a warehouse."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack, overload

from pipeline.api.calls import operation
from pipeline.api.keywords import (
    LabelKeywords,
    LoadKeywords,
    Night,
    PathLike,
    ScoreKeywords,
    as_id,
    as_path,
    listed,
    load_options,
    moment,
    read_options,
    refuse_unknown,
)
from pipeline.api.model import Model
from warehouse.errors import GateError, UsageError, UserError
from warehouse.wording import counted, option

if TYPE_CHECKING:
    import polars as pl

    from pipeline.api.warehouse import Warehouse
    from pipeline.audit.erasing import Erasure
    from pipeline.labels.corrections import Labelled
    from pipeline.labels.discovery import Discovery
    from pipeline.labels.undoing import Undone
    from pipeline.load.loading import Load
    from pipeline.registry.promotion import Promotion, Rollback
    from pipeline.registry.thresholds import Threshold
    from pipeline.registry.transfer import Moved
    from pipeline.report.explain import Explanation
    from pipeline.report.overview import Drift, Status
    from pipeline.report.page import Report
    from pipeline.train.check import Checked
    from pipeline.train.compare import Comparison
    from pipeline.train.training import Trained


class Task:
    """Each method does what the command of its name does, with the options as keywords.

    Wherever `data` is asked for, it is a path, or a polars, pandas or Arrow frame.
    """

    def __init__(self, warehouse: Warehouse, name: str) -> None:
        self.warehouse, self.name, self._store = warehouse, name, warehouse._store

    def __repr__(self) -> str:
        return f"{self.warehouse!r}.task({self.name!r})"

    @property
    def progress(self) -> bool:
        """Whether long work shows a bar, as the warehouse has it."""
        return self.warehouse.progress

    @operation
    def load(
        self,
        *data: Any,
        split: str | None = None,
        dry_run: bool = False,
        **options: Unpack[LoadKeywords],
    ) -> Load:
        """Put texts in the task: all of them, or none.

        The `split` is train, test or new. By default labelled rows train, and the rest are new.
        """
        from pipeline.api.frames import as_inputs
        from pipeline.load.loading import load

        refuse_unknown(options, LoadKeywords)
        if not (inputs := as_inputs(data)):
            raise UsageError("Give a file or a frame to load.")
        return load(self._store(), self.name, inputs, load_options(options, split), dry_run=dry_run)

    @operation
    def train(
        self,
        model: str | None = None,
        *,
        recipe: PathLike | None = None,
        search: bool = False,
        promote: bool = False,
        defaults: bool = False,
        settings: Mapping[str, Any] | None = None,
        **more_settings: Any,
    ) -> Trained:
        """Train and measure a model of some kind. Any setting can be a keyword, such as `cost=0.5`.

        It starts from what was chosen for the production model, unless `defaults` or a recipe.
        The task's first model goes into production, and with `promote` any that passes the gate.
        Others may write to the warehouse meanwhile.
        """
        from pipeline.train.choices import production_choices
        from pipeline.train.recipes import build_recipe
        from pipeline.train.training import train

        earlier = {} if recipe or defaults else production_choices(self._store(), self.name)
        asked = build_recipe(recipe, model, {**(settings or {}), **more_settings}, earlier)
        asked = replace(asked, search=search or (asked.search and bool(asked.grid)))
        return train(self._store(), self.name, asked, promote=promote)

    @operation
    def score(self, *data: Any, **options: Unpack[ScoreKeywords]) -> Any:
        """Load these texts, answer all that are new, and record the answers.

        A frame comes back whole, as the same sort of frame, with doc_id, predicted, confidence,
        status and model_id added. `top=N` adds label_1, probability_1 and so on. Files, and texts
        that were loaded before, come as the polars frame that `output` would hold.

        A tripped gate raises `GateError`, after the answers are recorded.
        """
        from pipeline.api.frames import as_inputs, beside

        inputs = as_inputs(data)
        if data and not inputs:
            raise UsageError("The list of files is empty.")
        [scored] = self.warehouse._score(self.name, inputs, options, collect=True)
        if scored.failures:
            raise UserError("\n".join(scored.failures))
        if scored.gates:
            raise GateError("\n".join(scored.gates))
        assert scored.answers is not None
        if len(inputs) == 1 and not isinstance(inputs[0], Path):
            [given] = data[0] if isinstance(data[0], list | tuple) else data
            return beside(given, inputs[0], scored.answers)
        return scored.answers

    @operation
    def check(self) -> Checked:
        """Find rare classes, conflicts, overlap of train and test, and likely wrong labels."""
        from pipeline.train.check import check

        return check(self._store(), self.name)

    @operation
    def compare(
        self,
        models: str | Iterable[str] | None = None,
        *,
        recipe: PathLike | None = None,
        settings: Mapping[str, Any] | None = None,
        **more_settings: Any,
    ) -> Comparison:
        """Train and rank several kinds on the same rows. By default, all that need no extra."""
        from pipeline.train.compare import compare

        kinds = [kind.strip() for names in listed(models) for kind in names.split(",")]
        return compare(
            self._store(), self.name, kinds, recipe, {**(settings or {}), **more_settings}
        )

    @operation
    def classes(
        self,
        add: Any = None,
        *,
        rename: Mapping[str, str] | tuple[str, str] | None = None,
        retire: str | Iterable[str] | None = None,
        **options: Unpack[LabelKeywords],
    ) -> pl.DataFrame:
        """The task's classes, after any changes, in this order.

        `rename` takes an old and a new name, or a dict of those; to a name in use, it is a merge.
        `retire` makes a class's texts unlabelled, and puts them first in `review`. `add` declares
        classes: a list of names, a dict of names and descriptions, or data with the columns label
        and, if wanted, description.
        """
        from pipeline.api.frames import as_classes
        from pipeline.labels.classes import declare_classes, list_classes
        from pipeline.labels.renaming import rename_class, retire_class

        refuse_unknown(options, LabelKeywords)
        pairs = rename.items() if isinstance(rename, Mapping) else filter(None, [rename])
        for old, new in pairs:
            rename_class(self._store(), self.name, as_id(old), as_id(new))
        for label in listed(retire):
            retire_class(self._store(), self.name, as_id(label))
        if add is not None:
            declare_classes(self._store(), self.name, as_classes(add), read_options(options))
        return list_classes(self._store(), self.name)

    @operation
    def review(
        self,
        output: PathLike | None = None,
        *,
        limit: int = 500,
        class_: str | None = None,
        since: datetime | date | str | None = None,
        topic: int | None = None,
        columns: str | Iterable[str] | None = None,
    ) -> pl.DataFrame:
        """The texts most worth a person's look. Fill in their labels, and pass them to `label`."""
        from pipeline.labels.queue import Scope
        from pipeline.labels.review import review

        if limit < 1:
            raise UsageError(f"{option('limit')} must be at least 1.")
        label = None if class_ is None else as_id(class_)
        scope = Scope(limit, moment(since, "since") if since else None, label, topic)
        names = columns.split(",") if isinstance(columns, str) else listed(columns)
        return review(self._store(), self.name, scope, names, as_path(output) if output else None)

    @operation
    def discover(self, *, since: datetime | date | str | None = None) -> Discovery:
        """Find groups of recent texts that are unlike all that the task has labels for."""
        from pipeline.labels.discovery import discover

        return discover(self._store(), self.name, moment(since, "since") if since else None)

    @overload
    def label(
        self, data: Any, *, new_classes: bool = False, **options: Unpack[LabelKeywords]
    ) -> Labelled: ...

    @overload
    def label(self, *, undo: int) -> Undone: ...

    @operation
    def label(
        self,
        data: Any = None,
        *,
        new_classes: bool = False,
        undo: int | None = None,
        **options: Unpack[LabelKeywords],
    ) -> Labelled | Undone:
        """Take labels from a review sheet, or from any table with doc_id and label.

        Or `undo` a run: take back the labels that it gave, or its merging or retiring of a class.
        """
        from pipeline.api.frames import as_inputs
        from pipeline.labels.corrections import take_labels
        from pipeline.labels.undoing import undo_run

        refuse_unknown(options, LabelKeywords)
        if (data is None) == (undo is None):
            raise UsageError(f"Give either labels or {option('undo')}.")
        if undo is not None:
            return undo_run(self._store(), self.name, int(undo))
        if len(tables := as_inputs([data])) != 1:
            raise UsageError("Give one file or frame.")
        return take_labels(
            self._store(), self.name, tables[0], read_options(options), new_classes=new_classes
        )

    @operation
    def promote(
        self, model: int | None = None, *, force: bool = False, reason: str | None = None
    ) -> Promotion:
        """Put a model, by default the latest, in production unless it is worse. See `promoted`."""
        from pipeline.registry.promotion import promote

        if force and not (reason or "").strip():
            raise UsageError(
                f"{option('force', True)} needs {option('reason')}, which is recorded."
            )
        return promote(self._store(), self.name, model, force=force, reason=reason)

    @operation
    def threshold(
        self,
        value: float | None = None,
        *,
        precision: float | None = None,
        class_: str | None = None,
        reset: bool = False,
        reason: str | None = None,
    ) -> Threshold:
        """Show the confidence below which answers go to review, or set it without training: to a
        value, to what gives a precision, or back to the default. `class_` is for that class alone.
        """
        from pipeline.registry.thresholds import Wish, set_threshold, show_threshold

        label = None if class_ is None else as_id(class_)
        wishes = (value is not None) + (precision is not None) + reset
        if wishes > 1:
            raise UsageError(
                f"Give a value, {option('precision')} or {option('reset', True)}, not several."
            )
        if not (0 <= (value or 0) <= 1 and 0 < (1 if precision is None else precision) <= 1):
            raise UsageError("A threshold or a precision is between 0 and 1, such as 0.9.")
        if not wishes:
            return show_threshold(self._store(), self.name, label)
        wish = Wish(label, value and float(value), precision and float(precision))
        return set_threshold(self._store(), self.name, wish, reason)

    @operation
    def rollback(self, *, reason: str | None = None) -> Rollback:
        """Go back to the model, or the threshold, that was in production before."""
        from pipeline.registry.promotion import rollback

        return rollback(self._store(), self.name, reason)

    def model(self, model: int | None = None) -> Model:
        """A model, by default that in production, to answer texts without recording them."""
        from pipeline.registry.transfer import stored_archive

        return Model(stored_archive(self._store(), self.name, model), f"The model of {self.name}")

    def export(self, path: PathLike = "model.zip", *, model: int | None = None) -> Moved:
        """Write a model as one file, for `load_model`, `predict` or another warehouse."""
        from pipeline.registry.transfer import export_model

        return export_model(self._store(), self.name, model, as_path(path))

    @operation
    def import_(self, path: PathLike) -> Moved:
        """Add an exported model. It goes into production only if the task has none there."""
        from pipeline.registry.transfer import import_model

        return import_model(self._store(), self.name, as_path(path))

    def explain(
        self, text: str | None = None, *, doc: str | int | None = None, model: int | None = None
    ) -> Explanation:
        """Why any text, or the document with an id, gets its label."""
        from pipeline.report.explain import explain

        if (doc is None) == (text is None):
            raise UsageError(f"Give either {option('doc')} or {option('text')}.")
        return explain(self._store(), self.name, model, as_id(doc), text)

    def report(
        self, output: PathLike = "report.html", *, model: int | None = None, by: str | None = None
    ) -> Report:
        """Write an HTML page on a model. `by` adds figures by another of the input's columns."""
        from pipeline.report.page import write_report

        return write_report(self._store(), self.name, model, as_path(output), by)

    def status(self) -> Status:
        """The task's documents, its latest nights and its latest runs."""
        return self.warehouse.status(self.name)

    def models(self) -> pl.DataFrame:
        """The task's models and their figures."""
        return self.warehouse.models(self.name)

    def drift(
        self,
        *,
        nights: int = 14,
        accept: Night | None = None,
        dismiss: Night | None = None,
        fail_on_drift: bool = False,
    ) -> Drift:
        """How the nights are shifting. For `accept` and `dismiss`, see `Warehouse.drift`."""
        return self.warehouse.drift(
            self.name, nights=nights, accept=accept, dismiss=dismiss, fail_on_drift=fail_on_drift
        )

    @operation
    def forget(
        self,
        *,
        doc: str | int | Iterable[str | int] | None = None,
        source: PathLike | Iterable[PathLike] | None = None,
        run: int | Iterable[int] | None = None,
        yes: bool | Callable[[Erasure], bool] = False,
    ) -> Erasure:
        """Erase documents everywhere, for good: by id, by file, or by the run that took them in.

        Without `yes` it raises an error that tells what would go. `yes` may also be a function,
        which is shown the plan and decides.
        """
        from pipeline.audit.forgetting import Selection, forget

        selection = Selection(
            list(map(as_id, listed(doc))),
            list(map(as_path, listed(source))),
            list(map(int, listed(run))),
        )
        if selection == Selection():
            raise UsageError(f"Choose with {option('doc')}, {option('source')} or {option('run')}.")
        return forget(self._store(), self.name, selection, confirming(yes))

    def prune(
        self, *, before: datetime | date | str, yes: bool | Callable[[Erasure], bool] = False
    ) -> Erasure:
        """Drop unlabelled texts and unused models from before a date. `yes` is as in `forget`."""
        return self.warehouse.prune(self.name, before=before, yes=yes)


def confirming(yes: bool | Callable[[Erasure], bool]) -> Callable[[Erasure], bool]:
    def confirm(plan: Erasure) -> bool:
        if not yes:
            raise UserError(
                f"Nothing was deleted. This would delete {counted(plan.documents, 'document')}, "
                f"and these rows: {plan.rows}.\nTo go ahead, give {option('yes', True)}."
            )
        return yes(plan) if callable(yes) else True

    return confirm
