"""Turns label cells, in whatever form a tool has written them, into labels as they are stored."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import polars as pl

from pipeline.read.fields import WITHDRAWN, as_text, is_withdrawn, parsed, values_of
from pipeline.read.names import LABEL_NAMES, plain_name
from warehouse.errors import UserError
from warehouse.wording import option

# The label of a text whose flags are all down. That is an answer too, and must be learnt.
NO_FLAG = "none"
_UP, _DOWN = ("true", "yes", "y", "x", "✓", "是"), ("false", "no", "n", "否")
_FLAGS = dict.fromkeys(_UP, "1") | dict.fromkeys(_DOWN, "0")
# An object of numbers with one of these fields describes one label, and is no set of flags.
_NO_CLASSES = {"id", "score", "confidence", "start"}
_INVISIBLE = " \t\r\n\u00a0\u3000\u200b\ufeff"
# As Python and NumPy print lists, tuples and sets: of quoted texts, or of numbers.
_ITEM = r"""'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)"|(-?\d+\.?\d*|True|False)"""
_PRINTED = re.compile(rf"[\[({{]\s*(?:(?:{_ITEM})(?:[,\s]+|(?=[\])}}])))+[\])}}]")


def trimmed(values: pl.Series) -> pl.Series:
    return values.str.strip_chars(_INVISIBLE).replace("", None)


def are_flags(values: pl.Series) -> bool:
    cells = trimmed(as_text(values))
    return bool((_levels(cells).is_not_null() | (cells == "-1")).filter(cells.is_not_null()).all())


@dataclass(frozen=True)
class LabelReader:
    source: str
    separator: str | None
    # A label that the task has already stays as it is spelt.
    known: Collection[str] = ()

    def read(self, rows: pl.DataFrame, columns: list[str]) -> pl.Series:
        """Text, trimmed, and in a multi-label task sorted and joined. Null where there is none."""
        if not columns:
            return values_of(rows, None)
        cells = [trimmed(as_text(values_of(rows, name))) for name in columns]
        if len(cells) > 1 and all(map(are_flags, cells)):
            labels = self._joined(_raised(columns, cells))
        elif len(cells) == 1 and not cells[0].str.contains(r"^[\[({]").any():
            labels = self._respelt(cells[0])
            labels = self._joined(labels.str.split(self.separator)) if self.separator else labels
        else:
            labels = self._joined(pl.select(pl.concat_list(map(self._lists, cells))).to_series())
        return _as_answered(labels, rows, columns)

    def _respelt(self, cells: pl.Series) -> pl.Series:
        """As a typed column gives them: pandas writes 1.0 and True for 1 and true."""
        distinct = cells.drop_nulls().unique()
        if distinct.str.contains(r"^(?:-?\d+(?:\.0)?|(?i:true|false))$").all():
            new = distinct.filter(~distinct.is_in(list(self.known)))
            return cells.replace(new, new.str.strip_suffix(".0").str.to_lowercase())
        return cells

    def _lists(self, cells: pl.Series) -> pl.Series:
        distinct = cells.drop_nulls().unique()
        values = [cell if cell in self.known else _value(cell) for cell in distinct]
        if _are_vectors([value for value in values if value != []]):
            values = [dict(enumerate(value)) for value in values]
        lists = pl.Series([self._labels(value) for value in values], dtype=pl.List(pl.String))
        pairs = pl.DataFrame({"cell": distinct, "labels": lists})
        found = cells.to_frame("cell").join(pairs, on="cell", how="left", maintain_order="left")
        return found["labels"].fill_null([])

    def _labels(self, value: Any) -> list[str]:
        if isinstance(value, list):
            if self.separator and len(value) > 1:
                self._refuse_separator(value, self.separator)
            return [label for each in value for label in self._labels(each)]
        if not isinstance(value, dict):
            spelt = "" if value is None else _spelt(value)
            return spelt.split(self.separator) if self.separator else [spelt]
        if not value or is_withdrawn(value):
            return []
        is_numeric = all(isinstance(each, int | float | None) for each in value.values())
        if is_numeric and not value.keys() & _NO_CLASSES:
            return [str(key) for key, each in value.items() if (each or 0) >= 0.5] or [NO_FLAG]
        for names in (*LABEL_NAMES, {"name", "value"}):
            if inner := [each for key, each in value.items() if plain_name(key) in names]:
                return self._labels(inner)
        raise UserError(
            f"The labels of {self.source} are objects, with the fields {', '.join(value)}.\n"
            f"Name one with a dot, as in {option('label', f'COLUMN.{next(iter(value))}')}."
        )

    def _refuse_separator(self, labels: list[Any], separator: str) -> None:
        if split := [each for each in labels if isinstance(each, str) and separator in each]:
            raise UserError(
                f'In {self.source}, the label "{split[0]}" has "{separator}" in it.\n'
                f"Choose what no label has, as in {option('multi_label', '|')}."
            )

    def _joined(self, lists: pl.Series) -> pl.Series:
        part = pl.element().str.strip_chars(_INVISIBLE)
        lists = lists.list.eval(part.filter(part != "")).list.unique().list.sort()
        if not self.separator and (lists.list.len() > 1).any():
            raise UserError(
                f"{self.source} gives some texts several labels.\n"
                f"Load it as a multi-label task, with {option('multi_label', ',')}"
            )
        return trimmed(lists.list.join(self.separator or ""))


def _as_answered(labels: pl.Series, rows: pl.DataFrame, columns: list[str]) -> pl.Series:
    """Some tools suggest a label, and note beside it whether a person has accepted that."""
    if "answer" not in rows or "answer" in columns:
        return labels
    answers = as_text(rows["answer"])
    if not answers.is_in(["accept", *WITHDRAWN["answer"]]).all():
        return labels
    if columns == ["accept"]:  # To accept none of the choices is an answer too.
        labels = labels.set(answers.eq_missing("accept") & labels.is_null(), NO_FLAG)
    return labels.set(answers.is_in(WITHDRAWN["answer"]).fill_null(False), None)


def _value(cell: str) -> Any:
    value = parsed(cell)
    if value is cell and _PRINTED.fullmatch(cell) and not re.fullmatch(r"\(\d+\)", cell):
        return [_item(*groups) for groups in re.findall(_ITEM, cell)]
    if value is cell and re.fullmatch(r"\[[^\[\]]+,[^\[\]]+\]", cell):
        return cell[1:-1].split(",")
    return value


def _item(single_quoted: str, double_quoted: str, bare: str) -> str | float:
    if bare:
        return float({"True": "1", "False": "0"}.get(bare, bare))
    return (single_quoted or double_quoted).replace("\\'", "'")


def _spelt(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _are_vectors(values: list[Any]) -> bool:
    """Whether these are flags by position, as in [0, 1, 0, 1], and not lists of class numbers."""
    lengths = {len(value) if isinstance(value, list) else 0 for value in values}
    return (
        len(lengths) == 1
        and min(lengths) > 1
        and all(isinstance(each, int | float) and 0 <= each <= 1 for v in values for each in v)
    )


def _levels(cells: pl.Series) -> pl.Series:
    """Each flag, from 0 to 1. Null where there is none, for which some write -1."""
    levels = cells.str.to_lowercase().replace(_FLAGS).cast(pl.Float64, strict=False)
    return levels.set(~levels.is_between(0, 1).fill_null(False), None)


def _raised(names: list[str], cells: list[pl.Series]) -> pl.Series:
    """For each row, the names of the columns whose flag is up."""
    levels = list(map(_levels, cells))
    ups = [pl.when(each >= 0.5).then(pl.lit(n)) for n, each in zip(names, levels, strict=True)]
    none = pl.when(pl.max_horizontal(levels) < 0.5).then(pl.lit(NO_FLAG))
    return pl.select(pl.concat_list(*ups, none)).to_series()
