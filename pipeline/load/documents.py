"""Turns a batch of a file's rows into documents."""

import hashlib
from dataclasses import dataclass, replace

import polars as pl

from pipeline.load.options import LoadOptions
from pipeline.load.rejects import with_ids
from pipeline.read.columns import Columns
from pipeline.read.decoding import MARK_ERRORS, NOT_DECODED, UNDECODED
from pipeline.read.fields import as_text, values_of
from pipeline.read.label_cells import LabelReader, trimmed
from pipeline.read.table import MAX_TEXT_BYTES, Batch, Table
from pipeline.read.times import parse_times
from warehouse.hashing import hash_objects, hash_texts


@dataclass(frozen=True)
class DocumentMaker:
    table: Table
    columns: Columns
    labels: LabelReader
    options: LoadOptions
    # Stands for the file's content and sheet in the ids of rows that have none of their own.
    id_prefix: str

    def make(self, batch: Batch) -> tuple[Batch, pl.DataFrame]:
        """The batch, less the rows that cannot be documents, and a document for each row left."""
        used = [*self.columns.text, *self.columns.label_columns, self.columns.id]
        text = text_of(batch.rows, self.columns.text)
        batch = replace(
            batch,
            places=batch.places.with_columns(doc_id=self._doc_id(batch, text), text=text),
            rejects=with_ids(batch, self.columns, self.table.reading, self.id_prefix),
        )
        faults = {
            NOT_DECODED: pl.col("text").str.contains(UNDECODED, literal=True),
            "has a text of more than 10 MB": pl.col("text").str.len_bytes() > MAX_TEXT_BYTES,
        }
        for reason, fault in faults.items():
            batch = batch.reject(
                batch.places.select(fault).to_series(), reason, batch.places["text"]
            )
        batch = self.table.without_broken_cells(batch, used)
        batch = batch.reject(batch.places["doc_id"].is_null(), f'has no id in "{self.columns.id}"')
        documents = batch.places.with_columns(
            label=self.labels.read(batch.rows, self.columns.label_columns),
            extra=_as_json(batch, self.extra_columns(batch)),
        )
        split, labelled = self.options.split, pl.lit(self.options.labelled_split.value)
        by_label = pl.when(pl.col("label").is_null()).then(pl.lit("new")).otherwise(labelled)
        documents = documents.with_columns(
            split=pl.lit(split.value) if split else by_label,
            id_hash=hash_texts(documents["doc_id"]),
            text_hash=hash_texts(documents["text"]),
            text_bytes=pl.col("text").str.len_bytes(),
            extra_hash=self._extra_hash(batch, documents["extra"]),
        )
        if self.columns.time:
            times = parse_times(values_of(batch.rows, self.columns.time), self.columns.day_first)
            documents = documents.with_columns(created_at=times)
        return batch, documents

    def extra_columns(self, batch: Batch) -> list[str]:
        """Joined text columns are also kept apart, since the joining cannot be undone."""
        whole = self.columns.text if len(self.columns.text) == 1 else []
        used = {*self.columns.label_columns, self.columns.id, *whole}
        return [name for name in batch.rows.columns if name not in used]

    def other_columns(self, batch: Batch) -> list[str]:
        """Those that might tell two rows with the same text apart."""
        return [name for name in self.extra_columns(batch) if name not in self.columns.text]

    def _doc_id(self, batch: Batch, text: pl.Series) -> pl.Series:
        if self.columns.id:
            own = values_of(batch.rows, self.columns.id)
            return as_text(own) if own.dtype.is_integer() else trimmed(as_text(own))
        if "member" in batch.places:  # So a file keeps its id when others join its folder.
            contents = (batch.rows["file"] + "\0" + text).cast(pl.Binary)
            ids = [f"{short_checksum(content)}-1" for content in contents]
            return pl.Series(ids, dtype=pl.String)
        return f"{self.id_prefix}-" + batch.places["line"].cast(pl.String)

    def _extra_hash(self, batch: Batch, extra: pl.Series) -> pl.Series | pl.Expr:
        if self.columns.id:
            return pl.lit(None, pl.UInt64)
        names = self.other_columns(batch)
        if not names:
            return pl.lit(0, pl.UInt64)
        others = extra if names == self.extra_columns(batch) else _as_json(batch, names)
        return hash_objects(others)


def text_of(rows: pl.DataFrame, names: list[str]) -> pl.Series:
    """Several columns are joined by line breaks."""
    parts = [as_text(_decoded(values_of(rows, name))) for name in names]
    if len(parts) == 1:
        return parts[0].fill_null("")
    filled = [pl.when(part.str.contains(r"\S")).then(part) for part in parts]
    return pl.select(pl.concat_str(filled, separator="\n", ignore_nulls=True)).to_series()


def short_checksum(content: bytes) -> str:
    """It opens with a letter so that no spreadsheet takes it for a number or a date."""
    return "d" + hashlib.sha256(content).hexdigest()[:15]


def _as_json(batch: Batch, names: list[str]) -> pl.Series:
    if not names:
        return values_of(batch.places, None)
    columns = [batch.rows[name] for name in names]
    columns = [as_text(column) if column.dtype == pl.Binary else column for column in columns]
    return pl.DataFrame(columns).to_struct().struct.json_encode()


def _decoded(values: pl.Series) -> pl.Series:
    if values.dtype != pl.Binary:
        return values
    texts = [None if value is None else value.decode("utf-8", MARK_ERRORS) for value in values]
    return pl.Series(texts, dtype=pl.String)
