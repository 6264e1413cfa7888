"""Documents' vectors, worked out once however many folds and trials need them."""

from collections.abc import Callable, Hashable

import numpy as np
import polars as pl

from pipeline.batches import slices
from pipeline.features.bag import Floats
from pipeline.features.encoders.encoder import Encoder
from pipeline.progress import progress

_BATCH_BYTES = 100_000


class Vectors:
    def __init__(self) -> None:
        self._encoders: dict[Hashable, Encoder] = {}
        # doc_key and vector, under each encoder's checksum.
        self.known: dict[str, pl.DataFrame] = {}

    def encoder(self, key: Hashable, make: Callable[[], Encoder]) -> Encoder:
        if key not in self._encoders:
            self._encoders[key] = make()
        return self._encoders[key]

    def of(self, documents: pl.DataFrame, encoder: Encoder) -> Floats:
        """For at least one document, given by doc_key and text."""
        keys, known = documents.select("doc_key"), self.known.get(encoder.checksum)
        parts, missing = [], documents
        if known is not None:
            parts, missing = [known], documents.join(known, on="doc_key", how="anti")
        with progress("Encoding", len(missing)) as advance:
            for part in slices(missing["text"].str.len_bytes(), _BATCH_BYTES):
                vectors = pl.Series("vector", encoder.encode(missing["text"][part]))
                parts.append(missing[part].select("doc_key", vectors))
                advance(len(vectors))
        known = self.known[encoder.checksum] = pl.concat(parts)
        return np.asarray(
            keys.join(known, on="doc_key", maintain_order="left")["vector"].to_numpy()
        )
