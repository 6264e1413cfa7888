"""The kind `cascade`: its encoder stays as it is, and a logistic head learns from its vectors."""

from typing import Any

import msgspec
import numpy as np
import polars as pl

from pipeline.features.bag import Floats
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
from pipeline.models.estimators import fit_regression
from pipeline.models.examples import Examples
from pipeline.models.kind import Epoch, outputs_needed
from pipeline.models.linear import Linear
from pipeline.models.self_training import self_train
from pipeline.settings import Rate

_USUAL_SHARE, _USUAL_TOKENS = 0.2, 128
# A head has few weights, and gains next to nothing from more rows than this.
_MOST_ROWS = 30_000


class FrozenCascade(Cascade):
    class Options(EncoderOptions, frozen=True):
        head_cost: Rate = 30

    grid = {"head_cost": [10, 30, 100]}
    reads_names = True

    @classmethod
    def teacher_for(cls, examples: Examples) -> "_HeadTeacher":
        return _HeadTeacher(examples, cls.options(examples.settings))


class _HeadTeacher:
    epochs: tuple[Epoch, ...] = ()

    def __init__(self, examples: Examples, options: FrozenCascade.Options) -> None:
        texts, unlabelled = examples.rows["text"], examples.unlabelled
        if unlabelled:  # They show the language better than a few names do.
            texts = pl.concat([texts, unlabelled.rows["text"]])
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
            "encoded_share": options.encoded_share or (_USUAL_SHARE if unlabelled is None else 1),
            **msgspec.structs.asdict(usage),
        }

    def teach(self, examples: Examples) -> tuple[Linear, SecondStage]:
        if examples.unlabelled:
            linear, head = self_train(examples, examples.unlabelled, self.encoder, self.cost)
        else:
            linear, head = Linear.fit(examples), self._head(examples)
        return linear, SecondStage(self.encoder, head)

    def _head(self, examples: Examples) -> Floats:
        from sklearn.linear_model import LogisticRegression

        examples = examples.sample(_MOST_ROWS)
        vectors = self.encoder.encode(examples.rows["text"])
        regression = LogisticRegression(C=self.cost, max_iter=1000)
        head = np.vstack(fit_regression(regression, vectors, examples, examples.weights))
        if outputs_needed(examples) == 1:  # Each of two classes has half of the log-odds.
            head /= 2
        return head.astype(np.float32)
