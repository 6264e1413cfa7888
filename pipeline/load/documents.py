"""Turns a batch of a file's rows into documents."""

import hashlib
from dataclasses import dataclass, replace

import polars as pl

from pipeline.load.options import Split
from pipeline.load.rejects import with_ids
from pipeline.read.columns import Columns, as_text
from pipeline.read.decoding import MARK_ERRORS, NOT_DECODED, UNDECODED
from pipeline.read.table import MAX_TEXT_BYTES, Batch, Reading
from pipeline.read.times import parse_times
from warehouse.errors import UserError
from warehouse.hashing import hash_objects, hash_texts
from warehouse.wording import option

_INVISIBLE = " \t\r\n\u00a0\u3000\u200b\ufeff"


@dataclass(frozen=True)
class DocumentMaker:
    name: str
    reading: Reading
    columns: Columns
    split: Split | None
    label_separator: str | None
    # Stands for the file's content and sheet in the ids of rows that have none of their own.
    id_prefix: str

    def make(self, batch: Batch) -> tuple[Batch, pl.DataFrame]:
        """The batch, less the rows that cannot be documents, and a document for each row left."""
        text = text_of(batch.rows, self.columns.text)
        batch = replace(
            batch,
            places=batch.places.with_columns(doc_id=self._doc_id(batch, text), text=text),
            rejects=with_ids(batch, self.columns, self.reading, self.id_prefix),
        )
        faults = {
            NOT_DECODED: pl.col("text").str.contains(UNDECODED, literal=True),
            "has a text of more than 10 MB": pl.col("text").str.len_bytes() > MAX_TEXT_BYTES,
        }
        for reason, fault in faults.items():
            batch = batch.reject(
                batch.places.select(fault).to_series(), reason, batch.places["text"]
            )
        batch = batch.reject(batch.places["doc_id"].is_null(), f'has no id in "{self.columns.id}"')
        documents = batch.places.with_columns(
            label=clean_labels(
                _column(batch.rows, self.columns.label), self.label_separator, self.name
            ),
            extra=_as_json(batch, self.extra_columns(batch)),
        )
        by_label = pl.when(pl.col("label").is_null()).then(pl.lit("new")).otherwise(pl.lit("train"))
        documents = documents.with_columns(
            split=pl.lit(self.split.value) if self.split else by_label,
            id_hash=hash_texts(documents["doc_id"]),
            text_hash=hash_texts(documents["text"]),
            text_bytes=pl.col("text").str.len_bytes(),
            extra_hash=self._extra_hash(batch, documents["extra"]),
        )
        if self.columns.time:
            times = parse_times(_column(batch.rows, self.columns.time), self.columns.day_first)
            documents = documents.with_columns(created_at=times)
        return batch, documents

    def extra_columns(self, batch: Batch) -> list[str]:
        """Joined text columns are also kept apart, since the joining cannot be undone."""
        whole = self.columns.text if len(self.columns.text) == 1 else []
        used = {self.columns.label, self.columns.id, *whole}
        return [name for name in batch.rows.columns if name not in used]

    def other_columns(self, batch: Batch) -> list[str]:
        """Those that might tell two rows with the same text apart."""
        return [name for name in self.extra_columns(batch) if name not in self.columns.text]

    def _doc_id(self, batch: Batch, text: pl.Series) -> pl.Series:
        if self.columns.id:
            return trimmed(as_text(_column(batch.rows, self.columns.id)))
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
    parts = [as_text(_decoded(_column(rows, name))) for name in names]
    if len(parts) == 1:
        return parts[0].fill_null("")
    filled = [pl.when(part.str.contains(r"\S")).then(part) for part in parts]
    return pl.select(pl.concat_str(filled, separator="\n", ignore_nulls=True)).to_series()


def short_checksum(content: bytes) -> str:
    """It opens with a letter so that no spreadsheet takes it for a number or a date."""
    return "d" + hashlib.sha256(content).hexdigest()[:15]


def trimmed(values: pl.Series) -> pl.Series:
    return values.str.strip_chars(_INVISIBLE).replace("", None)


def clean_labels(values: pl.Series, separator: str | None, name: str) -> pl.Series:
    """Labels as they are stored: text, trimmed, and in a multi-label task sorted and joined."""
    if isinstance(values.dtype, pl.List | pl.Array):
        lists = values.cast(pl.List(pl.String))
        if not separator and (lists.list.len() > 1).any():
            raise UserError(
                f"{name} gives some texts several labels.\n"
                f"Load it as a multi-label task, with {option('multi_label', ',')}"
            )
        values = lists.list.join(separator or "")
    labels = as_text(values)
    if separator:
        part = pl.element().str.strip_chars(_INVISIBLE)
        parts = labels.str.split(separator).list.eval(part.filter(part != ""))
        labels = parts.list.unique().list.sort().list.join(separator)
    return trimmed(labels)


def _as_json(batch: Batch, names: list[str]) -> pl.Series:
    if not names:
        return pl.repeat("{}", len(batch.places), eager=True)
    columns = [batch.rows[name] for name in names]
    columns = [as_text(column) if column.dtype == pl.Binary else column for column in columns]
    return pl.DataFrame(columns).to_struct().struct.json_encode()


def _column(rows: pl.DataFrame, name: str | None) -> pl.Series:
    """In JSON, a whole batch may lack a field that others have."""
    if name is not None and name in rows:
        return rows[name]
    return pl.repeat(None, len(rows), dtype=pl.String, eager=True)


def _decoded(values: pl.Series) -> pl.Series:
    if values.dtype != pl.Binary:
        return values
    texts = [None if value is None else value.decode("utf-8", MARK_ERRORS) for value in values]
    return pl.Series(texts, dtype=pl.String)
