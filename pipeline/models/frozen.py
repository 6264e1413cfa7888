"""The kind `cascade`: its encoder stays as it is, and a logistic head learns from its vectors."""

from typing import Any

import msgspec
import numpy as np

from pipeline.features.encoders.encoder import Encoder
from pipeline.features.encoders.pretrained import pretrained_files
from pipeline.models.cascade import Cascade, SecondStage
from pipeline.models.encoder_choice import (
    ENGLISH_ONNX,
    EncoderOptions,
    chosen_source,
    chosen_usage,
    require_readable,
)
from pipeline.models.examples import Examples
from pipeline.models.kind import Epoch, outputs_needed
from pipeline.models.linear import fit_estimator
from pipeline.settings import Rate

_USUAL_SHARE, _USUAL_TOKENS = 0.2, 128
# A head has few weights, and gains next to nothing from more rows than this.
_MOST_ROWS = 30_000


class FrozenCascade(Cascade):
    class Options(EncoderOptions, frozen=True):
        head_cost: Rate = 30

    grid = {"head_cost": [10, 30, 100]}

    @classmethod
    def teacher_for(cls, examples: Examples) -> "_HeadTeacher":
        return _HeadTeacher(examples, cls.options(examples.settings))


class _HeadTeacher:
    epochs: tuple[Epoch, ...] = ()

    def __init__(self, examples: Examples, options: FrozenCascade.Options) -> None:
        texts = examples.rows["text"]
        source = chosen_source(options, texts, ENGLISH_ONNX)
        usage = chosen_usage(options, source, _USUAL_TOKENS)

        def tried() -> Encoder:
            with source.blamed():
                encoder = Encoder.of(pretrained_files(source, quantize=options.quantize), usage)
                encoder.encode(texts.head(1))
            require_readable(encoder.pieces, texts, source)
            return encoder

        self.encoder = examples.vectors.encoder((source, usage, options.quantize), tried)
        self.cost = options.head_cost
        self.chosen: dict[str, Any] = {
            "encoder": source.name,
            "encoded_share": options.encoded_share or _USUAL_SHARE,
            **msgspec.structs.asdict(usage),
        }

    def teach(self, examples: Examples) -> SecondStage:
        from sklearn.linear_model import LogisticRegression

        examples = examples.sample(_MOST_ROWS)
        vectors = examples.vectors.of(examples.rows, self.encoder)
        regression = LogisticRegression(C=self.cost, max_iter=1000)
        head = np.vstack(fit_estimator(regression, vectors, examples))
        if outputs_needed(examples) == 1:  # Each of two classes has half of the log-odds.
            head /= 2
        return SecondStage(self.encoder, head.astype(np.float32))
