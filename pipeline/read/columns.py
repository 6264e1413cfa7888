"""Decides which columns hold the text, the label, the id and the time."""

import re
from dataclasses import dataclass, field

import polars as pl

from pipeline.models.labels import Labels
from pipeline.read.fields import as_text, field_names, values_of
from pipeline.read.label_cells import LabelReader, are_flags
from pipeline.read.names import KNOWN_NAMES, LABEL_NAMES, TEXT_NAMES, find_name, plain_name
from pipeline.read.options import ReadOptions
from warehouse.errors import UserError
from warehouse.wording import option

_SAMPLE_ROWS = 5000
# A space between letters, or a script that is written without spaces.
_WORDY = r"\p{L}\S*\s+\S*\p{L}|[\p{Han}\p{Hangul}\p{Hiragana}\p{Katakana}\p{Thai}]"
_DATE_OR_FRACTION = r"^\d{1,4}[-/.:]\d{1,2}[-/.:]\d|^-?\d*[.,]\d\d"
_OBJECT = r'^(\[\s*)?\{\s*"|^\[\]$|^\{\}$'
_SUGGESTED = re.compile(r"predict|suggest|draft|model", re.IGNORECASE)
_ANNOTATED = re.compile(r"annotat|completion|response", re.IGNORECASE)


@dataclass(frozen=True)
class Columns:
    text: list[str] = field(default_factory=list)
    label: str | None = None
    id: str | None = None
    # The file's other columns, so that a later file cannot pass one of them off as its text.
    others: list[str] = field(default_factory=list)
    time: str | None = None
    day_first: bool | None = None
    # Where the labels are spread over several columns. `label` then joins their names.
    label_parts: list[str] = field(default_factory=list)

    @property
    def label_columns(self) -> list[str]:
        return self.label_parts or ([self.label] if self.label else [])


@dataclass(frozen=True)
class Expectation:
    """What the task already knows about its files."""

    # The columns of the last file given to the same command.
    remembered: Columns = field(default_factory=Columns)
    # Those of its last loaded file, which a nightly file may share.
    loaded: Columns = field(default_factory=Columns)
    labels: frozenset[str] = frozenset()
    label_separator: str | None = None
    encoding: str | None = None
    # Whether the rows are for scoring, where a label is optional and must never be assumed.
    nightly: bool = False
    # Whether they are for training or testing, and so must have labels, if perhaps new ones.
    labelled: bool = False

    @property
    def familiar_names(self) -> tuple[str, ...]:
        earlier = (self.remembered, self.loaded)
        names = (name for c in earlier for name in (*c.text, *c.label_columns, c.id, *c.others))
        return tuple(name for name in names if name)


class ColumnChooser:
    """In order: what the user says, what the task remembers, a usual name, the values' look."""

    def __init__(self, name: str, rows: pl.DataFrame, named: bool, expected: Expectation) -> None:
        self.name, self.named, self.expected = name, named, expected
        self.nested = {name for name, kind in rows.schema.items() if kind.is_nested()}
        step = max(len(rows) // _SAMPLE_ROWS, 1)
        self._sample = rows.gather_every(step)
        self.values = {column.name: _filled(column) for column in self._sample}
        self._columns, self._fields = rows.columns, field_names(rows)
        unnamed = (name for name in rows.columns if plain_name(name) not in TEXT_NAMES[0])
        self.nested |= {name for name in unnamed if self._share(name, _OBJECT) > 0.9}

    @property
    def listed(self) -> str:
        return ", ".join([*self._columns, *self._fields[:30]])

    def choose(self, options: ReadOptions) -> Columns:
        remembered = self.expected.remembered if self.named else Columns()
        doc_id = self._carried_over("id", options.id, remembered)
        time = self._carried_over("time", options.time, remembered)
        labels = self.label_columns(options.label) if options.label else []
        if options.text:
            text = [self.require(name, "text") for name in options.text]
        else:
            taken = (doc_id, *labels, time, *self.nested)
            text = self._text(remembered, [c for c in self._columns if c not in taken])
        rest = [column for column in self._columns if column not in (*text, doc_id, *labels)]
        if options.label is None and remembered.label != "":
            labels = self._labels(remembered, [column for column in rest if column != time])
        orders = (options.day_first, remembered.day_first, self.expected.loaded.day_first)
        day_first = next((order for order in orders if order is not None), None)
        others, parts = [c for c in rest if c not in labels], labels if len(labels) > 1 else []
        return Columns(text, ",".join(labels) or None, doc_id, others, time, day_first, parts)

    def find(self, wanted: str) -> str | None:
        """A column, or else a field in one."""
        if found := find_name(wanted, self._columns) or find_name(wanted, self._fields):
            self.values.setdefault(found, _filled(values_of(self._sample.head(200), found)))
        return found

    def label_columns(self, wanted: str) -> list[str]:
        """One that a user names, with its repeats, or several with commas between them."""
        names = wanted.split(",") if "," in wanted and not self.find(wanted) else [wanted]
        return [each for name in names for each in self._repeats(self.require(name, "label"))]

    def _repeats(self, name: str) -> list[str]:
        """It and the columns that had the same name, as we and pandas tell them apart."""
        places = enumerate(self._columns, 1)
        return [c for at, c in places if re.fullmatch(rf"{re.escape(name)}(_{at}|\.\d+)?", c)] or [
            name
        ]

    def _named_fields(self, names: frozenset[str]) -> list[str]:
        """The outermost of those with such a name. What a model has suggested is never meant."""
        found = [
            name
            for name in self._fields
            if plain_name(name.rpartition(".")[2]) in names and not _SUGGESTED.search(name)
        ]
        outer = [name for name in found if not any(name.startswith(f"{each}.") for each in found)]
        return list(filter(self.find, outer))

    def require(self, wanted: str, role: str, remembered: bool = False) -> str:
        if found := self.find(wanted):
            return found
        origin = ", which this task's earlier files had" if remembered else ""
        escape = f", or none with {option(role, '')}" if remembered and role != "text" else ""
        raise UserError(
            f'{self.name} has no column called "{wanted}"{origin}. '
            f"It has: {self.listed}.\nChoose one with {option(role)}{escape}."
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
        fields = self._named_fields(TEXT_NAMES[0] | TEXT_NAMES[1])
        if fields := [name for name in fields if not _ANNOTATED.search(name)]:
            own = [c for c in free if self._share(c, _WORDY) >= 0.3 and not self._is_time(c)]
            return [self._longest([*own, *fields])]
        free = [c for c in free if not any(plain_name(c) in names for names in LABEL_NAMES)]
        candidates = [column for column in free if self._share(column, _WORDY) >= 0.3]
        candidates = [column for column in candidates if not self._is_time(column)]
        if self.named and len(free) > 1:
            candidates = [column for column in candidates if self._length(column) >= 15]
        if not self.named and not candidates:
            candidates = [column for column in free if self._could_be_text(column)] or free[:1]
        if not candidates:
            raise UserError(
                f"{self.name} has no column that looks like text. "
                f"It has: {self.listed}.\nChoose one with {option('text')}."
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

    def _labels(self, remembered: Columns, free: list[str]) -> list[str]:
        for earlier in (remembered, self.expected.loaded):
            found = [name for name in map(self.find, earlier.label_columns) if name]
            if found and set(found) <= {*free, *self._fields}:
                return list(dict.fromkeys(each for name in found for each in self._repeats(name)))
        plain, usual = ([c for c in free if plain_name(c) in names] for names in LABEL_NAMES)
        fields = self._named_fields(LABEL_NAMES[0] | LABEL_NAMES[1])
        fields = [] if self.expected.nightly else fields
        annotated = [name for name in fields if _ANNOTATED.search(name)]
        few = [c for c in free if self._has_few_values(c) and plain_name(c) not in KNOWN_NAMES]
        few = [c for c in few if self._share(c, _OBJECT) < 0.9]
        may_be_new = self.expected.labelled and not remembered.label
        if (self.expected.labels and not may_be_new) or self.expected.nightly:
            # Tonight's "channel" has few values too. A guess must hold a label that the task has.
            few = [column for column in few if self._holds_a_label(column)]
        if self.expected.nightly:
            usual = [column for column in usual if self._holds_a_label(column)]
        varied = [column for column in few if self.values[column].n_unique() > 1]
        candidates = plain or usual or annotated or fields + varied or few
        if len(candidates) == 1:
            return self._repeats(candidates[0])
        if not candidates or self.expected.nightly:
            return []
        flags = [c for c in free if len(self.values[c]) and are_flags(self.values[c])]
        flags = [c for c in flags if not self._share(c, _DATE_OR_FRACTION)]
        only_flags = set(candidates) <= set(flags)
        if only_flags and (self.expected.label_separator or self._are_one_hot(flags)):
            return flags
        advice = f"Choose one with {option('label')}, or none with {option('label', '')}."
        if len(flags) > 1:
            named = "" if only_flags else f" and {option('label', ','.join(flags))}"
            advice += f" For a flag a label, give {option('multi_label', ',')}{named}."
        raise UserError(
            f"In {self.name}, any of these could be the label: {', '.join(candidates)}.\n{advice}"
        )

    def _are_one_hot(self, flags: list[str]) -> bool:
        labels = LabelReader(self.name, "\0").read(self._sample, flags)
        return bool(labels.is_in(flags).all())

    def _is_time(self, column: str) -> bool:
        return self._share(column, _DATE_OR_FRACTION) > 0.9 and self._length(column) < 40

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


def _filled(column: pl.Series) -> pl.Series:
    return as_text(column).str.strip_chars().replace("", None).drop_nulls()
