"""labelmill's command line."""

import gc
import io
import logging
import os
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Annotated

import typer

from pipeline import __version__
from pipeline.allocator import keep_freed_memory
from pipeline.commands import (
    asking,
    demo,
    labelling,
    loading,
    registry,
    scoring,
    stopping,
    training,
    upkeep,
)
from pipeline.commands.display import warn
from pipeline.commands.options import WarehousePath, with_shared_options
from warehouse.errors import UsageError, UserError, is_machine_trouble
from warehouse.wording import log, shell_wording

COMMANDS: dict[str, list[Callable[..., None]]] = {
    "The main job": [demo.demo, loading.load, training.train, scoring.score, asking.sql],
    "Look": [asking.status, asking.models, asking.report, asking.explain, scoring.drift],
    "Improve": [training.check, training.compare, training.recipes],
    "Label": [labelling.classes, labelling.review, labelling.label, labelling.discover],
    "Models": [
        registry.promote,
        registry.threshold,
        registry.rollback,
        registry.export,
        registry.import_,
        scoring.predict,
    ],
    "Upkeep": [upkeep.verify, upkeep.backup, upkeep.forget, upkeep.prune, upkeep.share],
}

_NAMES = {command.__name__.rstrip("_"): command for each in COMMANDS.values() for command in each}


def _print_version(asked: bool) -> None:
    if asked:
        print(f"labelmill {__version__}")
        raise typer.Exit


def labelmill(
    folder: WarehousePath = None,
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    """Sort texts into classes in batches, and keep every answer in a DuckDB warehouse."""


def application(names: Iterable[str] = _NAMES) -> typer.Typer:
    app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
    app.callback()(labelmill)
    for name in names:
        [panel] = [panel for panel, commands in COMMANDS.items() if _NAMES[name] in commands]
        app.command(name, rich_help_panel=panel)(with_shared_options(_NAMES[name]))
    return app


def _needed(arguments: list[str]) -> list[str]:
    """Setting up every command would take longer than many of them run."""
    first = arguments[2:3] if arguments[:1] == ["--warehouse"] else arguments[:1]
    return [name for name in first if name in _NAMES] or list(_NAMES)


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        warn(record.getMessage())


def run(arguments: list[str]) -> int:
    """Run one command, and return its exit code."""
    log.addHandler(handler := _Warnings())
    try:
        with shell_wording():
            application(_needed(arguments))(arguments, prog_name="labelmill", obj=arguments)
    except SystemExit as end:
        return int(end.code or 0)
    except Exception as error:
        if not isinstance(error, UserError) and not is_machine_trouble(error):
            raise
        warn(f"Error: {str(error) or type(error).__name__}")
        return 2 if isinstance(error, UsageError) else 1
    finally:
        log.removeHandler(handler)
    return 0


def main() -> None:
    stopping.stop_on_signals()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # cron's locale may be ASCII.
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    # Imports make many objects and no garbage, so the collector would only slow the start.
    gc.set_threshold(500_000)
    keep_freed_memory()
    # NumPy's threads would spin for a tenth of a second whenever they had had work, or had started.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")
    # A thread that comes back from a library should not wait 5 ms for one that is importing.
    sys.setswitchinterval(0.0005)
    code = run(sys.argv[1:])
    # All is closed and on disk by now. Taking the interpreter apart would cost another tenth of
    # a second.
    with suppress(OSError):
        sys.stdout.flush()
    os._exit(code)


if __name__ == "__main__":
    main()
