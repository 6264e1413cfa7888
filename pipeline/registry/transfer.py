"""Moves a model out of a warehouse, or into one."""

from dataclasses import dataclass
from pathlib import Path

from pipeline.labels.present_names import restate_own
from pipeline.load.expectation import remembered_columns
from pipeline.registry.archive import Archive, read_archive, write_archive
from pipeline.registry.promotion import try_promotion
from pipeline.registry.stored import present_packed, record_evaluations, save_model
from pipeline.summary import Summary
from pipeline.tasks import chosen_model, label_separator, production_model, task_names
from warehouse.database import Database
from warehouse.errors import UserError
from warehouse.hashing import file_checksum
from warehouse.reading import published
from warehouse.statements import statement
from warehouse.store import Store


@dataclass(frozen=True)
class Moved(Summary):
    task: str
    model_id: int
    file: str
    checksum: str
    in_production: bool


def export_model(store: Store, task: str, model_id: int | None, path: Path) -> Moved:
    with published(store) as database:
        model_id = chosen_model(database, task, model_id)
        archive = _archive_of(database, task, model_id)
        in_production = model_id == production_model(database, task)
    write_archive(archive, path)
    return Moved(task, model_id, str(path), archive.packed.checksum, in_production)


def stored_archive(store: Store, task: str, model_id: int | None) -> Archive:
    with published(store) as database:
        return _archive_of(database, task, chosen_model(database, task, model_id))


def _archive_of(database: Database, task: str, model_id: int) -> Archive:
    remembered = remembered_columns(database, task)
    columns = remembered.get("score") or remembered.get("load")
    return Archive(present_packed(database, model_id), columns.text if columns else [])


def import_model(store: Store, task: str, path: Path) -> Moved:
    """It goes into production only if the task has no model there yet."""
    packed = read_archive(path).packed
    model = packed.unpack(str(path))
    with store.run("import", task, create=True) as run:
        run.inputs[str(path.resolve())] = file_checksum(path)
        is_known = task in task_names(run.store)
        if is_known and label_separator(run.store, task) != model.card.label_separator:
            raise UserError(
                f"{path} and the task {task} differ in whether, or how, a text has several "
                "labels.\nImport it into a new task."
            )
        model_id = save_model(run, task, packed)
        labelled = run.store.frame(statement("training/labelled_documents"), task=task)
        test = labelled.filter(split="test")
        answers = model.answer_all(test["text"]).with_columns(test["doc_key"])
        record_evaluations(run, model_id, model, answers, "test")
        restate_own(run, task)
        if first := production_model(run.store, task) is None:
            try_promotion(run, task, model_id)
        run.counts["models"] = 1
    return Moved(task, model_id, str(path), packed.checksum, first)
