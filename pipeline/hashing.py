"""Hashes that are stored, and so may never change. DuckDB's and polars' own may."""

import hashlib
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import xxhash


def hash_texts(texts: pl.Series, seed: int = 0) -> pl.Series:
    """The 64-bit XXH3 of each text's UTF-8."""
    digest = partial(xxhash.xxh3_64_intdigest, seed=seed) if seed else xxhash.xxh3_64_intdigest
    values = texts.cast(pl.Binary).to_list()
    return pl.Series(np.fromiter(map(digest, values), np.uint64, len(values)))


def file_checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
