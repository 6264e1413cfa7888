"""Recurrent networks in Keras. Only weight arrays are stored; the network is built by this code."""

from abc import abstractmethod
from typing import Any, Self

import numpy as np
import polars as pl

from pipeline.features.sequences import Sequences
from pipeline.features.texts import Texts
from pipeline.features.vocabulary import Vocabulary
from pipeline.models.decisions.decision import Scores
from pipeline.models.examples import Examples
from pipeline.models.kind import Files, Kind, outputs_needed, pack, unpack
from pipeline.models.network_training import SCORING_ROWS, NetworkOptions, seeded, tensorflow, train
from pipeline.settings import Settings


class Network(Kind):
    Options = NetworkOptions
    defaults = {
        "ngrams": 1,
        "subwords": 0,
        "max_terms": 20_000,
        "select_terms": 0,
        "weighting": "additive",
        "refit": False,
    }
    grid = {"learning_rate": [0.001, 0.003], "dropout": [0.2, 0.5]}
    multi_label = True
    needs = ("tensorflow", "neural")

    vocabulary: Vocabulary

    def __init__(self, vocabulary: Vocabulary, outputs: int, settings: Settings) -> None:
        tf = tensorflow()
        layers, options = tf.keras.layers, self.options(settings)
        self.vocabulary, self.steps = vocabulary, options.steps
        ids = layers.Input((None,), dtype="int32")
        # Keras drops an implicit mask between recurrent layers, and padding then changes answers.
        mask = tf.keras.ops.not_equal(ids, 0)
        states = layers.Embedding(len(vocabulary) + 1, options.embedding)(ids)
        states = layers.SpatialDropout1D(options.spatial_dropout)(states)
        for depth, units in enumerate(options.units, 1):
            states = self.layer(layers)(
                units,
                dropout=options.dropout,
                recurrent_dropout=options.recurrent_dropout,
                return_sequences=depth < len(options.units),
            )(states, mask=mask)
        # The sigmoid or softmax is in the loss and in the decision.
        self.network = tf.keras.Model(ids, layers.Dense(outputs)(states))
        signature = [tf.TensorSpec((None, None), tf.int32)]
        self._logits = tf.function(self.network, input_signature=signature, autograph=False)

    @staticmethod
    @abstractmethod
    def layer(layers: Any) -> Any: ...

    @classmethod
    def fit(cls, examples: Examples) -> Self:
        settings, vocabulary = examples.settings, examples.fit_vocabulary()
        matches = examples.features(lambda texts: texts.matches(vocabulary))
        with seeded(settings.seed):
            fitted = cls(vocabulary, outputs_needed(examples), settings)
            sequences = Sequences(matches, fitted.steps)
            fitted.epochs = train(fitted.network, sequences, examples, cls.options(settings))
        return fitted

    def scores(self, texts: Texts) -> Scores:
        sequences = Sequences([texts.matches(self.vocabulary)], self.steps)
        logits = np.empty((len(texts), self.network.output_shape[-1]), np.float32)
        for rows in sequences.batches(np.arange(len(texts)), SCORING_ROWS):
            logits[rows] = self._logits(sequences.padded(rows)).numpy()
        return Scores(np.hstack([-logits, logits]) / 2 if logits.shape[1] == 1 else logits)

    def dump(self) -> Files:
        return {f"{i:02}.npy": pack(array) for i, array in enumerate(self.network.get_weights())}

    @classmethod
    def load(cls, files: Files, terms: pl.DataFrame, settings: Settings) -> Self:
        weights = [unpack(files[name]) for name in sorted(files)]
        loaded = cls(Vocabulary(terms, settings), len(weights[-1]), settings)
        loaded.network.set_weights(weights)
        return loaded


class Gru(Network):
    @staticmethod
    def layer(layers: Any) -> Any:
        return layers.GRU


class Rnn(Network):
    defaults = {**Network.defaults, "learning_rate": 0.001, "steps": 80}

    @staticmethod
    def layer(layers: Any) -> Any:
        return layers.SimpleRNN
