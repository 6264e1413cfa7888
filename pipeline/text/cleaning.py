"""The cleaning steps, in the order that they run."""

import html
import re
from collections.abc import Callable

import polars as pl

from pipeline.settings import TextSettings

# No repeat crosses a "<", and a script's end is optional, so that time stays linear in the text.
_TAG = r"(?is)<(?:script|style)\b.*?(?:</(?:script|style)>|$)|<!--.*?(?:-->|$)|<[a-z/!?][^<>]*>"
_ENTITY = re.compile(r"&(?:#\d{1,7}|#[xX][\da-fA-F]{1,6}|[a-zA-Z][a-zA-Z\d]{1,31});?")
_UNSEEN = {"\u200b": "", "\u2060": "", "\ufeff": "", "\u00ad": "", "\u2019": "'"}
# Matches no single plain space, since replacing each of those with itself takes long.
_ODD_SPACE = r"[\s\p{Cc}]{2,}|[\s\p{Cc}--[ ]]"


def clean(texts: pl.Series, settings: TextSettings) -> pl.Series:
    """The result has no control characters, and single spaces between words."""
    if settings.html == "remove":
        texts = texts.str.replace_all(_TAG, " ")
        texts = _where(texts.str.contains("&", literal=True), texts, _unescape)
    if (form := settings.normalize) != "none":
        beyond_ascii = texts.str.len_bytes() != texts.str.len_chars()
        texts = _where(
            beyond_ascii, texts, lambda t: t.str.normalize(form).str.replace_many(_UNSEEN)
        )
    if settings.lowercase:
        texts = texts.str.to_lowercase()
    if settings.punctuation == "remove":
        texts = texts.str.replace_all("'", "", literal=True).str.replace_all(r"[\p{P}\p{S}]+", " ")
    if settings.digits != "keep":
        texts = texts.str.replace_all(r"\d+", "0" if settings.digits == "mask" else " ")
    return squeeze_spaces(texts)


def squeeze_spaces(texts: pl.Series) -> pl.Series:
    return texts.str.replace_all(_ODD_SPACE, " ").str.strip_chars(" ")


def _where(
    needed: pl.Series, texts: pl.Series, step: Callable[[pl.Series], pl.Series]
) -> pl.Series:
    """Run a slow step on only the texts that need it."""
    if needed.all():
        return step(texts)
    rows = needed.arg_true()
    return texts.clone().scatter(rows, step(texts.gather(rows))) if len(rows) else texts


def _unescape(texts: pl.Series) -> pl.Series:
    plain = [_ENTITY.sub(lambda entity: html.unescape(entity[0]), text) for text in texts]
    return pl.Series(plain, dtype=pl.String)
