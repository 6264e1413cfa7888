"""The tokenizers that give words. Each returns a text's tokens with spaces between them."""

import logging
import re
import threading
from collections.abc import Callable, Iterable
from functools import lru_cache

import polars as pl

from pipeline.extras import import_extra
from pipeline.settings import TextSettings
from pipeline.text.scripts import UNSPACED

Cut = Callable[[str], Iterable[str]]

# An apostrophe inside a word stays there, so that "don't" is one token.
_OWN_TOKEN = rf"[^\w\s']|[{UNSPACED}]| '|' |^'|'$"
# These libraries take quadratic time over an unbroken run, so they get a long text in pieces,
# each of which ends after a space or a punctuation mark if there is one.
_PIECE = re.compile(r".{1,400}(?:\W|$)|.{400}")
_LOADING = threading.Lock()
_OWN = threading.local()


def words(texts: pl.Series, _: TextSettings) -> pl.Series:
    """Split at spaces. Punctuation, and each character of an unspaced script, stands alone."""
    return texts.str.replace_all(_OWN_TOKEN, " $0 ")


def rjieba(texts: pl.Series, settings: TextSettings) -> pl.Series:
    with _LOADING:
        cut = _rjieba(tuple(settings.user_dictionary))
    return _each(texts, cut)


def jieba(texts: pl.Series, settings: TextSettings) -> pl.Series:
    with _LOADING:
        cut = _jieba(tuple(settings.user_dictionary))
    return _each(texts, cut)


def nltk(texts: pl.Series, _: TextSettings) -> pl.Series:
    from nltk.tokenize import word_tokenize

    # Without its sentence splitter, which needs a download, nltk leaves inner full stops attached.
    spaced = texts.str.replace_all(r"(\w{2})\. ", "$1 . ")
    return _each(spaced, lambda text: word_tokenize(text, preserve_line=True))


def korean(texts: pl.Series, _: TextSettings) -> pl.Series:
    """Word by word, so that a word is analysed only once. That is several times as fast, and 97% of
    the morphemes are those that MeCab finds in whole sentences.
    """
    return _by_word(texts, _morphemes)


def stem(lines: pl.Series) -> pl.Series:
    from nltk.stem import SnowballStemmer

    return _by_word(lines, SnowballStemmer("english").stem)


def _by_word(texts: pl.Series, change: Callable[[str], str]) -> pl.Series:
    """Change each distinct word once."""
    words = texts.str.split(" ")
    distinct = words.explode().drop_nulls().unique()
    changed = _each(distinct, lambda word: (change(word),))
    return words.list.eval(pl.element().replace_strict(distinct, changed)).list.join(" ")


def _each(texts: pl.Series, cut: Cut) -> pl.Series:
    def line(text: str) -> str:
        if len(text) <= 400:
            return " ".join(cut(text))
        return " ".join(" ".join(cut(piece)) for piece in _PIECE.findall(text))

    return pl.Series(list(map(line, texts.to_list())), dtype=pl.String)


@lru_cache(maxsize=300_000)
def _morphemes(word: str) -> str:
    if not hasattr(_OWN, "tagger"):  # A tagger holds its last result, so threads cannot share one.
        _OWN.tagger = import_extra("mecab_ko", "korean").Tagger("-Owakati")
    return str(_OWN.tagger.parse(word)).rstrip()


@lru_cache(maxsize=4)
def _rjieba(user_words: tuple[str, ...]) -> Cut:
    import rjieba

    segmenter = rjieba.Jieba()
    for word in user_words:
        segmenter.add_word(word, None, None)
    cut: Cut = segmenter.cut
    return cut


@lru_cache(maxsize=4)
def _jieba(user_words: tuple[str, ...]) -> Cut:
    from tempfile import TemporaryDirectory

    import jieba

    jieba.setLogLevel(logging.WARNING)
    segmenter = jieba.Tokenizer()
    # Its cache would go in the shared temporary folder, where a second user cannot replace it.
    with TemporaryDirectory() as segmenter.tmp_dir:
        segmenter.initialize()
    for word in user_words:
        segmenter.add_word(word)
    cut: Cut = segmenter.cut
    return cut
