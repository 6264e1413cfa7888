"""Keeps track of runs that compute without the writer's lock, such as a training.

Such a run enters the store only when it commits, so run ids rise in the order of commits. Until
then it has a note, with a lock of its own. If nobody holds that, the run died or failed.
"""

import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path

from filelock import FileLock, Timeout

from warehouse.database import Database
from warehouse.errors import was_interrupted
from warehouse.folder import Folder
from warehouse.runs import Run, Start


@contextmanager
def noted(folder: Folder, start: Start) -> Iterator[None]:
    """Hold a note while the run goes on. An error leaves it for the next writer to record."""
    note = folder.make_private_folder(folder.running) / f"{uuid.uuid4().hex}.json"

    def write(status: str, error: str | None) -> None:
        draft = note.with_suffix(".draft")
        draft.write_text(json.dumps({"start": asdict(start), "status": status, "error": error}))
        folder.hand_over(draft, note.with_suffix(".lock"))
        draft.replace(note)

    with _lock(note):
        write("interrupted", None)
        try:
            yield
        except BaseException as error:
            with suppress(OSError):
                write(*ending(error))
            raise
        _remove(note)


def ending(error: BaseException) -> tuple[str, str]:
    """The status and the message under which a run's error is recorded."""
    return "interrupted" if was_interrupted(error) else "failed", str(error) or type(error).__name__


def abandoned_notes(folder: Folder) -> list[Path]:
    found = []
    if os.access(folder.running, os.W_OK):
        for note in folder.running.glob("*.json"):
            with suppress(Timeout), _lock(note):
                if note.exists():  # Its run may have ended just now.
                    found.append(note)
    return found


def record_abandoned(store: Database, folder: Folder) -> None:
    for note in abandoned_notes(folder):
        with suppress(ValueError):  # A power cut can leave a note empty.
            content = json.loads(note.read_text())
            start = Start(**content["start"])
            recorded = "from record.run_starts where started_at = $time and host = $host"
            if not store.value(recorded, time=start.started_at, host=start.host):
                store.execute("begin")
                Run(store, start).finish(content["status"], content["error"], start.versions)
        _remove(note)


def _lock(note: Path) -> FileLock:
    return FileLock(note.with_suffix(".lock"), timeout=0)


def _remove(note: Path) -> None:
    note.unlink()
    with suppress(OSError):  # Windows keeps a file that is locked.
        note.with_suffix(".lock").unlink()
