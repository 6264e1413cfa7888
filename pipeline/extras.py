"""Imports that wait until they are needed, such as those of an optional extra."""

import sys
from importlib import import_module
from importlib.util import LazyLoader, find_spec, module_from_spec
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


def defer_import(name: str) -> None:
    """Let a package's module be loaded only when something in it is used."""
    if name not in sys.modules and (spec := find_spec(name)) and spec.loader:
        spec.loader = LazyLoader(spec.loader)
        sys.modules[name] = module = module_from_spec(spec)
        spec.loader.exec_module(module)
        package, _, own = name.rpartition(".")
        setattr(sys.modules[package], own, module)
