"""The list of the published files, by which a missing or cut-short one is noticed."""

import os
import re
from pathlib import Path

import msgspec

from warehouse.folder import Folder

# The name of a run's folder. The views read no other, so a stray copy adds no rows.
RUN_FOLDER = "[0-9]" * 6
# No run has this number. Its folder holds every table with no rows, so that each view has a file.
EMPTY_RUN = 0

Sizes = dict[int, dict[str, int]]


class Manifest(msgspec.Struct):
    format: int = 0
    # When the last run began, which tells whether a restored store has the same history.
    last_start: str | None = None
    # The bytes of each run's file for each table.
    runs: Sizes = {}

    @classmethod
    def read(cls, folder: Folder) -> "Manifest":
        """An empty one if it is missing or damaged."""
        try:
            return msgspec.json.decode(_path(folder).read_bytes(), type=cls)
        except (FileNotFoundError, msgspec.DecodeError):
            return cls()

    def write(self, folder: Folder) -> None:
        fresh = folder.scratch / _path(folder).name
        fresh.write_bytes(msgspec.json.encode(self))
        folder.expose(fresh)
        fresh.replace(_path(folder))

    def damaged(self, found: Sizes) -> list[tuple[int, str]]:
        """The run and table of each file that is missing, surplus or of another size."""
        return [
            (run_id, table)
            for run_id in sorted(self.runs.keys() | found.keys())
            if self.runs.get(run_id) != found.get(run_id)
            for table in self.runs.get(EMPTY_RUN, {})
            if self.runs.get(run_id, {}).get(table) != found.get(run_id, {}).get(table)
        ]


def mark_as_current(folder: Folder) -> None:
    """Give the manifest the time of the closed store, so that a store put in its place shows."""
    changed = folder.store.stat().st_mtime_ns
    os.utime(_path(folder), ns=(changed, changed))


def is_current(folder: Folder) -> bool:
    path = _path(folder)
    return path.exists() and path.stat().st_mtime_ns == folder.store.stat().st_mtime_ns


def published_sizes(folder: Folder) -> Sizes:
    """Of the Parquet files that are there now."""
    if not folder.published.is_dir():
        return {}
    with os.scandir(folder.published) as entries:
        places = [e for e in entries if re.fullmatch(RUN_FOLDER, e.name) and e.is_dir()]
    return {int(place.name): table_sizes(place) for place in places}


def table_sizes(place: os.PathLike[str]) -> dict[str, int]:
    with os.scandir(place) as files:
        return {
            file.name.removesuffix(".parquet"): file.stat().st_size
            for file in files
            if re.fullmatch(r"[a-z_]+\.parquet", file.name)
        }


def run_folder(folder: Folder, run_id: int) -> Path:
    return folder.published / f"{run_id:06}"


def table_file(folder: Folder, run_id: int, table: str) -> Path:
    return run_folder(folder, run_id) / f"{table}.parquet"


def stray_files(folder: Folder) -> list[Path]:
    """Parquet files in `published/` that no view reads. They are copies, and may hold any text."""
    own = re.compile(rf"{RUN_FOLDER}/[a-z_]+\.parquet")
    files = (path for path in folder.published.rglob("*.parquet*") if path.is_file())
    return sorted(f for f in files if not own.fullmatch(f.relative_to(folder.published).as_posix()))


def _path(folder: Folder) -> Path:
    return folder.published / "manifest.json"
