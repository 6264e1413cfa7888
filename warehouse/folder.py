"""What a warehouse folder holds, and who may read it."""

import os
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from warehouse.errors import UserError


@dataclass(frozen=True)
class Folder:
    root: Path

    @classmethod
    def at(cls, path: Path) -> "Folder":
        return cls(path.expanduser().resolve())

    @property
    def store(self) -> Path:
        return self.root / "store.duckdb"

    @property
    def query(self) -> Path:
        return self.root / "query.duckdb"

    @property
    def published(self) -> Path:
        return self.root / "published"

    @property
    def scratch(self) -> Path:
        """Half-made files. Every writer starts and ends by emptying it."""
        return self.root / "scratch"

    @property
    def lock(self) -> Path:
        return self.root / "writer.lock"

    @property
    def holder(self) -> Path:
        """Names the writer. One that outlives its lock shows that a command died."""
        return self.root / "writer.txt"

    def prepare(self) -> None:
        """Make the folder, if need be, and refuse one whose contents a writer would clear out."""
        taken = [path for path in (self.published, self.query) if path.exists()]
        taken += [self.scratch] * (self.scratch.exists() and not self.lock.exists())
        if taken and not self.store.exists():
            raise UserError(
                f"{self.root} has no {self.store.name}, but it has {taken[0].name}, which a new "
                "warehouse would replace.\nRestore the store, or give another --warehouse."
            )
        self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not any(self.root.iterdir()):
            with suppress(PermissionError):  # It may belong to whoever set it aside for us.
                self.root.chmod(0o700)

    def require(self) -> None:
        if not self.store.exists():
            raise UserError(
                f"There is no warehouse in {self.root}.\n"
                "Start one with `labelmill load`, or name another with --warehouse."
            )


def sync(path: Path) -> None:
    """Put a file or folder on the disk, so that a rename after it survives a power cut."""
    if os.name == "posix":
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def expose(path: Path) -> None:
    """Let the group read this. It gets that far only after `share` has opened the root."""
    path.chmod(0o2750 if path.is_dir() else 0o640)
    sync(path)


def share(folder: Folder, group: str) -> None:
    """Let a group read `query.duckdb` and `published/`, now and after every later run."""
    try:
        for path in [folder.query, folder.published, *folder.published.rglob("*"), folder.root]:
            shutil.chown(path, group=group)
            expose(path)
    except LookupError:
        raise UserError(f'This machine has no group called "{group}".') from None
    # New files take their group from the folder they are made in.
    shutil.chown(folder.scratch, group=group)
    folder.scratch.chmod(0o2700)
