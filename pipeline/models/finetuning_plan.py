"""The one rule by which the size of a fine-tuning follows from its texts."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from pipeline.models.encoder_choice import EncoderOptions
from pipeline.settings import Positive, Rate

Rows = NDArray[np.int64]

LONGEST_TEXT, _SHORTEST_CUT = 256, 128
# A fine-tuning aims to read this many tokens in all.
_TOKENS = 1_400_000
_MOST_EPOCHS = 8
# Bounds the memory of a step.
_TOKENS_A_BATCH = 2048


class FinetuningOptions(EncoderOptions, frozen=True):
    quantize: bool = True
    epochs: Positive | None = None
    learning_rate: Rate | None = None
    batch_size: Positive | None = None


class Plan(NamedTuple):
    max_tokens: int
    epochs: int
    batch_size: int
    learning_rate: float

    @classmethod
    def of(cls, options: FinetuningOptions, lengths: Rows, limit: int, width: int) -> Self:
        """From the texts' numbers of tokens, and the encoder's longest text and width."""
        longest = min(limit, options.max_tokens or _longest_that_fits(lengths))
        tokens = lengths.clip(max=longest).sum()
        return cls(
            max_tokens=longest,
            epochs=options.epochs or int(np.clip(round(_TOKENS / tokens), 1, _MOST_EPOCHS)),
            batch_size=options.batch_size or int(np.clip(len(lengths) // 200, 16, 64)),
            # A wider encoder needs smaller steps. This gives BERT its usual 5e-5.
            learning_rate=options.learning_rate or min(2e-4 * (384 / width) ** 2, 5e-3),
        )

    @property
    def later_epochs(self) -> int:
        """For the rows that were held out at first."""
        return (self.epochs + 1) // 2

    def repeated_rows(self, new: int) -> int:
        """How many earlier rows come with those. More, if all have been read only once."""
        return new if self.epochs > 1 else round(1.75 * new)

    def batches(self, rows: Rows, lengths: Rows, chance: np.random.Generator) -> list[Rows]:
        """In random order. A batch has texts of like length, so that little of it is padding."""
        rows = rows[np.argsort(lengths[rows] + 2 * chance.random(len(rows)))]
        batches = []
        for batch in np.split(rows, range(self.batch_size, len(rows), self.batch_size)):
            parts = -(-len(batch) * lengths[batch].max() // _TOKENS_A_BATCH)
            batches += np.array_split(batch, min(parts, len(batch)))
        return [batches[index] for index in chance.permutation(len(batches))]


def _longest_that_fits(lengths: Rows) -> int:
    """Where three epochs would not fit, cutting the texts is better than reading them once."""
    limits = range(LONGEST_TEXT, _SHORTEST_CUT, -32)
    fitting = (limit for limit in limits if 3 * lengths.clip(max=limit).sum() <= _TOKENS)
    return next(fitting, _SHORTEST_CUT)
