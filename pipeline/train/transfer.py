"""Moves a model as one ZIP file of data: its card, its vocabulary and its weights."""

import io
import json
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from pipeline.hashing import file_checksum
from pipeline.models import storage
from pipeline.output import whole_file
from pipeline.tasks import chosen_model, label_separator, production_model, task_names
from pipeline.train import registry
from pipeline.train.training import evaluate_on_test
from warehouse.errors import UserError
from warehouse.reading import published
from warehouse.store import Warehouse

FORMAT = 1
_MAX_BYTES = 8 * 1024**3
_WEIGHTS = "weights/"


@dataclass(frozen=True)
class Moved:
    task: str
    model_id: int
    file: str
    checksum: str
    in_production: bool


def export_model(warehouse: Warehouse, task: str, model_id: int | None, path: Path) -> Moved:
    with published(warehouse) as database:
        model_id = chosen_model(database, task, model_id)
        packed = storage.read_packed(database, model_id)
        in_production = model_id == production_model(database, task)
    terms = io.BytesIO()
    packed.terms.write_parquet(terms)
    with (
        whole_file(path) as partial,
        zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as file,
    ):
        file.writestr("manifest.json", json.dumps({"format": FORMAT, "checksum": packed.checksum}))
        file.writestr("card.json", packed.card)
        file.writestr("vocabulary.parquet", terms.getvalue())
        for name, content in packed.files.items():
            file.writestr(_WEIGHTS + name, content)
    return Moved(task, model_id, str(path), packed.checksum, in_production)


def import_model(warehouse: Warehouse, task: str, path: Path) -> Moved:
    """It goes into production only if the task has no model there yet."""
    packed = _read(path)
    model = packed.unpack(str(path))
    with warehouse.run("import", task, create=True) as run:
        run.inputs[str(path.resolve())] = file_checksum(path)
        if (
            task in task_names(run.store)
            and label_separator(run.store, task) != model.card.label_separator
        ):
            raise UserError(
                f"{path} and the task {task} differ in whether, or how, "
                "a text has several labels.\n"
                "Import it into a new task."
            )
        model_id = storage.save(run, packed)
        labelled = run.store.frame("training/labelled_documents.sql", task=task)
        evaluate_on_test(run, model_id, model, labelled.filter(split="test"))
        if first := production_model(run.store, task) is None:
            registry.try_promotion(run, model_id)
        run.count({"models": 1})
    return Moved(task, model_id, str(path), packed.checksum, first)


def _read(path: Path) -> storage.Packed:
    if not path.is_file():
        raise UserError(f"There is no file {path}.")
    try:
        with zipfile.ZipFile(path) as file:
            if sum(member.file_size for member in file.infolist()) > _MAX_BYTES:
                raise UserError(f"{path} unpacks to more than 8 GB, which no model does.")
            manifest = json.loads(file.read("manifest.json"))
            if manifest["format"] > FORMAT:
                raise UserError(
                    f"{path} is from a newer labelmill. Upgrade labelmill to import it."
                )
            names = [name for name in file.namelist() if name.startswith(_WEIGHTS)]
            packed = storage.Packed(
                file.read("card.json").decode(),
                pl.read_parquet(file.read("vocabulary.parquet")),
                {name.removeprefix(_WEIGHTS): file.read(name) for name in names},
            )
            intact = packed.checksum == manifest["checksum"]
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, pl.exceptions.PolarsError):
        intact = False
    if not intact:
        raise UserError(f"{path} is damaged, or is not a file that `labelmill export` wrote.")
    return packed
