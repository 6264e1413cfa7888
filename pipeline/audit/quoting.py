"""Finds the rejects and error messages that hold something of a forgotten document."""

import json
import re

import polars as pl

from pipeline.load.rejects import id_in_json
from warehouse.database import Database
from warehouse.hashing import hash_texts
from warehouse.statements import statement

# Anything shorter may be anyone's.
_DISTINCTIVE_ID, _DISTINCTIVE_TEXT, _DISTINCTIVE_LINE = 5, 10, 20
_ESCAPES = re.compile(r"(?:\\u[\da-fA-F]{4}|\\[nrtbf\\])+")


def quoting_rejects(
    store: Database, task: str, ids: pl.Series, versions: pl.DataFrame, source_ids: list[int]
) -> pl.DataFrame:
    """Those of the forgotten files, those with a forgotten id, and those that quote its text.

    `named_id` is the asked id that a reject has. The hashes are what will keep it out.
    """
    rejects = store.frame(statement("erasing/rejects"), task=task)
    asked = set(ids)
    named = [_named_id(reject, asked) for reject in rejects.iter_rows(named=True)] if asked else []
    rejects = rejects.with_columns(
        named_id=pl.Series(named, dtype=pl.String) if named else pl.lit(None, pl.String)
    )
    chosen = (
        rejects["source_id"].is_in(source_ids)
        | rejects["named_id"].is_not_null()
        | _quotes_any(rejects["raw"], _own_texts(store, task, ids, versions))
    )
    # A growing export brings the same broken line every night.
    lines = rejects["raw"].filter(chosen & (rejects["raw"].str.len_bytes() >= _DISTINCTIVE_LINE))
    rejects = rejects.filter(chosen | rejects["raw"].is_in(lines.implode()))
    return rejects.with_columns(
        id_hash=hash_texts(rejects["named_id"]),
        raw_hash=pl.when(pl.col("raw").is_in(lines.implode())).then(hash_texts(rejects["raw"])),
    )


def quoting_errors(store: Database, ids: pl.Series, versions: pl.DataFrame) -> pl.DataFrame:
    """The rows of `run_ends` whose message quotes a forgotten id or text, without that message."""
    rows = store.frame(
        statement("erasing/quoting_errors"), asked=ids.to_frame(), chosen=versions.select("doc_key")
    )
    return rows.with_columns(error=pl.lit("(forgotten)"))


def _named_id(reject: dict[str, str], ids: set[str]) -> str | None:
    """If a reject's own id is not known, it is sought where ids stand, or as a whole word."""
    if reject["doc_id"] in ids:
        return reject["doc_id"]
    if not reject["id_column"] or reject["doc_id"]:
        return None
    raw = reject["raw"]
    first_field = re.split(r"[\t,;|]", raw, maxsplit=1)[0].strip('" ')
    words = [word for word in re.findall(r'[^\s,;|"]+', raw) if len(word) >= _DISTINCTIVE_ID]
    candidates = (id_in_json(raw, reject["id_column"]), first_field, *words)
    return next((each for each in candidates if each in ids), None)


def _own_texts(store: Database, task: str, ids: pl.Series, versions: pl.DataFrame) -> pl.Series:
    """The texts of the documents that were asked for by id, if nobody else has written them too."""
    named = versions.select("doc_key", "text_hash", named=pl.col("doc_id").is_in(ids.implode()))
    return store.frame(statement("erasing/own_texts"), task=task, chosen=named).to_series()


def _quotes_any(lines: pl.Series, texts: pl.Series) -> pl.Series:
    """Quotes, escapes and spaces make no difference, as each format writes them in its own way."""

    def plain(values: pl.Series) -> pl.Series:
        return values.str.replace_all(r'[\s"\\]', "")

    texts = plain(texts)
    texts = texts.filter(texts.str.len_bytes() >= _DISTINCTIVE_TEXT)
    if texts.is_empty():
        return pl.repeat(False, len(lines), eager=True)
    unescaped = pl.Series([_ESCAPES.sub(_unescape, line) for line in lines], dtype=pl.String)
    return plain(lines).str.contains_any(texts.to_list()) | plain(unescaped).str.contains_any(
        texts.to_list()
    )


def _unescape(escapes: re.Match[str]) -> str:
    return str(json.loads(f'"{escapes[0]}"')).encode(errors="replace").decode()
