"""The keywords that several methods share, and their way into the pipeline's own types."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from datetime import date, datetime
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypedDict

from pipeline.load.options import LoadOptions, Split
from pipeline.read.options import ReadOptions
from warehouse.errors import UsageError
from warehouse.wording import option

PathLike = str | os.PathLike[str]
# The run that scored it, or the day of its documents.
Night = int | date | str


class FileKeywords(TypedDict, total=False):
    """How to read a file. Whatever is left out is worked out."""

    format: str | None
    encoding: str | None
    separator: str | None
    header: bool | None
    quotes: bool | None
    sheet: str | None
    table: str | None
    query: str | None


class LabelKeywords(FileKeywords, total=False):
    """Columns by name. The empty string means that there is none."""

    label: str | None
    id: str | None


class LoadKeywords(LabelKeywords, total=False):
    """How rows join a task. The task remembers the columns for next time."""

    text: str | Sequence[str] | None
    time: str | None
    day_first: bool | None
    multi_label: str | None
    replace: bool
    append: bool
    update: bool


class ScoreKeywords(LoadKeywords, total=False):
    output: PathLike | None
    top: int
    keep_tokens: bool
    cluster: str | None
    model: int | None
    rescore: bool
    since: datetime | date | str | None
    run: int | None
    max_rejects: int
    min_rows: int
    fail_on_drift: bool


def refuse_unknown(given: Mapping[str, object], known: type) -> None:
    for name in given.keys() - known.__annotations__.keys():
        close = get_close_matches(name, known.__annotations__, 1)
        hint = f" Did you mean {close[0]!r}?" if close else ""
        raise TypeError(f"There is no keyword {name!r} here.{hint}")


def read_options(given: Mapping[str, Any]) -> ReadOptions:
    chosen = {each.name: given[each.name] for each in fields(ReadOptions) if each.name in given}
    for role in ("label", "id", "time"):  # pandas may have a number for a column's name.
        if chosen.get(role) is not None:
            chosen[role] = str(chosen[role])
    if not isinstance(chosen.get("multi_label") or "", str):
        raise UsageError(
            f"Give what stands between the labels, as in {option('multi_label', ',')}."
        )
    chosen["text"] = [str(name) for name in listed(given.get("text"))]
    return ReadOptions(**chosen)


def load_options(given: Mapping[str, Any], split: str | None = None) -> LoadOptions:
    if split is not None and split not in list(Split):
        raise UsageError(f"{option('split')} takes one of: {', '.join(Split)}.")
    flags = {name: given.get(name, False) for name in ("replace", "append", "update")}
    return LoadOptions(read_options(given), Split(split) if split else None, **flags)


def listed(given: object) -> list[Any]:
    """One value, or several."""
    if given is None:
        return []
    if isinstance(given, Iterable) and not isinstance(given, str):
        return list(given)
    return [given]


def as_id(given: object) -> str:
    """As it is stored. pandas makes floats of whole numbers that stand beside a missing one."""
    return str(given).removesuffix(".0") if isinstance(given, float) else str(given)


def as_path(given: PathLike) -> Path:
    return Path(given).expanduser()


def moment(given: datetime | date | str, name: str) -> datetime:
    """A time with no zone is local."""
    try:
        return datetime.fromisoformat(str(given)).astimezone()
    except ValueError:
        raise UsageError(
            f"{option(name)} takes a date such as 2027-03-03, or 2027-03-03T14:00+08:00."
        ) from None
