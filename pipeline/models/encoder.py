"""A pretrained sentence encoder in ONNX form."""

import hashlib
import json
from functools import lru_cache
from itertools import groupby
from pathlib import Path

import numpy as np
import polars as pl

from pipeline.batches import in_parallel
from pipeline.extras import import_extra
from pipeline.features.bag import Floats
from pipeline.models.kind import Files
from pipeline.text.scripts import main_script
from warehouse.errors import UserError

FILES = {"encoder.onnx": ("onnx/model.onnx", "model.onnx"), "tokenizer.json": ("tokenizer.json",)}
_MAX_TOKENS = 128
_ROWS = 32


class Encoder:
    def __init__(self, files: Files) -> None:
        runtime, tokenizers = (
            import_extra(name, "encoder") for name in ("onnxruntime", "tokenizers")
        )
        self.files = {name: files[name] for name in FILES}
        runtime.disable_telemetry_events()
        options = runtime.SessionOptions()
        options.intra_op_num_threads = 1  # Batches run side by side instead.
        self._session = runtime.InferenceSession(
            files["encoder.onnx"], options, ["CPUExecutionProvider"]
        )
        tokenizer = tokenizers.Tokenizer.from_str(files["tokenizer.json"].decode())
        tokenizer.padding, tokenizer.truncation = None, tokenizers.Truncation(_MAX_TOKENS)
        self._tokenizer = tokenizer.compile()
        model = json.loads(files["tokenizer.json"])["model"]
        self._unknown = (
            model["vocab"].get(model["unk_token"])
            if model.get("unk_token")
            else model.get("unk_id")
        )
        self._learnt: dict[str, Floats] = {}

    @property
    def checksum(self) -> str:
        return hashlib.sha256(b"".join(self.files.values())).hexdigest()

    def encode(self, texts: pl.Series) -> Floats:
        """Unit vectors. Only texts of equal length share a pass, so that none is padded."""
        ids = self._ids(texts)
        order = sorted(range(len(ids)), key=lambda row: len(ids[row]))
        groups = [list(rows) for _, rows in groupby(order, key=lambda row: len(ids[row]))]
        passes = [
            rows[start : start + _ROWS] for rows in groups for start in range(0, len(rows), _ROWS)
        ]
        vectors = np.concatenate(
            list(in_parallel(lambda rows: self._run([ids[r] for r in rows]), passes))
        )
        return np.asarray(vectors[np.argsort(order)], np.float32)

    def encode_for_training(self, texts: pl.Series) -> Floats:
        """Each fold and the final fit need the same vectors, which are the slow part."""
        if fresh := [
            text for text in texts.unique(maintain_order=True) if text not in self._learnt
        ]:
            self._learnt.update(zip(fresh, self.encode(pl.Series(fresh)), strict=True))
        return np.stack([self._learnt[text] for text in texts])

    def can_read(self, texts: pl.Series) -> bool:
        """An encoder that lacks a script takes its texts as unknown, or letter by letter."""
        sample = texts.gather_every(max(len(texts) // 500, 1)).str.head(60)
        pieces = [piece for ids in self._ids(sample) for piece in ids[1:-1]]
        most = 0.7 if main_script(sample) == "alphabetic" else 1.3
        characters = int(sample.str.count_matches(r"\S").sum())
        return pieces.count(self._unknown) <= 0.1 * len(pieces) and len(pieces) <= most * characters

    def _ids(self, texts: pl.Series) -> list[list[int]]:
        beginnings = texts.str.head(16 * _MAX_TOKENS).str.normalize("NFKC").to_list()
        return [list(encoding.ids) for encoding in self._tokenizer.encode_batch(beginnings)]

    def _run(self, rows: list[list[int]]) -> Floats:
        ids = np.array(rows, np.int64)
        given = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        states = self._session.run(
            None, {i.name: given[i.name] for i in self._session.get_inputs()}
        )[0]
        vectors = states.mean(axis=1) if states.ndim == 3 else states
        return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))


@lru_cache(maxsize=1)
def fetch_encoder(name: str) -> Encoder:
    """From a local folder, or else from the Hugging Face hub."""
    return Encoder({stored: _find(name, places).read_bytes() for stored, places in FILES.items()})


def _find(name: str, places: tuple[str, ...]) -> Path:
    folder, cause = Path(name).expanduser(), "it is not in that folder"
    for place in places:
        if not folder.is_dir():
            hub = import_extra("huggingface_hub", "encoder")
            try:
                return Path(hub.hf_hub_download(name, place))
            except (OSError, ValueError, hub.errors.EntryNotFoundError) as error:
                cause = str(error).strip().splitlines()[0]
        elif (folder / place).is_file():
            return folder / place
    raise UserError(
        f'The encoder "{name}" has no {places[0]} that could be read: {cause}\n'
        "The setting encoder takes a hub name or a folder, with tokenizer.json and model.onnx."
    )
