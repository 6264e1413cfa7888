"""Texts' vectors, worked out once however many folds, trials and trainings need them."""

from collections.abc import Callable, Hashable

import numpy as np
import polars as pl

from pipeline.features.bag import Floats
from pipeline.features.encoders.encoder import Encoder


class Vectors:
    def __init__(self) -> None:
        self._encoders: dict[Hashable, Encoder] = {}
        # By the encoder's checksum, and then by the text.
        self._known: dict[str, dict[str, Floats]] = {}

    def add(self, stored: pl.DataFrame) -> None:
        """From rows of text, encoder and vector."""
        for (checksum,), rows in stored.group_by("encoder"):
            vectors = rows["vector"].explode().to_numpy().reshape(len(rows), -1)
            self._known.setdefault(checksum, {}).update(zip(rows["text"], vectors, strict=True))

    def of(self, documents: pl.DataFrame, checksum: str) -> pl.DataFrame:
        """doc_key and vector, for those of some documents whose text that encoder has read."""
        known = self._known.get(checksum, {})
        read = documents.filter(
            pl.Series([text in known for text in documents["text"]], dtype=pl.Boolean)
        )
        vectors = pl.Series("vector", np.array([known[text] for text in read["text"]]))
        return read.select("doc_key", vectors)

    def encoder(self, key: Hashable, make: Callable[[], Encoder]) -> Encoder:
        """An attached one, made only once."""
        if key not in self._encoders:
            self._encoders[key] = make()
        self.attach(self._encoders[key])
        return self._encoders[key]

    def attach(self, encoder: Encoder) -> None:
        """It then takes its vectors from here, and leaves new ones here."""
        encoder.memory = self._known.setdefault(encoder.checksum, {})

    def detach(self) -> None:
        """From now on the encoders work as they do in scoring."""
        for encoder in self._encoders.values():
            encoder.memory = None
