"""A progress bar for long work, shown on standard error, and only when asked for."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from pipeline.terminal import inert

_is_wanted: ContextVar[bool] = ContextVar("progress", default=False)


@contextmanager
def showing_progress(wanted: bool) -> Iterator[None]:
    token = _is_wanted.set(wanted)
    try:
        yield
    finally:
        _is_wanted.reset(token)


@contextmanager
def progress(description: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Yields the function that advances the bar. Without a total, the bar only shows life."""
    if not _is_wanted.get():
        yield lambda _: None
        return
    from rich import progress as bars
    from rich.console import Console

    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn() if total else bars.TextColumn("{task.completed:,.0f}"),
        bars.TimeElapsedColumn(),
        *([bars.TimeRemainingColumn()] if total else []),
    )
    with bars.Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
    ) as bar:
        task = bar.add_task(inert(description), total=total)
        yield lambda amount: bar.advance(task, amount)
