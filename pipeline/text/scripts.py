"""Tells from a corpus's letters how it is best split."""

from typing import Literal

import polars as pl

# Scripts that are written without spaces between words.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"

Script = Literal["han", "syllabic", "alphabetic"]


def main_script(texts: pl.Series) -> Script:
    """`han` is Chinese. `syllabic` is Korean, Japanese, Thai and the like, where one character
    says less. `alphabetic` is all the rest, and any mix in which those do not prevail.
    """
    sample = texts.gather_every(max(len(texts) // 2000, 1)).str.head(200).str.normalize("NFKC")
    han, dense, letters = (
        int(sample.str.count_matches(pattern).sum())
        for pattern in (r"\p{Han}", rf"[{UNSPACED}\p{{Hangul}}]", r"[\p{L}\p{M}]")
    )
    if dense <= 0.5 * letters:
        return "alphabetic"
    return "han" if han > 0.8 * dense else "syllabic"
