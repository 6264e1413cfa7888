"""Recurrent networks in Keras. Only weight arrays are stored; the network is built by this code."""

import os
import time
import warnings
from abc import abstractmethod
from collections.abc import Iterator
from functools import cache
from typing import Any, Literal, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pipeline.features.bag import Bag
from pipeline.features.vocabulary import Vocabulary
from pipeline.models.examples import Examples
from pipeline.models.kind import Epoch, Files, Kind, Scores, pack, unpack
from pipeline.progress import progress
from pipeline.settings import Frozen, Positive, Rate, Settings, Share

_SCORING_ROWS = 1024


class NetworkOptions(Frozen, frozen=True):
    steps: Positive = 150
    embedding: Positive = 128
    units: tuple[Positive, ...] = (128,)
    spatial_dropout: Share = 0.2
    dropout: Share = 0.2
    recurrent_dropout: Share = 0
    optimizer: Literal["adam", "rmsprop"] = "adam"
    learning_rate: Rate = 0.003
    batch_size: Positive | None = None
    epochs: Positive = 30
    patience: Positive = 3


class Sequences:
    """Texts as ids. Batches hold texts of like length, so that almost no step is padding."""

    def __init__(self, bags: list[Bag], steps: int) -> None:
        ids, lengths = zip(*(bag.sequences() for bag in bags), strict=True)
        self.ids = np.concatenate([*ids, np.zeros(1, np.int32)])
        self.ends = np.cumsum(np.concatenate(lengths))
        self.lengths = np.minimum(np.concatenate(lengths), steps)

    def batches(self, rows: NDArray[np.int64], size: int) -> list[NDArray[np.int64]]:
        by_length = rows[np.argsort(self.lengths[rows], kind="stable")]
        return np.split(by_length, range(size, len(rows), size))

    def padded(self, rows: NDArray[np.int64]) -> NDArray[np.int32]:
        """The end of each text, with zeros in front, which the network masks."""
        back = np.arange(max(self.lengths[rows].max(), 1), 0, -1)
        places = np.where(back <= self.lengths[rows, None], self.ends[rows, None] - back, -1)
        return self.ids[places]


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

    def __init__(self, terms: int, outputs: int, settings: Settings) -> None:
        tf = _tensorflow()
        layers, options = tf.keras.layers, self.options(settings)
        self.steps = options.steps
        recurrent = [
            self.layer(layers)(
                units,
                dropout=options.dropout,
                recurrent_dropout=options.recurrent_dropout,
                return_sequences=depth < len(options.units),
            )
            for depth, units in enumerate(options.units, 1)
        ]
        self.network = tf.keras.Sequential(
            [
                layers.Input((None,), dtype="int32"),
                layers.Embedding(terms + 1, options.embedding, mask_zero=True),
                layers.SpatialDropout1D(options.spatial_dropout),
                *recurrent,
                layers.Dense(outputs),  # The sigmoid or softmax is in the loss and in the decision.
            ]
        )
        signature = [tf.TensorSpec((None, None), tf.int32)]
        self._logits = tf.function(self.network, input_signature=signature, autograph=False)

    @staticmethod
    @abstractmethod
    def layer(layers: Any) -> Any: ...

    @classmethod
    def fit(cls, examples: Examples, vocabulary: Vocabulary, settings: Settings) -> Self:
        _tensorflow().keras.utils.set_random_seed(settings.seed)
        classes = len(examples.labels)
        outputs = 1 if classes == 2 and not examples.labels.separator else classes
        fitted = cls(len(vocabulary), outputs, settings)
        sequences = Sequences(list(examples.bags(vocabulary)), fitted.steps)
        fitted.epochs = _train(fitted.network, sequences, examples, settings, cls.options(settings))
        return fitted

    def scores(self, texts: pl.Series, bag: Bag) -> Scores:
        sequences = Sequences([bag], self.steps)
        logits = np.empty((len(bag), self.network.output_shape[-1]), np.float32)
        for rows in sequences.batches(np.arange(len(bag)), _SCORING_ROWS):
            logits[rows] = self._logits(sequences.padded(rows)).numpy()
        return Scores(np.hstack([-logits, logits]) / 2 if logits.shape[1] == 1 else logits)

    def dump(self) -> Files:
        return {f"{i:02}.npy": pack(array) for i, array in enumerate(self.network.get_weights())}

    @classmethod
    def load(cls, files: Files, vocabulary: Vocabulary, settings: Settings) -> Self:
        weights = [unpack(files[name]) for name in sorted(files)]
        loaded = cls(len(vocabulary), len(weights[-1]), settings)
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


def _train(
    network: Any,
    sequences: Sequences,
    examples: Examples,
    settings: Settings,
    options: NetworkOptions,
) -> tuple[Epoch, ...]:
    """Learn until the validation loss stops falling, and leave the best weights in the network."""
    tf = _tensorflow()
    keras, random = tf.keras, np.random.default_rng(settings.seed)
    held = examples.validation(20 if len(examples) > 20_000 else 10, settings.seed)
    learning = np.flatnonzero(~held)
    validating = np.flatnonzero(held) if held.any() else learning
    size = options.batch_size or int(np.clip(len(learning) // 200, 8, 256))
    weights = examples.weights(settings.class_weight)
    weights = np.ones(len(examples)) if weights is None else weights
    exclusive = network.output_shape[-1] > 1 and not examples.labels.separator
    targets = examples.targets.reshape(len(examples), -1).astype(np.float32)

    def dataset(rows: NDArray[np.int64], rows_a_batch: int) -> Any:
        def batches() -> Iterator[tuple[NDArray[Any], ...]]:
            groups = sequences.batches(random.permutation(rows), rows_a_batch)
            for index in random.permutation(len(groups)):
                group = groups[index]
                yield sequences.padded(group), targets[group], weights[group].astype(np.float32)

        shapes = (
            ((None, None), tf.int32),
            ((None, targets.shape[1]), tf.float32),
            ((None,), tf.float32),
        )
        signature = tuple(tf.TensorSpec(*shape) for shape in shapes)
        count = tf.data.experimental.assert_cardinality(-(-len(rows) // rows_a_batch))
        return (
            tf.data.Dataset.from_generator(batches, output_signature=signature)
            .apply(count)
            .prefetch(8)
        )

    loss = (
        keras.losses.SparseCategoricalCrossentropy if exclusive else keras.losses.BinaryCrossentropy
    )
    optimizer = keras.optimizers.Adam if options.optimizer == "adam" else keras.optimizers.RMSprop
    accuracy = keras.metrics.SparseCategoricalAccuracy("accuracy")
    network.compile(
        optimizer(options.learning_rate, global_clipnorm=1.0),
        loss(from_logits=True),
        metrics=[accuracy if exclusive else keras.metrics.BinaryAccuracy("accuracy", threshold=0)],
    )
    epochs: list[Epoch] = []
    clock = [time.perf_counter()]
    with progress("Training epochs", options.epochs) as advance:

        def record(epoch: int, logs: dict[str, float]) -> None:
            clock.append(time.perf_counter())
            learnt, validated = (
                (logs["loss"], logs["accuracy"]),
                (logs["val_loss"], logs["val_accuracy"]),
            )
            epochs.append(Epoch(epoch + 1, *learnt, *validated, clock[-1] - clock[-2]))
            advance(1)

        network.fit(
            dataset(learning, size),
            validation_data=dataset(validating, _SCORING_ROWS),
            epochs=options.epochs,
            callbacks=[
                keras.callbacks.EarlyStopping(patience=options.patience, restore_best_weights=True),
                keras.callbacks.LambdaCallback(on_epoch_end=record),
            ],
            shuffle=False,
            verbose=0,
        )
    return tuple(epochs)


@cache
def _tensorflow() -> Any:
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    # oneDNN's kernels are slower on matrices this small, and announce themselves on every start.
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
    # Otherwise each step asks the system for fresh pages, which takes as long as the arithmetic.
    os.environ.setdefault("TF_CPU_ALLOCATOR_USE_BFC", "true")
    os.environ["KERAS_BACKEND"] = "tensorflow"
    # Keras says this of the last recurrent layer, which does use the mask and has none to pass on.
    warnings.filterwarnings("ignore", "Layer .* was passed an input with a mask")
    import tensorflow as tf

    tf.get_logger().setLevel("ERROR")
    tf.config.experimental.enable_op_determinism()
    return tf
