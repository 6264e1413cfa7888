"""labelmill: a batch text classifier on a DuckDB warehouse, with every prediction open to SQL.

>>> support = labelmill.Warehouse("labelmill-data").task("support")
>>> support.load(tickets, text="body", label="category")
>>> support.train()
>>> scored = support.score(tonight)
"""

from typing import TYPE_CHECKING

from pipeline import __version__
from pipeline.api.model import Model, load_model
from pipeline.api.task import Task
from pipeline.api.warehouse import Warehouse
from warehouse.errors import GateError, UserError, WarehouseBusyError

__all__ = [
    "GateError",
    "Model",
    "Task",
    "TextClassifier",
    "UserError",
    "Warehouse",
    "WarehouseBusyError",
    "__version__",
    "load_model",
]

if TYPE_CHECKING:
    from pipeline.api.estimator import TextClassifier
else:

    def __getattr__(name: str) -> object:
        """What is slow to import, and what the installed command and Dask's workers call."""
        if name == "TextClassifier":
            from pipeline.api.estimator import TextClassifier as found
        elif name == "_main":
            from cli import main as found
        elif name == "_answer_batch":
            from pipeline.score.cluster import answer_batch as found
        else:
            raise AttributeError(f"module 'labelmill' has no attribute {name!r}")
        return found
