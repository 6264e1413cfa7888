"""Sends batches to a Dask cluster. Workers get the model and the texts, and touch no disk.

Only plain data travels, since this code has other module names in a clone than once installed.
"""

import operator
import pkgutil
import threading
import uuid
import warnings
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any

import polars as pl

from pipeline.extras import import_extra
from pipeline.models.model import Answered, Model, Wanted
from pipeline.models.packing import Packed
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

    def answer(texts: pl.Series, wanted: Wanted) -> Answered:
        key = f"_answer_batch-{uuid.uuid4().hex}"
        future = client.submit(
            operator.call, work, model, packed.checksum, texts, [*wanted], key=key
        )
        while True:
            try:
                return Answered(*future.result(timeout=5))
            except TimeoutError:
                require_workers()
            except (distributed.KilledWorker, CancelledError, ImportError, AttributeError) as error:
                raise UserError(
                    f"The cluster at {address} could not finish a batch: {error}"
                ) from None

    with client, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        require_workers()
        # As a task's result, unlike scattered data, it comes back if the workers that hold it die.
        model = client.submit(
            dict, card=packed.card, terms=packed.terms, files=packed.files, pure=False
        )
        work = client.submit(pkgutil.resolve_name, "labelmill:_answer_batch", pure=False)
        yield Engine(answer, 2 * sum(client.nthreads().values()), batch_bytes)


def answer_batch(
    packed: dict[str, Any], checksum: str, texts: pl.Series, wanted: list[Any]
) -> tuple[Any, ...]:
    """Runs on a worker."""
    with _loading:
        if checksum not in _loaded:
            _loaded.clear()
            _loaded[checksum] = Packed(**packed).unpack("On a worker, the model")
        model = _loaded[checksum]
    return tuple(model.answer(texts, Wanted(*wanted)))
