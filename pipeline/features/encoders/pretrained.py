"""A pretrained encoder in the form that a model stores, from ONNX or from safetensors."""

import glob
import zipfile
from pathlib import Path, PurePosixPath

from pipeline import __version__
from pipeline.extras import import_extra, require
from pipeline.features.encoders.encoder import TOKENIZER
from pipeline.features.encoders.source import SAFETENSORS, Source
from pipeline.output import whole_file

_ONNX = ("onnx/model.onnx", "model.onnx")


def pretrained_files(source: Source, *, quantize: bool) -> dict[str, bytes]:
    """Its own ONNX file is preferred, since that needs no torch."""
    require("onnx", "encoder")
    if graph := source.find(*_ONNX):
        return _from_onnx(source, graph, quantize)
    if not source.find(*SAFETENSORS):
        raise source.lacks("model.onnx and no model.safetensors")
    if not source.repository:
        return _converted(source, quantize)
    hub = import_extra("huggingface_hub", "encoder")
    folder = hub.cached_assets_path("labelmill", source.repository, source.revision)
    kept = Path(folder) / f"{__version__}{'-quantized' if quantize else ''}.zip"
    if not kept.exists():
        files = _converted(source, quantize)
        with whole_file(kept) as partial, zipfile.ZipFile(partial, "w") as archive:
            for name, content in files.items():
                archive.writestr(name, content)
    with zipfile.ZipFile(kept) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def _from_onnx(source: Source, graph: Path, quantize: bool) -> dict[str, bytes]:
    from pipeline.features.encoders.graph import read_graph, stored_form

    def read_beside(name: str) -> bytes:
        place = PurePosixPath(graph.parent.relative_to(source.folder).as_posix(), name)
        is_inside = not place.is_absolute() and ".." not in place.parts
        if not (is_inside and (found := source.find(glob.escape(str(place))))):
            raise source.lacks(f"{name}, where {graph.name} keeps its weights")
        return found.read_bytes()

    if not (tokenizer := source.find(TOKENIZER)):
        raise source.lacks(TOKENIZER)
    with source.blamed():
        files = stored_form(read_graph(graph.read_bytes(), read_beside), quantize=quantize)
    return files | {TOKENIZER: tokenizer.read_bytes()}


def _converted(source: Source, quantize: bool) -> dict[str, bytes]:
    require("transformers", "finetune", f'The encoder "{source.name}" has no ONNX file. Making one')
    from pipeline.features.encoders.network import Network

    return Network(source).stored_form(quantize=quantize)
