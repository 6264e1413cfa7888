"""A batch's tokens as numbers, which SQL handles several times as fast as strings."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
import scipy
from numpy.typing import NDArray

# Ends every text. Cleaning removes control characters, so it is no token's code.
END = 1
UNKNOWN_WORD = 2
FIRST_WORD = 3

_COLUMNS = ("first", "second", "third", "fourth", "fifth")
_AHEAD = len(_COLUMNS) - 1
# As in the macro `subwords`, which reads words where this reads their codes.
_LONGEST_WORD = 40
_SPELLINGS = {"code": pl.UInt32, "word": pl.String}


@dataclass(frozen=True)
class TokenTable:
    # Each text's codes and then END, end to end, and some more ENDs for the last rows to look ahead
    # to. A character's code is its own number.
    codes: NDArray[np.uint32]
    # The number of tokens in each text.
    lengths: NDArray[np.int64]
    # The word that each code stands for. It has no rows if the tokens are characters.
    spellings: pl.DataFrame

    @classmethod
    def of(cls, lines: pl.Series) -> "TokenTable":
        """From the `characters` or the `words` column of `tokenize`."""
        return cls._of_characters(lines) if lines.name == "characters" else cls._of_words(lines)

    @classmethod
    def _of_characters(cls, lines: pl.Series) -> "TokenTable":
        text = lines.str.join(chr(END)).item() + chr(END) * (1 + _AHEAD)
        codes = np.frombuffer(text.encode("utf-32-le"), np.uint32)[0 if len(lines) else 1 :]
        return cls(codes, _lengths(codes), pl.DataFrame(schema=_SPELLINGS))

    @classmethod
    def _of_words(cls, lines: pl.Series) -> "TokenTable":
        words = (lines + f" {chr(END)}").str.split(" ").explode()
        words = pl.concat([words.filter(words != ""), pl.Series([chr(END)] * _AHEAD)])
        # The categories are this batch's alone, and they start with the reserved codes.
        categories = pl.Categories.random()
        reserved = pl.Series(
            [chr(code) for code in range(FIRST_WORD)], dtype=pl.Categorical(categories)
        )
        codes = words.cast(reserved.dtype).to_physical().to_numpy()
        spellings = categories.to_series().to_frame("word").with_row_index("code")
        return cls(codes, _lengths(codes), spellings[FIRST_WORD:])

    def spelt_out(self) -> "TokenTable":
        """A text for each code: the characters whose n-grams are its word's subwords."""
        words = self.spellings["word"]
        marked = (" " + words + " ").set(words.str.len_chars() > _LONGEST_WORD, "")
        return self._of_characters(pl.concat([pl.Series([""] * FIRST_WORD), marked]))

    def recoded(self, lexicon: pl.DataFrame) -> "TokenTable":
        """The same words, under the codes of another table's spellings."""
        known = self.spellings.join(lexicon, on="word", suffix="_new")
        new_codes = np.full(FIRST_WORD + len(self.spellings), UNKNOWN_WORD, np.uint32)
        new_codes[END] = END
        new_codes[known["code"].to_numpy()] = known["code_new"].to_numpy()
        return replace(self, codes=new_codes.take(self.codes), spellings=lexicon)

    @cached_property
    def starts(self) -> NDArray[np.int64]:
        """The position of each text's first code, and then the number of positions."""
        return np.concatenate([[0], np.cumsum(self.lengths + 1)])

    def ngrams(
        self, n: int | NDArray[np.int64], positions: NDArray[np.int64] | None = None
    ) -> pl.DataFrame:
        """A row for each token, or for those at some positions, with the next four beside it, and
        the number `n` of them that are meant. Without positions, they are five views of one array.
        """
        columns = [self.codes[by : by + self.starts[-1]] for by in range(len(_COLUMNS))]
        if positions is not None:
            columns = [codes.take(positions) for codes in columns[: np.max(n, initial=1)]]
            columns += columns[:1] * (len(_COLUMNS) - len(columns))  # These are never read.
        lengths = np.full(len(columns[0]), n, np.int8)
        return pl.DataFrame({"n": lengths, **dict(zip(_COLUMNS, columns, strict=True))})

    def docs(self) -> pl.Series:
        """The text that each position belongs to."""
        return pl.Series(
            "doc", np.repeat(np.arange(len(self.lengths), dtype=np.int32), self.lengths + 1)
        )

    def by_text(self, columns: NDArray[np.int32], width: int, kind: type = np.float32) -> Any:
        """A sparse row for each text, with a 1 in each of its positions' columns."""
        starts = self.starts.astype(np.int32)
        entries = (np.ones(starts[-1], kind), columns[: starts[-1]], starts)
        return scipy.sparse.csr_array(entries, (len(starts) - 1, width))

    def ngram_counts(self, n: int) -> NDArray[np.int64]:
        return np.maximum(self.lengths - n + 1, 0)

    @cached_property
    def repetition(self) -> NDArray[np.float32]:
        """How often each text has a token on average: its tokens over its distinct ones."""
        codes = self.codes.view(np.int32)
        tokens = self.by_text(codes, int(codes.max()) + 1, np.bool_)
        # A sum merges each row's repeats in one pass, five times as fast as sorting them would.
        merged = tokens + scipy.sparse.csr_array(tokens.shape, dtype=np.bool_)
        distinct = np.diff(merged.indptr) - 1  # END is no token.
        return np.asarray(np.maximum(self.lengths, 1) / np.maximum(distinct, 1), np.float32)


def _lengths(codes: NDArray[np.uint32]) -> NDArray[np.int64]:
    return np.diff(np.flatnonzero(codes[:-_AHEAD] == END), prepend=-1) - 1
