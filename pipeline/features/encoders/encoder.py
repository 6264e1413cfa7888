"""Runs an encoder in ONNX form."""

import hashlib
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import groupby
from typing import Self

import msgspec
import numpy as np
import polars as pl

from pipeline.batches import in_parallel, slices
from pipeline.extras import import_extra
from pipeline.features.bag import Floats
from pipeline.features.encoders.pieces import Pieces
from pipeline.features.encoders.usage import Usage
from pipeline.progress import progress

GRAPH, TOKENIZER, USAGE = "encoder.onnx", "tokenizer.json", "usage.json"
# Fine-tuning leaves the table of word vectors as it is, so models share that file.
WORDS, LAYERS = "encoder.words", "encoder.layers"
_TOKENS_A_PASS = 512
_BYTES_A_STEP = 200_000


class Encoder:
    def __init__(self, files: Mapping[str, bytes]) -> None:
        """It takes its own from among a model's files."""
        names = (GRAPH, TOKENIZER, USAGE, WORDS, LAYERS)
        self.files = {name: files[name] for name in names if name in files}
        self.usage = msgspec.json.decode(files.get(USAGE, b"{}"), type=Usage)
        self.pieces = Pieces(files[TOKENIZER], self.usage)
        # Only training and reviewing give it one; see `Vectors`.
        self.memory: dict[str, Floats] | None = None
        runtime = import_extra("onnxruntime", "encoder")
        runtime.disable_telemetry_events()
        options = runtime.SessionOptions()
        options.intra_op_num_threads = 1  # Passes run side by side instead.
        options.log_severity_level = 4  # What goes wrong is raised as well.
        if weights := {name: files[name] for name in (WORDS, LAYERS) if files.get(name)}:
            options.add_external_initializers_from_files_in_memory(
                list(weights), list(weights.values()), list(map(len, weights.values()))
            )
        self._session = runtime.InferenceSession(files[GRAPH], options, ["CPUExecutionProvider"])

    @classmethod
    def of(cls, files: Mapping[str, bytes], usage: Usage) -> Self:
        return cls({**files, USAGE: msgspec.json.encode(usage)})

    @cached_property
    def checksum(self) -> str:
        digest = hashlib.sha256()
        for content in self.files.values():
            digest.update(content)
        return digest.hexdigest()

    @cached_property
    def is_quantized(self) -> bool:
        return b"MatMulInteger" in self.files[GRAPH]

    def encode(self, texts: pl.Series) -> Floats:
        """Unit vectors, for at least one text."""
        if self.memory is None:
            return self._encode(texts)
        fresh = texts.filter([text not in self.memory for text in texts]).unique(
            maintain_order=True
        )
        with progress("Encoding", len(fresh)) as advance:
            for part in slices(fresh.str.len_bytes(), _BYTES_A_STEP):
                self.memory.update(zip(fresh[part], self._encode(fresh[part]), strict=True))
                advance(len(fresh[part]))
        return np.stack([self.memory[text] for text in texts])

    def _encode(self, texts: pl.Series) -> Floats:
        ids = self.pieces.ids(texts)
        passes = list(_passes(ids))
        parts = in_parallel(lambda rows: self._run([ids[row] for row in rows]), passes)
        return np.asarray(np.concatenate(list(parts))[np.argsort(np.concatenate(passes))])

    def _run(self, rows: list[list[int]]) -> Floats:
        ids = np.array(rows)
        given = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
            "position_ids": np.indices(ids.shape)[1],
        }
        inputs = {
            each.name: given[each.name].astype(np.int32 if "32" in each.type else np.int64)
            for each in self._session.get_inputs()
            if each.name in given
        }
        vectors = self._session.run(None, inputs)[0].astype(np.float32, copy=False)
        if vectors.ndim == 3:
            weights = self.usage.token_weights(np.array([ids.shape[1]]))
            vectors = (vectors * weights[..., None]).sum(axis=1)
        return np.asarray(vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-30))


def _passes(ids: list[list[int]]) -> Iterator[list[int]]:
    """Only texts of equal length share a pass, so that none is padded."""
    order = sorted(range(len(ids)), key=lambda row: len(ids[row]))
    for length, group in groupby(order, key=lambda row: len(ids[row])):
        rows, size = list(group), max(_TOKENS_A_PASS // length, 1)
        yield from (rows[start : start + size] for start in range(0, len(rows), size))
