"""Loads the files given to `score`. Each is kept or dropped whole, whatever the others do."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from pipeline.load.loading import Delivery, Loaded, load_file
from pipeline.load.options import Split
from pipeline.read.sources import expand
from pipeline.score.request import ScoreRequest
from warehouse.errors import UserError
from warehouse.runs import Run


def take_in(run: Run, request: ScoreRequest, scratch: Path) -> list[tuple[Loaded, Delivery]]:
    options = replace(request.load, split=Split.NEW, nightly=True)
    files, taken = [], []
    for path in request.paths:
        with _on_its_own(run):
            files += expand(path, options.read.format)
    for file in files:
        with _on_its_own(run):
            taken.append(load_file(run, file, options, scratch, keep_rows=bool(request.output)))
    return taken


@contextmanager
def _on_its_own(run: Run) -> Iterator[None]:
    try:
        yield
        run.commit()
    except (UserError, PermissionError) as error:
        run.rollback()
        run.failures.append(str(error))
