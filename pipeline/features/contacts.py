"""Keeps one person's e-mail address or long number out of a vocabulary."""

import polars as pl

from pipeline.features.holding import holders
from pipeline.settings import Settings

_LETTER = r"\p{Latin}\p{Cyrillic}\p{Greek}\d"
_ADDRESS = rf"[{_LETTER}._%+'-]+@[{_LETTER}-]+(?:\.[{_LETTER}-]+)+"
# Seven digits or more, however they are grouped.
_NUMBER = r"\d(?:[ ()./\u2010-\u2015-]{0,3}\d){6,}"
_CONTACT = f"{_ADDRESS}|{_NUMBER}"


def without_contacts(terms: pl.DataFrame, texts: pl.Series, settings: Settings) -> pl.DataFrame:
    """Drop each term that only one text has, and that only with part of an address or number."""
    texts = texts.filter(texts.str.contains(r"[@＠]|\d\D{0,3}\d\D{0,3}\d")).str.normalize("NFKC")
    texts = texts.filter(texts.str.contains(_CONTACT))
    if texts.is_empty():
        return terms
    lone = terms.filter(documents=1)
    lone = lone.filter(holders(lone, settings, texts) > 0)
    around = texts.str.replace_all(_CONTACT, "\0").str.split("\0").explode()
    private = lone.filter(holders(lone, settings, around) == 0)
    return terms.join(private, on=["family", "term"], how="anti", maintain_order="left")
