"""Notes which method was called and how, for the view `runs`."""

import os
from collections.abc import Callable
from contextvars import ContextVar
from datetime import date
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from pipeline.api.keywords import as_id
from pipeline.progress import showing_progress

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

current_call: ContextVar[tuple[str, ...]] = ContextVar("call", default=())


def operation(method: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Wraps a method of anything that has the attribute `progress`."""

    @wraps(method)
    def call(*arguments: Parameters.args, **keywords: Parameters.kwargs) -> Result:
        owner: Any = arguments[0]
        words = [word for value in arguments[1:] for word in _words(value)]
        words += [f"{name}={word}" for name, value in keywords.items() for word in _words(value)]
        token = current_call.set(current_call.get() or (method.__qualname__, *words))
        try:
            with showing_progress(owner.progress):
                return method(*arguments, **keywords)
        finally:
            current_call.reset(token)

    return call


def _words(value: object) -> list[str]:
    """A frame is named by its type alone, since its texts do not belong in `runs`."""
    if isinstance(value, list | tuple):
        return [word for each in value for word in _words(each)]
    if value is None or isinstance(value, str | int | float | date | os.PathLike):
        return [as_id(value)]
    return [f"({type(value).__name__})"]
