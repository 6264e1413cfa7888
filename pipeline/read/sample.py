"""Some of a table's rows: which columns and fields it has, and what their values look like."""

import re

import polars as pl

from pipeline.read.fields import OBJECT, as_text, field_names, values_of
from pipeline.read.names import TEXT_NAMES, find_name, plain_name
from warehouse.errors import UserError
from warehouse.wording import option

_ROWS, _ROWS_OF_A_FIELD = 5000, 200
_SUGGESTED = re.compile(r"predict|suggest|draft|model", re.IGNORECASE)


class Sample:
    def __init__(self, source: str, rows: pl.DataFrame) -> None:
        self.source, self.columns, self.fields = source, rows.columns, field_names(rows)
        self.rows = rows.gather_every(max(len(rows) // _ROWS, 1))
        self._values: dict[str, pl.Series] = {}

    @property
    def listed(self) -> str:
        return ", ".join([*self.columns, *self.fields[:30]])

    def find(self, wanted: str) -> str | None:
        """A column, or else a field in one."""
        return find_name(wanted, self.columns) or find_name(wanted, self.fields)

    def require(self, wanted: str, role: str, remembered: bool = False) -> str:
        if found := self.find(wanted):
            return found
        origin = ", which this task's earlier files had" if remembered else ""
        escape = f", or none with {option(role, '')}" if remembered and role != "text" else ""
        raise UserError(
            f'{self.source} has no column called "{wanted}"{origin}. '
            f"It has: {self.listed}.\nChoose one with {option(role)}{escape}."
        )

    def label_columns(self, wanted: str) -> list[str]:
        """One that a user names, with its repeats, or several with commas between them."""
        names = wanted.split(",") if "," in wanted and not self.find(wanted) else [wanted]
        return [each for name in names for each in self.with_repeats(self.require(name, "label"))]

    def with_repeats(self, name: str) -> list[str]:
        """It and the columns that had the same name, as we and pandas tell them apart."""
        again = [
            column
            for place, column in enumerate(self.columns, 1)
            if re.fullmatch(rf"{re.escape(name)}(_{place}|\.\d+)", column)
        ]
        return [name, *again]

    def fields_named(self, names: frozenset[str]) -> list[str]:
        """The outermost of those with such a name. What a model has suggested is never meant."""
        found = [
            name
            for name in self.fields
            if plain_name(name.rpartition(".")[2]) in names and not _SUGGESTED.search(name)
        ]
        return [name for name in found if not any(name.startswith(f"{each}.") for each in found)]

    def is_nested(self, column: str) -> bool:
        """Typed so, or written as JSON under a name that does not promise a text."""
        is_json = self.share(column, OBJECT) > 0.9 and plain_name(column) not in TEXT_NAMES[0]
        return is_json or self.rows[column].dtype.is_nested()

    def values(self, name: str) -> pl.Series:
        """As text, without the empty ones."""
        if name not in self._values:
            rows = self.rows if name in self.columns else self.rows.head(_ROWS_OF_A_FIELD)
            cells = as_text(values_of(rows, name)).str.strip_chars()
            self._values[name] = cells.replace("", None).drop_nulls()
        return self._values[name]

    def share(self, name: str, pattern: str) -> float:
        values = self.values(name)
        return int(values.str.contains(pattern).sum()) / max(len(values), 1)

    def length(self, name: str) -> float:
        values = self.values(name)
        return int(values.str.len_bytes().sum()) / max(len(values), 1)
