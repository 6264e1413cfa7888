"""Tells from a corpus's letters how it is best split."""

from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

# Scripts that are written without spaces between words.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
# Those in which a character is a syllable or more.
DENSE = rf"{UNSPACED}\p{{Hangul}}"
# Common in English, and in no other language.
_ENGLISH = r"(?i)\b(the|and|you|my|what|how|with|this|that|it|from|have|are|not|can|why)\b"

Script = Literal["han", "syllabic", "alphabetic"]


def main_script(texts: pl.Series) -> Script:
    """`han` is Chinese. `syllabic` is Korean, Japanese, Thai and the like, where one character
    says less. `alphabetic` is all the rest, and any mix in which those do not prevail.
    """
    sample = sample_of(texts)
    han, dense, letters = (
        int(sample.str.count_matches(pattern).sum())
        for pattern in (r"\p{Han}", f"[{DENSE}]", r"[\p{L}\p{M}]")
    )
    if dense <= 0.5 * letters:
        return "alphabetic"
    return "han" if han > 0.8 * dense else "syllabic"


def is_english(texts: pl.Series) -> bool:
    """Whether next to all of them are."""
    sample = sample_of(texts)
    foreign = sample.str.contains(r"[\p{L}&&\P{ASCII}]").sum()
    return foreign <= 0.03 * len(sample) and sample.str.contains(_ENGLISH).sum() > 0.4 * len(sample)


def is_spaced(texts: pl.Series) -> NDArray[np.bool_]:
    """Which texts have several words, and none in a dense script."""
    has_words = texts.str.contains(r"\p{L}{2}\W+\p{L}{2}")
    return (has_words & ~texts.str.contains(f"[{DENSE}]")).to_numpy()


def sample_of(texts: pl.Series) -> pl.Series:
    """Enough to judge their language by."""
    return texts.gather_every(max(len(texts) // 2000, 1)).str.head(200).str.normalize("NFKC")
