"""A batch of texts, from which a model kind takes the features that it needs."""

from functools import cached_property

import polars as pl

from pipeline.features.bag import Bag
from pipeline.features.matching import Matches, match
from pipeline.features.vocabulary import Vocabulary
from pipeline.settings import Settings
from pipeline.text.tokens import tokenize


class Texts:
    """Each feature is worked out when it is first asked for, and only then."""

    def __init__(
        self, raw: pl.Series, settings: Settings, tokens: pl.DataFrame | None = None
    ) -> None:
        self.raw, self._settings = raw, settings
        self._matches: dict[Vocabulary, Matches] = {}
        self._bags: dict[Vocabulary, Bag] = {}
        if tokens is not None:
            self.tokens = tokens

    def __len__(self) -> int:
        return len(self.raw)

    @cached_property
    def tokens(self) -> pl.DataFrame:
        return tokenize(self.raw, self._settings)

    def matches(self, vocabulary: Vocabulary) -> Matches:
        if vocabulary not in self._matches:
            self._matches[vocabulary] = match(self.tokens, vocabulary)
        return self._matches[vocabulary]

    def bag(self, vocabulary: Vocabulary) -> Bag:
        if vocabulary not in self._bags:
            self._bags[vocabulary] = Bag.of(self.matches(vocabulary), vocabulary)
        return self._bags[vocabulary]
