"""Decides which columns hold the text, the label, the id and the time."""

import re
from dataclasses import dataclass, field

import polars as pl

from pipeline.models.labels import Labels
from pipeline.read.fields import OBJECT
from pipeline.read.label_cells import LabelReader, are_flags
from pipeline.read.names import KNOWN_NAMES, LABEL_NAMES, TEXT_NAMES, plain_name
from pipeline.read.options import ReadOptions
from pipeline.read.sample import Sample
from warehouse.errors import UserError
from warehouse.wording import option

# A space between letters, or a script that is written without spaces.
_WORDY = r"\p{L}\S*\s+\S*\p{L}|[\p{Han}\p{Hangul}\p{Hiragana}\p{Katakana}\p{Thai}]"
_DATE_OR_FRACTION = r"^\d{1,4}[-/.:]\d{1,2}[-/.:]\d|^-?\d*[.,]\d\d"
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
        self.sample = Sample(name, rows)

    def choose(self, options: ReadOptions) -> Columns:
        remembered = self.expected.remembered if self.named else Columns()
        doc_id = self._carried_over("id", options.id, remembered)
        time = self._carried_over("time", options.time, remembered)
        labels = self.sample.label_columns(options.label) if options.label else []
        if options.text:
            text = [self.sample.require(name, "text") for name in options.text]
        else:
            taken = (doc_id, *labels, time, *filter(self.sample.is_nested, self.sample.columns))
            text = self._text(remembered, [c for c in self.sample.columns if c not in taken])
        rest = [column for column in self.sample.columns if column not in (*text, doc_id, *labels)]
        if options.label is None and remembered.label != "":
            labels = self._labels(remembered, [column for column in rest if column != time])
        orders = (options.day_first, remembered.day_first, self.expected.loaded.day_first)
        day_first = next((order for order in orders if order is not None), None)
        others, parts = [c for c in rest if c not in labels], labels if len(labels) > 1 else []
        return Columns(text, ",".join(labels) or None, doc_id, others, time, day_first, parts)

    def _carried_over(self, role: str, given: str | None, remembered: Columns) -> str | None:
        """The id or the time, which are never guessed. A first night takes over those of `load`."""
        if given is not None:
            return self.sample.require(given, role) if given else None
        if wanted := getattr(remembered, role):
            return self.sample.require(wanted, role, remembered=True)
        loaded = getattr(self.expected.loaded, role)
        return self.sample.find(loaded) if loaded and self.named and not remembered.text else None

    def _text(self, remembered: Columns, free: list[str]) -> list[str]:
        for earlier in (remembered, self.expected.loaded):
            found = [name for name in map(self.sample.find, earlier.text) if name]
            if found and len(found) == len(earlier.text):
                return found
        seen = {plain_name(name) for name in (*remembered.text, *remembered.others)}
        for names in TEXT_NAMES:
            named = [c for c in free if plain_name(c) in names - seen and self._could_be_text(c)]
            if named:
                return [self._longest(named)]
        for name in remembered.text:
            self.sample.require(name, "text", remembered=True)
        fields = self.sample.fields_named(TEXT_NAMES[0] | TEXT_NAMES[1])
        if fields := [name for name in fields if not _ANNOTATED.search(name)]:
            own = [c for c in free if self.sample.share(c, _WORDY) >= 0.3 and not self._is_time(c)]
            return [self._longest([*own, *fields])]
        free = [c for c in free if not any(plain_name(c) in names for names in LABEL_NAMES)]
        candidates = [column for column in free if self.sample.share(column, _WORDY) >= 0.3]
        candidates = [column for column in candidates if not self._is_time(column)]
        if self.named and len(free) > 1:
            candidates = [column for column in candidates if self.sample.length(column) >= 15]
        if not self.named and not candidates:
            candidates = [column for column in free if self._could_be_text(column)] or free[:1]
        if not candidates:
            raise UserError(
                f"{self.name} has no column that looks like text. "
                f"It has: {self.sample.listed}.\nChoose one with {option('text')}."
            )
        return [self._longest(candidates)]

    def _longest(self, candidates: list[str]) -> str:
        """The long column. Another nearly as long, and as varied, makes it a guess."""
        variety = max(self.sample.values(column).n_unique() for column in candidates)
        varied = [c for c in candidates if self.sample.values(c).n_unique() >= 0.6 * variety]
        best = max(varied, key=self.sample.length)
        rivals = [
            column for column in varied if 2 * self.sample.length(column) > self.sample.length(best)
        ]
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
            found = [name for name in map(self.sample.find, earlier.label_columns) if name]
            if found and set(found) <= {*free, *self.sample.fields}:
                if len(found) > 1 and all(map(self._is_flag, found)):  # A class may be new.
                    found += [c for c in free if c not in earlier.others and self._is_flag(c)]
                return list(
                    dict.fromkeys(each for c in found for each in self.sample.with_repeats(c))
                )
        plain, usual = ([c for c in free if plain_name(c) in names] for names in LABEL_NAMES)
        names = frozenset() if self.expected.nightly else LABEL_NAMES[0] | LABEL_NAMES[1]
        fields = self.sample.fields_named(names)
        annotated = [name for name in fields if _ANNOTATED.search(name)]
        few = [c for c in free if self._has_few_values(c) and plain_name(c) not in KNOWN_NAMES]
        may_be_new = self.expected.labelled and not remembered.label
        if (self.expected.labels and not may_be_new) or self.expected.nightly:
            # Tonight's "channel" has few values too. A guess must hold a label that the task has.
            few = [column for column in few if self._holds_a_label(column)]
        if self.expected.nightly:
            usual = [column for column in usual if self._holds_a_label(column)]
        varied = [column for column in few if self.sample.values(column).n_unique() > 1]
        candidates = plain or usual or annotated or fields + varied or few
        if len(candidates) == 1:
            return self.sample.with_repeats(candidates[0])
        return self._flags(candidates, free) if candidates and not self.expected.nightly else []

    def _flags(self, candidates: list[str], free: list[str]) -> list[str]:
        """Several candidates for the label are one too many, unless each is a label's flag."""
        flags = list(filter(self._is_flag, free))
        only_flags = set(candidates) <= set(flags)
        if only_flags and (self.expected.label_separator or self._are_one_hot(flags)):
            return flags
        advice = f"Choose one with {option('label')}, or none with {option('label', '')}."
        if len(flags) > 1:
            named = "" if only_flags else f" and {option('label', ','.join(flags))}"
            advice += f" If each is a label's flag, give {option('multi_label', ',')}{named}."
        raise UserError(
            f"In {self.name}, any of these could be the label: {', '.join(candidates)}.\n{advice}"
        )

    def _is_flag(self, column: str) -> bool:
        values = self.sample.values(column)
        return (
            len(values) > 0
            and are_flags(values)
            and not self.sample.share(column, _DATE_OR_FRACTION)
        )

    def _are_one_hot(self, flags: list[str]) -> bool:
        labels = LabelReader(self.name, "\0").read(self.sample.rows, flags)
        return bool(labels.is_in(flags).all())

    def _is_time(self, column: str) -> bool:
        return (
            self.sample.share(column, _DATE_OR_FRACTION) > 0.9 and self.sample.length(column) < 40
        )

    def _could_be_text(self, column: str) -> bool:
        named_so = plain_name(column) in TEXT_NAMES[0]
        return (
            named_so
            or self.sample.values(column).is_empty()
            or self.sample.share(column, r"\p{L}") > 0
        )

    def _has_few_values(self, column: str) -> bool:
        values = self.sample.values(column)
        repeats = 0 < values.n_unique() <= 0.8 * len(values) or self._holds_a_label(column, 1)
        is_short = self.sample.length(column) <= 80 and self.sample.share(column, OBJECT) < 0.9
        return repeats and is_short and not self.sample.share(column, _DATE_OR_FRACTION)

    def _holds_a_label(self, column: str, least: float = 0.3) -> bool:
        lists = Labels((), self.expected.label_separator).lists(self.sample.values(column))
        values = lists.list.first().str.strip_chars()
        return values.is_in(list(self.expected.labels)).sum() >= max(least * len(values), 1)
