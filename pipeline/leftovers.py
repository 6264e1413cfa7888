"""Files outside the warehouse that must not outlive the work, even if the process stops at once."""

import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from tempfile import mkdtemp

_paths: set[Path] = set()


@contextmanager
def removed_afterwards(path: Path) -> Iterator[Path]:
    _paths.add(path)
    try:
        yield path
    finally:
        _remove(path)
        _paths.discard(path)


def temporary_folder() -> AbstractContextManager[Path]:
    return removed_afterwards(Path(mkdtemp(prefix="labelmill-")))


def remove_all() -> None:
    for path in list(_paths):
        _remove(path)


def _remove(path: Path) -> None:
    with suppress(OSError):
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()
