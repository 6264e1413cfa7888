"""Cuts texts into an encoder's own tokens."""

import msgspec
import numpy as np
import polars as pl
from numpy.typing import NDArray

from pipeline.batches import slices
from pipeline.extras import import_extra
from pipeline.features.encoders.usage import Usage
from pipeline.text.scripts import DENSE

# No token is worth more than about this many characters, so the rest of a text need not be cut.
_CHARACTERS_A_TOKEN = 16
_JUDGED_CHARACTERS = 60


class Pieces:
    def __init__(self, tokenizer: bytes, usage: Usage) -> None:
        self._tokenizer = import_extra("tokenizers", "encoder").Tokenizer.from_buffer(tokenizer)
        self._tokenizer.no_padding()
        self.usage = usage
        self.cut_at(usage.max_tokens)
        self._unknown = {self._tokenizer.token_to_id(name) for name in ("[UNK]", "<unk>")}

    def cut_at(self, max_tokens: int) -> None:
        self.usage = msgspec.structs.replace(self.usage, max_tokens=max_tokens)
        self._tokenizer.enable_truncation(max_tokens)

    def lengths(self, texts: pl.Series) -> NDArray[np.int64]:
        return np.array(list(map(len, self.ids(texts))))

    def ids(self, texts: pl.Series) -> list[list[int]]:
        """At least one a text."""
        beginnings = texts.str.head(_CHARACTERS_A_TOKEN * self.usage.max_tokens)
        prefixed = self.usage.prefix + beginnings.str.normalize("NFKC")
        return [
            each.ids or [0]
            for part in slices(prefixed.str.len_bytes(), 200_000)
            for each in self._tokenizer.encode_batch_fast(prefixed[part].to_list())
        ]

    def can_read(self, texts: pl.Series) -> NDArray[np.bool_]:
        """An encoder that lacks a text's script takes it as unknown, or letter by letter."""
        sample = texts.str.strip_chars().str.head(_JUDGED_CHARACTERS).str.normalize("NFKC")
        encoded = self._tokenizer.encode_batch_fast(sample.to_list(), add_special_tokens=False)
        pieces = np.array([len(each.ids) for each in encoded])
        unknown = np.array([sum(id_ in self._unknown for id_ in each.ids) for each in encoded])
        letters, dense, others = (
            sample.str.count_matches(pattern).to_numpy()
            for pattern in (r"\p{L}", f"[{DENSE}]", r"[^\p{L}\s]")
        )
        usual_most = 0.7 * letters + 0.6 * dense + others + 1
        return np.asarray((pieces > 0) & (unknown <= 0.15 * pieces) & (pieces <= usual_most))
