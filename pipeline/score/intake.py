"""Loads the files given to `score`. Each is kept or dropped whole, whatever the others do."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from pipeline.load.loading import Loaded, RowKeys, load_file
from pipeline.load.options import Split
from pipeline.load.spool import Room
from pipeline.read.listing import expand
from pipeline.score.request import ScoreRequest
from warehouse.errors import UserError
from warehouse.runs import Run


def take_in(
    run: Run, task: str, request: ScoreRequest, scratch: Path, check_model: Callable[[], object]
) -> tuple[list[Loaded], list[RowKeys]]:
    """The model is being loaded meanwhile, and no file is kept unless that succeeds."""
    options = replace(request.load, split=Split.NEW, nightly=True)
    keep_rows = bool(request.output or request.collect)
    files, taken = [], []
    for given in request.inputs:
        with _on_its_own(run):
            files += expand(given, options.read.format)
    room = Room()
    for file in files:
        with _on_its_own(run):
            taken.append(load_file(run, task, file, options, scratch, room, keep_rows=keep_rows))
        check_model()
        run.commit()
    return [loaded for loaded, _ in taken], [keys for _, keys in taken]


@contextmanager
def _on_its_own(run: Run) -> Iterator[None]:
    try:
        yield
    except (UserError, OSError) as error:
        run.rollback()
        run.failures.append(str(error))
