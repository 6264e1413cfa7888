"""Turns a batch of a file's rows into documents."""

import hashlib
from dataclasses import dataclass

import polars as pl

from pipeline.hashing import hash_texts
from pipeline.load.options import Split
from pipeline.read.columns import Columns, as_text
from pipeline.read.decoding import MARK_ERRORS, NOT_DECODED, UNDECODED
from pipeline.read.table import MAX_TEXT_BYTES, Batch
from warehouse.errors import UserError

_INVISIBLE = " \t\r\n\u00a0\u3000\u200b\ufeff"


@dataclass(frozen=True)
class DocumentMaker:
    name: str
    columns: Columns
    split: Split | None
    label_separator: str | None
    # Stands for the file's content and sheet in the ids of rows that have none of their own.
    id_prefix: str

    def make(self, batch: Batch) -> tuple[Batch, pl.DataFrame]:
        """The batch, less the rows that cannot be documents, and a document for each row left."""
        text = self._text(batch)
        undecoded = text.str.contains(UNDECODED, literal=True)
        batch, text = batch.reject(undecoded, NOT_DECODED, text), text.filter(~undecoded)
        too_long = text.str.len_bytes() > MAX_TEXT_BYTES
        batch, text = (
            batch.reject(too_long, "has a text of more than 10 MB", text),
            text.filter(~too_long),
        )
        doc_id = self._doc_id(batch, text)
        nameless = doc_id.is_null()
        batch = batch.reject(nameless, f'has no id in "{self.columns.id}"')
        documents = batch.places.with_columns(
            doc_id=doc_id.filter(~nameless),
            text=text.filter(~nameless),
            label=clean_labels(_column(batch, self.columns.label), self.label_separator, self.name),
            extra=self._extra(batch),
        )
        by_label = pl.when(pl.col("label").is_null()).then(pl.lit("new")).otherwise(pl.lit("train"))
        return batch, documents.with_columns(
            split=pl.lit(self.split.value) if self.split else by_label,
            id_hash=hash_texts(documents["doc_id"]),
            text_hash=hash_texts(documents["text"]),
            text_bytes=pl.col("text").str.len_bytes(),
        )

    def _text(self, batch: Batch) -> pl.Series:
        parts = [as_text(_decoded(_column(batch, name))) for name in self.columns.text]
        if len(parts) == 1:
            return parts[0].fill_null("")
        filled = [pl.when(part.str.contains(r"\S")).then(part) for part in parts]
        return pl.select(pl.concat_str(filled, separator="\n", ignore_nulls=True)).to_series()

    def _doc_id(self, batch: Batch, text: pl.Series) -> pl.Series:
        if self.columns.id:
            return trimmed(as_text(_column(batch, self.columns.id)))
        if "member" in batch.places:  # So a file keeps its id when others join its folder.
            contents = (batch.rows["file"] + "\0" + text).cast(pl.Binary)
            return pl.Series(
                [f"{short_checksum(content)}-1" for content in contents], dtype=pl.String
            )
        return f"{self.id_prefix}-" + batch.places["line"].cast(pl.String)

    def extra_columns(self, batch: Batch) -> list[str]:
        """Joined text columns are also kept apart, since the joining cannot be undone."""
        whole = self.columns.text if len(self.columns.text) == 1 else []
        used = {self.columns.label, self.columns.id, *whole}
        return [name for name in batch.rows.columns if name not in used]

    def _extra(self, batch: Batch) -> pl.Series | pl.Expr:
        others = [batch.rows[name] for name in self.extra_columns(batch)]
        others = [as_text(column) if column.dtype == pl.Binary else column for column in others]
        return pl.DataFrame(others).to_struct().struct.json_encode() if others else pl.lit("{}")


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
                "Load it as a multi-label task, with --multi-label ,"
            )
        values = lists.list.join(separator or "")
    labels = as_text(values)
    if separator:
        part = pl.element().str.strip_chars(_INVISIBLE)
        parts = labels.str.split(separator).list.eval(part.filter(part != ""))
        labels = parts.list.unique().list.sort().list.join(separator)
    return trimmed(labels)


def _column(batch: Batch, name: str | None) -> pl.Series:
    """In JSON, a whole batch may lack a field that others have."""
    if name is not None and name in batch.rows:
        return batch.rows[name]
    return pl.repeat(None, len(batch.places), dtype=pl.String, eager=True)


def _decoded(values: pl.Series) -> pl.Series:
    if values.dtype != pl.Binary:
        return values
    texts = [None if value is None else value.decode("utf-8", MARK_ERRORS) for value in values]
    return pl.Series(texts, dtype=pl.String)
