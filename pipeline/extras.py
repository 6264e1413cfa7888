"""Imports a library that only an optional extra installs."""

from importlib import import_module
from importlib.util import find_spec
from typing import Any

from warehouse.errors import UserError


def require(module: str, extra: str, purpose: str = "This") -> None:
    if find_spec(module) is None:
        raise UserError(
            f"{purpose} needs {module}, which comes with labelmill's `{extra}` extra.\n"
            f'In your clone of labelmill, run: pip install ".[{extra}]"'
        )


def import_extra(module: str, extra: str) -> Any:
    require(module, extra)
    return import_module(module)
