"""Hashes that are stored, and so may never change. DuckDB's and polars' own may."""

import hashlib
from pathlib import Path

import polars as pl
import polars_hash


def hash_texts(texts: pl.Series, seed: int = 0) -> pl.Series:
    """The 64-bit XXH3 of each text's UTF-8, or null for a null."""
    hashed = polars_hash.col("text").nchash.xxh3_64(seed=seed)
    return texts.to_frame("text").select(hashed).to_series().alias("")


def hash_objects(objects: pl.Series) -> pl.Series:
    """Of the fields that hold something, in JSON objects without spaces. 0 where no field does.

    A value's type makes no difference, since one new row can change that of a whole column.
    """
    fields = objects.str.strip_prefix("{").str.strip_suffix("}") + ","
    if fields.str.contains(':(?:null|""),|^,').any():
        fields = fields.str.replace_all(r'"(?:\\.|[^"\\])*":(?:null|""),|^,', "")
    untyped = fields.str.replace_many(['"', "\\", " "], [""]).str.replace_all(
        ".0,", ",", literal=True
    )
    return hash_texts(untyped.replace("", None)).fill_null(0)


def file_checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
