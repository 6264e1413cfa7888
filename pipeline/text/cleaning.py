"""The cleaning steps, in the order that they run."""

import html
import re
from collections.abc import Callable
from functools import cache, partial

import polars as pl

from pipeline.settings import Normalization, TextSettings

# No repeat crosses a "<", and a script's end is optional, so that time stays linear in the text.
_TAG = r"(?is)<(?:script|style)\b.*?(?:</(?:script|style)>|$)|<!--.*?(?:-->|$)|<[a-z/!?][^<>]*>"
_ENTITY = re.compile(r"&(?:#\d{1,7}|#[xX][\da-fA-F]{1,6}|[a-zA-Z][a-zA-Z\d]{1,31});?")
_UNSEEN = {"\u200b": "", "\u2060": "", "\ufeff": "", "\u00ad": "", "\u2019": "'"}

# Characters that folding changes in the same way whatever stands beside them: Latin-1, common
# punctuation, full-width forms, and the Korean consonants that people type alone.
SIMPLE = (
    "".join(
        chr(code)
        for first, last in ((0, 0xFF), (0x2010, 0x2027), (0x3000, 0x3020), (0xFF01, 0xFF5E))
        for code in range(first, last + 1)
    )
    + "ㄱㄴㄷㄹㅁㅂㅅㅇㅈㅊㅋㅌㅍㅎ"
)
# Characters that folding never changes: shapes, kana, Han, Hangul syllables and emoji.
INERT = "\u2500-\u27bf\u3041-\u3096\u30a1-\u30fc\u4e00-\u9fff\uac00-\ud7a3\U0001f300-\U0001faff"


def clean(texts: pl.Series, settings: TextSettings) -> pl.Series:
    """The result has no control characters, and single spaces between words."""
    if settings.html == "remove":
        texts = texts.str.replace_all(_TAG, " ")
        texts = _redo(texts.str.contains("&", literal=True), texts, _unescape, texts)
    folding = _folding(settings.normalize, settings.lowercase)
    texts = _redo(texts.str.contains(folding.untidy), texts, folding.tidy, texts)
    if settings.punctuation == "remove":
        texts = texts.str.replace_all("'", "", literal=True)
        texts = squeeze_spaces(texts.str.replace_all(r"[\p{P}\p{S}]+", " "))
    if settings.digits != "keep":
        stand_in = "0" if settings.digits == "mask" else " "
        texts = squeeze_spaces(texts.str.replace_all(r"\d+", stand_in))
    return texts


def fold(texts: pl.Series, form: Normalization, lowercase: bool) -> pl.Series:
    """Make the spellings of a character alike, and every kind of space a plain one."""
    if form != "none":
        texts = texts.str.normalize(form).str.replace_many(_UNSEEN)
    if lowercase:
        texts = texts.str.to_lowercase()
    return texts.str.replace_all(r"[\s\p{Cc}--[ ]]", " ")


def squeeze_spaces(texts: pl.Series) -> pl.Series:
    return texts.str.replace_all("  +", " ").str.strip_chars(" ")


class _Folding:
    """Folding is slow. Many texts need none, and nearly all the others can have it by table."""

    def __init__(self, form: Normalization, lowercase: bool) -> None:
        self._in_full = partial(fold, form=form, lowercase=lowercase)
        before = pl.Series(list(SIMPLE))
        after = self._in_full(before)
        changes = before != after
        self._table = before.filter(changes).to_list(), after.filter(changes).to_list()
        self._not_simple = _other_than(before)
        self.untidy = _other_than(before.filter(~changes)) + "|  |^ | $"

    def tidy(self, texts: pl.Series) -> pl.Series:
        by_table = texts.str.replace_many(*self._table)
        folded = _redo(texts.str.contains(self._not_simple), texts, self._in_full, by_table)
        return squeeze_spaces(folded)


_folding = cache(_Folding)


def _other_than(characters: pl.Series) -> str:
    return "[^" + "".join(f"\\x{{{ord(each):x}}}" for each in characters) + INERT + "]"


def _redo(
    needed: pl.Series, texts: pl.Series, step: Callable[[pl.Series], pl.Series], rest: pl.Series
) -> pl.Series:
    """Run a slow step on only the texts that need it, and take the others from `rest`."""
    rows = needed.arg_true()
    return rest.clone().scatter(rows, step(texts.gather(rows))) if len(rows) else rest


def _unescape(texts: pl.Series) -> pl.Series:
    plain = [_ENTITY.sub(lambda entity: html.unescape(entity[0]), text) for text in texts]
    return pl.Series(plain, dtype=pl.String)


def templates(texts: pl.Series) -> pl.Series:
    """What copies of one message share, whatever their numbers and links."""
    return clean(texts.str.replace_all(r"https?://\S+|www\.\S+", "0"), TextSettings(digits="mask"))
