"""Sets TensorFlow up, and teaches a Keras network."""

import os
import random
import threading
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from pipeline.features.sequences import Sequences
from pipeline.models.examples import Examples
from pipeline.models.kind import Epoch, needs_softmax
from pipeline.progress import progress
from pipeline.settings import Frozen, Positive, Rate, Share

SCORING_ROWS = 1024
# A fall in a text's loss that is not worth another epoch.
_LEAST_GAIN = 0.001
_SEEDING = threading.Lock()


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


def train(
    network: Any,
    sequences: Sequences,
    examples: Examples,
    options: NetworkOptions,
) -> tuple[Epoch, ...]:
    """Learn until the validation loss stops falling, and leave the best weights in the network."""
    tf = tensorflow()
    keras, chance = tf.keras, np.random.default_rng(examples.settings.seed)
    held = examples.validation(20 if len(examples) > 20_000 else 10)
    learning = np.flatnonzero(~held)
    validating = np.flatnonzero(held) if held.any() else learning
    size = options.batch_size or int(np.clip(len(learning) // 200, 8, 256))
    weights = examples.weights
    weights = np.ones(len(examples)) if weights is None else weights
    exclusive = needs_softmax(examples)
    targets = examples.targets.reshape(len(examples), -1).astype(np.float32)

    def dataset(rows: NDArray[np.int64], rows_a_batch: int) -> Any:
        def batches() -> Iterator[tuple[NDArray[Any], ...]]:
            groups = sequences.batches(chance.permutation(rows), rows_a_batch)
            for index in chance.permutation(len(groups)):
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
    stopping = keras.callbacks.EarlyStopping(
        min_delta=_LEAST_GAIN / targets.shape[1],  # The loss is a mean over the labels.
        patience=options.patience,
        restore_best_weights=True,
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
            validation_data=dataset(validating, SCORING_ROWS),
            epochs=options.epochs,
            callbacks=[stopping, keras.callbacks.LambdaCallback(on_epoch_end=record)],
            shuffle=False,
            verbose=0,
        )
    return tuple(epochs)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Keras takes its seed from the process's random states, which are put back afterwards."""
    with _SEEDING:
        python_state, numpy_state = random.getstate(), np.random.get_state()
        tensorflow().keras.utils.set_random_seed(seed)
        try:
            yield
        finally:
            random.setstate(python_state)
            np.random.set_state(numpy_state)


@cache
def tensorflow() -> Any:
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    # oneDNN's kernels are slower on matrices this small, and announce themselves on every start.
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
    # Otherwise each step asks the system for fresh pages, which takes as long as the arithmetic.
    os.environ.setdefault("TF_CPU_ALLOCATOR_USE_BFC", "true")
    os.environ["KERAS_BACKEND"] = "tensorflow"
    # A recurrent layer uses its mask but passes none on. Each of ours is handed its own.
    warnings.filterwarnings("ignore", "Layer .* was passed an input with a mask")
    import tensorflow as tf

    tf.get_logger().setLevel("ERROR")
    tf.config.experimental.enable_op_determinism()
    return tf
