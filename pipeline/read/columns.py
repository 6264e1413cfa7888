"""Decides which columns hold the text, the label, the id and the time."""

from dataclasses import dataclass, field

import polars as pl

from pipeline.models.labels import Labels
from pipeline.read.names import KNOWN_NAMES, LABEL_NAMES, TEXT_NAMES, find_name, plain_name
from pipeline.read.options import ReadOptions
from warehouse.errors import UserError
from warehouse.wording import option

_SAMPLE_ROWS = 5000
# A space between letters, or a script that is written without spaces.
_WORDY = r"\p{L}\S*\s+\S*\p{L}|[\p{Han}\p{Hangul}\p{Hiragana}\p{Katakana}\p{Thai}]"
_DATE_OR_FRACTION = r"^\d{1,4}[-/.:]\d{1,2}[-/.:]\d|^-?\d*[.,]\d\d"


@dataclass(frozen=True)
class Columns:
    text: list[str] = field(default_factory=list)
    label: str | None = None
    id: str | None = None
    # The file's other columns, so that a later file cannot pass one of them off as its text.
    others: list[str] = field(default_factory=list)
    time: str | None = None
    day_first: bool | None = None


@dataclass(frozen=True)
class Expectation:
    """What the task already knows about its files."""

    # The columns of the last file given to the same command.
    remembered: Columns = field(default_factory=Columns)
    # Those of its last loaded file, which a nightly file may share.
    loaded: Columns = field(default_factory=Columns)
    labels: frozenset[str] = frozenset()
    label_separator: str | None = None
    # Whether the rows are for scoring, where a label is optional and must never be assumed.
    nightly: bool = False
    # Whether they are for training or testing, and so must have labels, if perhaps new ones.
    labelled: bool = False

    @property
    def familiar_names(self) -> tuple[str, ...]:
        earlier = (self.remembered, self.loaded)
        names = (name for c in earlier for name in (*c.text, c.label, c.id, *c.others))
        return tuple(name for name in names if name)


def as_text(values: pl.Series) -> pl.Series:
    """Any column as text. The 1.0 that pandas makes of a 1 beside a missing value is 1 again."""
    if values.dtype.is_float():
        return values.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if values.dtype.is_nested() or values.dtype == pl.Duration:
        wrapped = values.to_frame("v").to_struct().struct.json_encode()
        return wrapped.str.slice(5).str.strip_suffix("}").replace("null", None).alias(values.name)
    if values.dtype == pl.Binary:
        try:
            return values.cast(pl.String)
        except pl.exceptions.PolarsError:
            return values.bin.encode("hex")
    return values.cast(pl.String)


class ColumnChooser:
    """In order: what the user says, what the task remembers, a usual name, the values' look."""

    def __init__(self, name: str, rows: pl.DataFrame, named: bool, expected: Expectation) -> None:
        self.name, self.named, self.expected = name, named, expected
        self.nested = {name for name, kind in rows.schema.items() if kind.is_nested()}
        step = max(len(rows) // _SAMPLE_ROWS, 1)
        self.values = {
            column.name: as_text(column).str.strip_chars().replace("", None).drop_nulls()
            for column in rows.gather_every(step)
        }

    def choose(self, options: ReadOptions) -> Columns:
        remembered = self.expected.remembered if self.named else Columns()
        doc_id = self._carried_over("id", options.id, remembered)
        time = self._carried_over("time", options.time, remembered)
        label = self.require(options.label, "label") if options.label else None
        if options.text:
            text = [self.require(name, "text") for name in options.text]
        else:
            taken = (doc_id, label, time, *self.nested)
            text = self._text(remembered, [c for c in self.values if c not in taken])
        rest = [column for column in self.values if column not in (*text, doc_id, label)]
        if options.label is None and remembered.label != "":
            label = self._label(remembered, [column for column in rest if column != time])
        orders = (options.day_first, remembered.day_first, self.expected.loaded.day_first)
        day_first = next((order for order in orders if order is not None), None)
        return Columns(text, label, doc_id, [c for c in rest if c != label], time, day_first)

    def find(self, wanted: str) -> str | None:
        return find_name(wanted, self.values)

    def require(self, wanted: str, role: str, remembered: bool = False) -> str:
        if found := self.find(wanted):
            return found
        origin = ", which this task's earlier files had" if remembered else ""
        escape = f", or none with {option(role, '')}" if remembered and role != "text" else ""
        raise UserError(
            f'{self.name} has no column called "{wanted}"{origin}. '
            f"It has: {', '.join(self.values)}.\nChoose one with {option(role)}{escape}."
        )

    def _carried_over(self, role: str, given: str | None, remembered: Columns) -> str | None:
        """The id or the time, which are never guessed. A first night takes over those of `load`."""
        if given is not None:
            return self.require(given, role) if given else None
        if wanted := getattr(remembered, role):
            return self.require(wanted, role, remembered=True)
        loaded = getattr(self.expected.loaded, role)
        return self.find(loaded) if loaded and self.named and not remembered.text else None

    def _text(self, remembered: Columns, free: list[str]) -> list[str]:
        for earlier in (remembered, self.expected.loaded):
            found = [name for name in map(self.find, earlier.text) if name]
            if found and len(found) == len(earlier.text):
                return found
        seen = {plain_name(name) for name in (*remembered.text, *remembered.others)}
        for names in TEXT_NAMES:
            named = [c for c in free if plain_name(c) in names - seen and self._could_be_text(c)]
            if named:
                return [self._longest(named)]
        for name in remembered.text:
            self.require(name, "text", remembered=True)
        free = [c for c in free if not any(plain_name(c) in names for names in LABEL_NAMES)]
        candidates = [column for column in free if self._share(column, _WORDY) >= 0.3]
        if self.named and len(free) > 1:
            candidates = [column for column in candidates if self._length(column) >= 15]
        if not self.named and not candidates:
            candidates = [column for column in free if self._could_be_text(column)] or free[:1]
        if not candidates:
            raise UserError(
                f"{self.name} has no column that looks like text. "
                f"It has: {', '.join(self.values)}.\nChoose one with {option('text')}."
            )
        return [self._longest(candidates)]

    def _longest(self, candidates: list[str]) -> str:
        """The long column. Another nearly as long, and as varied, makes it a guess."""
        variety = max(self.values[column].n_unique() for column in candidates)
        varied = [c for c in candidates if self.values[c].n_unique() >= 0.6 * variety]
        best = max(varied, key=self._length)
        rivals = [column for column in varied if 2 * self._length(column) > self._length(best)]
        if len(rivals) > 1:
            raise UserError(
                f"In {self.name}, any of these could be the text: {', '.join(rivals)}.\n"
                f"Choose with {option('text')}, naming each column that is part of the text."
                + (
                    ""
                    if self.named
                    else f" If its first row names the columns, give {option('header', True)}."
                )
            )
        return best

    def _label(self, remembered: Columns, free: list[str]) -> str | None:
        for earlier in (remembered, self.expected.loaded):
            if earlier.label and (found := self.find(earlier.label)) in free:
                return found
        plain, usual = ([c for c in free if plain_name(c) in names] for names in LABEL_NAMES)
        few = [c for c in free if self._has_few_values(c) and plain_name(c) not in KNOWN_NAMES]
        may_be_new = self.expected.labelled and not remembered.label
        if (self.expected.labels and not may_be_new) or self.expected.nightly:
            # Tonight's "channel" has few values too. A guess must hold a label that the task has.
            few = [column for column in few if self._holds_a_label(column)]
        if self.expected.nightly:
            usual = [column for column in usual if self._holds_a_label(column)]
        varied = [column for column in few if self.values[column].n_unique() > 1]
        candidates = plain or usual or varied or few
        if len(candidates) > 1 and not self.expected.nightly:
            raise UserError(
                f"In {self.name}, any of these could be the label: {', '.join(candidates)}.\n"
                f"Choose one with {option('label')}, or none with {option('label', '')}."
            )
        return candidates[0] if len(candidates) == 1 else None

    def _could_be_text(self, column: str) -> bool:
        named_so = plain_name(column) in TEXT_NAMES[0]
        return named_so or self.values[column].is_empty() or self._share(column, r"\p{L}") > 0

    def _has_few_values(self, column: str) -> bool:
        values = self.values[column]
        repeats = 0 < values.n_unique() <= 0.8 * len(values) or self._holds_a_label(column, 1)
        return repeats and self._length(column) <= 80 and not self._share(column, _DATE_OR_FRACTION)

    def _holds_a_label(self, column: str, least: float = 0.3) -> bool:
        lists = Labels((), self.expected.label_separator).lists(self.values[column])
        values = lists.list.first().str.strip_chars()
        return values.is_in(list(self.expected.labels)).sum() >= max(least * len(values), 1)

    def _share(self, column: str, pattern: str) -> float:
        values = self.values[column]
        return int(values.str.contains(pattern).sum()) / max(len(values), 1)

    def _length(self, column: str) -> float:
        values = self.values[column]
        return int(values.str.len_bytes().sum()) / max(len(values), 1)
