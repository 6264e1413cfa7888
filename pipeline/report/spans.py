"""Lays terms' weights over a text, and merges them into spans that a person can read."""

import re
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pipeline.settings import Settings
from pipeline.text.cleaning import clean
from warehouse.statements import statement
from warehouse.workbench import compute

# A piece that weighs less than this share of the heaviest is left unmarked.
_NOTABLE = 0.15


@dataclass(frozen=True)
class Span:
    text: str
    start: int
    end: int
    # Above zero it pushed toward the label, and below zero away from it.
    weight: float


class TextMap:
    """A cleaned text, and where each of its tokens stands in it."""

    def __init__(self, raw: str, lines: dict[str, str], settings: Settings) -> None:
        self.text: str = clean(pl.Series([raw]), settings).item()
        self.tokens = {
            family: line.split() if family == "words" else list(line)
            for family, line in lines.items()
        }
        self.places = {family: self._locate(tokens) for family, tokens in self.tokens.items()}

    def spread(self, terms: pl.DataFrame) -> NDArray[np.float64]:
        """Share each term's contribution among the characters of its occurrences."""
        lists = pl.DataFrame(
            {"family": list(self.tokens), "tokens": list(self.tokens.values())},
            {"family": pl.String, "tokens": pl.List(pl.String)},
        )
        found = compute(statement("features/term_places"), token_lists=lists)
        found = found.join(terms, on=["family", "term"]).with_columns(
            share=pl.col("contribution") / pl.col("n").sum().over("family", "term")
        )
        weights = np.zeros(len(self.text) + 1)
        for family, first, n, share in found.select("family", "start", "n", "share").iter_rows():
            places = self.places["words" if family == "subwords" else family]
            for start, end in places[first - 1 : first - 1 + n]:
                weights[start:end] += share / max(end - start, 1)
        return weights[:-1]

    def pieces(self, most: int | None = None) -> list[tuple[int, int]]:
        """The words, or else characters and Latin runs. Neighbours join up to meet a limit."""
        if "words" in self.places:
            found = [(start, end) for start, end in self.places["words"] if end > start]
        else:
            found = [match.span() for match in re.finditer(r"[a-zA-Z\d]+|\S", self.text)]
        step = -(-len(found) // most) if most and found else 1
        return [
            (found[i][0], found[min(i + step, len(found)) - 1][1])
            for i in range(0, len(found), step)
        ]

    def spans(self, weights: NDArray[np.float64]) -> list[Span]:
        """Each notable word is a span. Characters that touch and push the same way join up."""
        pieces = [(start, end, float(weights[start:end].sum())) for start, end in self.pieces()]
        least = _NOTABLE * max((abs(weight) for *_, weight in pieces), default=0)
        spans: list[Span] = []
        for start, end, weight in pieces:
            if abs(weight) <= least:
                continue
            if spans and self._continues(spans[-1], start, end, weight):
                last = spans.pop()
                start, weight = last.start, weight + last.weight
            spans.append(Span(self.text[start:end], start, end, weight))
        return spans

    def _continues(self, span: Span, start: int, end: int, weight: float) -> bool:
        touches = span.end == start and end - start == 1 and span.weight * weight > 0
        return touches and self.text[span.start : end].isalnum()

    def _locate(self, tokens: list[str]) -> list[tuple[int, int]]:
        """A stem is found by its beginning. A token that a tokenizer made up gets no room."""
        places, cursor = [], 0
        for token in tokens:
            for spelling in (token, token[:-1]):
                if spelling and (start := self.text.find(spelling, cursor, cursor + 200)) >= 0:
                    cursor = min(start + len(token), len(self.text))
                    break
            else:
                start = cursor
            places.append((start, cursor))
        return places
