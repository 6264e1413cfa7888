"""A model as one ZIP file of data: its card, its vocabulary and its weights."""

import io
import json
import zipfile
import zlib
from pathlib import Path
from typing import NamedTuple

import polars as pl

from pipeline.models.packing import Packed
from pipeline.output import whole_file
from warehouse.errors import UserError
from warehouse.wording import command

FORMAT = 2
_MAX_BYTES = 8 * 1024**3
_WEIGHTS = "weights/"
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    KeyError,
    TypeError,
    ValueError,
    pl.exceptions.PolarsError,
)


class Archive(NamedTuple):
    packed: Packed
    # The columns that its task took the text from, for `predict` to look for.
    text_columns: list[str]


def write_archive(archive: Archive, path: Path) -> None:
    packed = archive.packed
    manifest = {"format": FORMAT, "checksum": packed.checksum, "text_columns": archive.text_columns}
    terms = io.BytesIO()
    packed.terms.write_parquet(terms)
    with (
        whole_file(path) as partial,
        zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as file,
    ):
        file.writestr("manifest.json", json.dumps(manifest))
        file.writestr("card.json", packed.card)
        file.writestr("vocabulary.parquet", terms.getvalue())
        for name, content in packed.files.items():
            file.writestr(_WEIGHTS + name, content)


def read_archive(path: Path) -> Archive:
    if not path.is_file():
        raise UserError(f"There is no file {path}.")
    try:
        with zipfile.ZipFile(path) as file:
            if sum(member.file_size for member in file.infolist()) > _MAX_BYTES:
                raise UserError(f"{path} unpacks to more than 8 GB, which no model does.")
            manifest = json.loads(file.read("manifest.json"))
            if manifest["format"] > FORMAT:
                raise UserError(f"{path} is from a newer labelmill. Upgrade labelmill to use it.")
            names = [name for name in file.namelist() if name.startswith(_WEIGHTS)]
            packed = Packed(
                file.read("card.json").decode(),
                pl.read_parquet(file.read("vocabulary.parquet")),
                {name.removeprefix(_WEIGHTS): file.read(name) for name in names},
            )
            intact = packed.checksum == manifest["checksum"]
    except _DAMAGE:
        intact = False
    if not intact:
        raise UserError(f"{path} is damaged, or is not a file that {command('export')} wrote.")
    return Archive(packed, manifest.get("text_columns", []))
