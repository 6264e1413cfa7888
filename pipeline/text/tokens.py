"""Texts to tokens: the one way, for training and scoring alike."""

import hashlib
from collections.abc import Callable
from typing import NamedTuple

import msgspec
import polars as pl

from pipeline.settings import TextSettings
from pipeline.text import segmenters
from pipeline.text.cleaning import clean, squeeze_spaces
from pipeline.text.scripts import UNSPACED
from pipeline.versions import library_version


class Tokenizer(NamedTuple):
    # None where every character is a token.
    split: Callable[[pl.Series, TextSettings], pl.Series] | None
    library: str = "polars"


TOKENIZERS = {
    "characters": Tokenizer(None),
    "words": Tokenizer(segmenters.words),
    "rjieba": Tokenizer(segmenters.rjieba, "rjieba"),
    "jieba": Tokenizer(segmenters.jieba, "jieba"),
    "nltk": Tokenizer(segmenters.nltk, "nltk"),
    "korean": Tokenizer(segmenters.korean, "mecab_ko"),
}
# Raise this with any change here or in cleaning that gives other tokens, so that none are reused.
_RULES_VERSION = 1


def tokenize(texts: pl.Series, settings: TextSettings) -> pl.DataFrame:
    """A row for each text, with one or both of two columns.

    In `characters` every character is a token. In `words`, spaces stand between tokens.
    """
    cleaned = clean(texts, settings)
    split = TOKENIZERS[settings.tokenizer].split
    lines = {}
    if split:
        words = _without_stop_words(split(cleaned, settings), settings)
        lines["words"] = segmenters.stem(words) if settings.stem else words
    if not split or settings.character_ngrams:
        lines["characters"] = _without_stop_strings(cleaned, settings)
    return pl.DataFrame(lines)


def tokenizing_key(settings: TextSettings) -> str:
    """Equal keys mean equal tokens for equal texts."""
    values = [getattr(settings, name) for name in TextSettings.__struct_fields__]
    libraries = {"polars", TOKENIZERS[settings.tokenizer].library}
    if settings.stem:
        libraries.add("nltk")
    versions = [library_version(name) for name in sorted(libraries)]
    return hashlib.sha256(msgspec.json.encode([_RULES_VERSION, values, versions])).hexdigest()[:16]


def _stop_words(settings: TextSettings) -> pl.Series:
    """Cleaned as the texts are, so that "The" in the list still matches."""
    listed = clean(pl.Series(settings.stop_words, dtype=pl.String), settings)
    return listed.filter(listed != "").unique().sort()


def _without_stop_words(lines: pl.Series, settings: TextSettings) -> pl.Series:
    if not settings.stop_words:
        return lines
    word = pl.element()
    kept = word.filter(~word.is_in(_stop_words(settings).to_list()))
    return lines.str.split(" ").list.eval(kept).list.join(" ")


def _without_stop_strings(texts: pl.Series, settings: TextSettings) -> pl.Series:
    """With no words to go by, a stop word goes wherever it is not part of a longer spaced word."""
    listed = _stop_words(settings) if settings.stop_words else pl.Series(dtype=pl.String)
    if listed.is_empty():
        return texts
    anywhere = listed.str.contains(rf"[{UNSPACED}\W]$")
    patterns = [
        (len(word), pl.escape_regex(word) if free else rf"\b{pl.escape_regex(word)}\b")
        for word, free in zip(listed, anywhere, strict=True)
    ]
    longest_first = "|".join(pattern for _, pattern in sorted(patterns, reverse=True))
    return squeeze_spaces(texts.str.replace_all(longest_first, ""))
