"""What a warehouse folder holds, and who may read it."""

import os
import shutil
import stat
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from warehouse.errors import UserError
from warehouse.wording import command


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
    def log(self) -> Path:
        """DuckDB's record of the commits that the store's file does not have yet."""
        return self.root / "store.duckdb.wal"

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
    def running(self) -> Path:
        """A note for each run that is computing without the writer's lock."""
        return self.root / "writer.running"

    @property
    def lock(self) -> Path:
        return self.root / "writer.lock"

    @property
    def holder(self) -> Path:
        """Names the writer. One that outlives its lock shows that work was left undone."""
        return self.root / "writer.txt"

    def prepare(self) -> None:
        """Make the folder, if need be, and refuse one whose contents a writer would clear out."""
        self._refuse_unusable_name()
        taken = [path for path in (self.published, self.query) if path.exists()]
        if self.scratch.exists() and not self.lock.exists():
            taken.append(self.scratch)
        if taken and not self.store.exists():
            raise UserError(
                f"{self.root} has no {self.store.name}, but it has {taken[0].name}, which a new "
                "warehouse would replace.\nRestore the store, or choose another folder."
            )
        self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not any(self.root.iterdir()):
            with suppress(PermissionError):  # It may belong to whoever set it aside for us.
                self.root.chmod(0o700)

    def _refuse_unusable_name(self) -> None:
        if "?" in str(self.root):  # It takes the rest for the options of a URL.
            raise UserError(
                f"DuckDB cannot keep a database in {self.root}, as the path has a question mark.\n"
                "Rename that folder, or choose another."
            )

    def require(self) -> None:
        self._refuse_unusable_name()
        if not self.store.exists():
            raise UserError(
                f"There is no warehouse in {self.root}.\n"
                f"Start one with {command('load')}, or name another folder."
            )

    def make_private_folder(self, path: Path) -> Path:
        path.mkdir(mode=0o700, exist_ok=True)
        self.hand_over(path)
        return path

    def empty_scratch(self) -> None:
        shutil.rmtree(self.scratch, ignore_errors=True)
        self.make_private_folder(self.scratch)

    def hand_over(self, *paths: Path) -> None:
        """Give what root has made to the warehouse's owner, who could not use it otherwise."""
        if os.name != "posix" or os.geteuid() != 0:
            return
        owners = [path.stat().st_uid for path in (self.store, self.root) if path.exists()]
        if owner := next(filter(None, owners), None):
            for path in paths:
                with suppress(FileNotFoundError):
                    os.chown(path, owner, -1, follow_symlinks=False)

    def expose(self, path: Path) -> None:
        """Let the group read this. It gets that far only after `share` has opened the root."""
        self.hand_over(path)
        _set_mode(path, 0o750 if path.is_dir() else 0o640)
        sync(path)

    def install_store(self, fresh: Path) -> None:
        """Put a closed database file in the store's place, in one step."""
        fresh.chmod(0o600)
        self.hand_over(fresh)
        sync(fresh)
        fresh.replace(self.store)
        sync(self.root)

    def share(self, group: str) -> None:
        """Let a group read `query.duckdb` and `published/`, now and after every later run."""
        try:
            for path in [self.query, self.published, *self.published.rglob("*"), self.root]:
                shutil.chown(path, group=group)
                self.expose(path)
        except LookupError:
            raise UserError(f'This machine has no group called "{group}".') from None
        # New files take their group from the folder they are made in.
        shutil.chown(self.scratch, group=group)
        _set_mode(self.scratch, 0o700)


def _set_mode(path: Path, mode: int) -> None:
    """On Linux a folder passes its group on only with one more bit. macOS always does that, and
    may refuse the bit.
    """
    path.chmod(mode | stat.S_ISGID if path.is_dir() and sys.platform == "linux" else mode)


def sync(path: Path) -> None:
    """Put a file or folder on the disk, so that a rename after it survives a power cut."""
    if os.name == "posix":
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
