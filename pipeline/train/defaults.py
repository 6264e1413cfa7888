"""The one rule by which settings that nobody chose follow from the training texts."""

from typing import NamedTuple

import msgspec

from pipeline.models.kinds import kind_named
from pipeline.settings import Settings
from pipeline.text.scripts import Script

_SMALL_CORPUS = 2000
_LONG_TEXT_BYTES = 500
_MOST_TERMS, _MOST_WEIGHTS = 500_000, 50_000_000


class Shape(NamedTuple):
    script: Script
    rows: int
    classes: int
    text_bytes: int
    # How many of the rows are fit to measure by.
    measuring: int
    unlabelled: int


def fill_in(settings: Settings, shape: Shape) -> Settings:
    tokenizer = settings.tokenizer
    if tokenizer == "auto":
        needs_words = shape.script == "alphabetic" or settings.stem or settings.subwords
        tokenizer = "words" if needs_words else "characters"
    by_character = tokenizer == "characters"
    long = shape.text_bytes > _LONG_TEXT_BYTES * shape.rows
    # A long text holds most common characters whatever it is about, so few of its terms count.
    sifted = long and by_character
    chosen = {
        "ngrams": 3 if by_character and shape.script != "han" else 2,
        "shortest_ngram": 2 if sifted and settings.ngrams != 1 else 1,
        "subwords": 5 if tokenizer in {"words", "nltk"} and not long else 0,
        "min_documents": 2 if shape.unlabelled >= _SMALL_CORPUS else None,
        "max_terms": most_terms(1 if kind_named(settings.model).thins_weights else shape.classes),
        "select_terms": max(10_000, 5 * shape.rows) if sifted else 0,
        # Counting each term takes a slower query, and gains something only where repeats are many.
        "weighting": "sublinear" if long else "damped",
        "folds": 5 if shape.measuring < _SMALL_CORPUS and can_afford_folds(settings) else None,
    }
    left_open = {key: value for key, value in chosen.items() if getattr(settings, key) is None}
    return msgspec.structs.replace(settings, tokenizer=tokenizer, **left_open)


def most_terms(weights_a_term: int) -> int:
    return min(_MOST_TERMS, _MOST_WEIGHTS // weights_a_term)


def can_afford_folds(settings: Settings) -> bool:
    return settings.refit and not kind_named(settings.model).is_slow_to_fit
