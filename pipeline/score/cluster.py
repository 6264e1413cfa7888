"""Sends batches to a Dask cluster. Workers get the model and the texts, and touch no disk."""

import threading
import warnings
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any

import polars as pl

from pipeline.extras import import_extra
from pipeline.models.model import Answered, Model
from pipeline.models.storage import Packed
from pipeline.score.answering import Engine
from warehouse.errors import UserError

_PATIENCE_SECONDS = 30

_loading = threading.Lock()
_loaded: dict[str, Model] = {}


@contextmanager
def cluster_engine(address: str, packed: Packed, batch_bytes: int) -> Iterator[Engine]:
    """Answering has no effects, so it does no harm when Dask runs a lost batch again."""
    distributed = import_extra("distributed", "cluster")
    try:
        client = distributed.Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise UserError(f"The Dask scheduler at {address} could not be reached: {error}") from None

    def require_workers() -> None:
        try:
            client.wait_for_workers(1, timeout=_PATIENCE_SECONDS)
        except (TimeoutError, OSError):
            raise UserError(
                f"The cluster at {address} has no workers. Answers so far are kept."
            ) from None

    def answer(texts: pl.Series) -> Answered:
        future = client.submit(_answer, model, texts, pure=False)
        while True:
            try:
                answered: Answered = future.result(timeout=5)
                return answered
            except TimeoutError:
                require_workers()
            except (distributed.KilledWorker, CancelledError, ImportError) as error:
                raise UserError(
                    f"The cluster at {address} could not finish a batch: {error}"
                ) from None

    with client, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        require_workers()
        # As a task's result, unlike scattered data, it comes back if the workers that hold it die.
        model = client.submit(_same, packed, pure=False)
        yield Engine(answer, 2 * sum(client.nthreads().values()), batch_bytes)


def _same(value: Any) -> Any:
    return value


def _answer(packed: Packed, texts: pl.Series) -> Answered:
    with _loading:
        if packed.checksum not in _loaded:
            _loaded.clear()
            _loaded[packed.checksum] = packed.unpack("On a worker, the model")
        model = _loaded[packed.checksum]
    return model.answer(texts)
