"""Decides how a delimited file is written. The rules are those of docs/input.md."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import TYPE_CHECKING

from pipeline.read.decoding import first_lines, open_text
from pipeline.read.header import Rows, column_names, find_header, named_header
from pipeline.read.options import ReadOptions
from pipeline.read.sources import Source
from pipeline.read.table import BLOCK_BYTES, MAX_TEXT_BYTES
from warehouse.errors import UserError
from warehouse.wording import option

if TYPE_CHECKING:
    from _csv import Reader

# What a one-column file is split at: a control character that texts do not hold.
NO_SEPARATOR = "\x1f"
_SEPARATORS = "\t,;|"
_SPELLED = {"tab": "\t", "\\t": "\t", "none": NO_SEPARATOR}
_SAMPLE_ROWS = 1000

csv.field_size_limit(max(csv.field_size_limit(), MAX_TEXT_BYTES + 1))


@dataclass(frozen=True)
class Dialect:
    separator: str
    quotes: bool = True
    # Whether a space follows each separator, as people type it.
    spaced: bool = False
    # Whether a backslash escapes a quote, as in MySQL's exports.
    escaped: bool = False
    # The lines before the data: titles, and the header.
    skipped_lines: int = 0
    header: list[str] | None = None
    width: int = 1

    @property
    def columns(self) -> list[str]:
        return column_names(self.header, self.width)

    def reader(self, lines: Iterable[str], *, strict: bool = True) -> "Reader":
        return csv.reader(
            lines,
            delimiter=self.separator,
            quoting=csv.QUOTE_MINIMAL if self.quotes else csv.QUOTE_NONE,
            skipinitialspace=self.spaced,
            escapechar="\\" if self.escaped else None,
            strict=strict,
        )

    def sample(self, lines: list[str]) -> dict[int, list[str]]:
        """The first rows, by the line that each ends on."""
        reader, rows = self.reader(lines, strict=False), {}
        with suppress(csv.Error):  # A field past the limit. Reading proper will reject its row.
            for row in islice(reader, _SAMPLE_ROWS):
                rows[reader.line_num] = row
        return rows

    def rows(self, lines: list[str]) -> Rows:
        return list(self.sample(lines).values())


def decide_dialect(source: Source, encoding: str, options: ReadOptions) -> Dialect:
    lines = first_lines(source, encoding)
    hint = re.fullmatch(r'"?sep=(.)"?\s*', lines[0]) if lines else None
    if hint:  # Excel's own way to name the separator.
        lines[0] = "\n"
    given = options.separator or (hint[1] if hint else None)
    dialect = Dialect(_checked(given) if given else _separator(lines, source.suffix, options))
    dialect = replace(dialect, spaced=_is_spaced(dialect, lines))
    dialect = replace(dialect, width=_usual_width(dialect.rows(lines))[0])
    if options.quotes is not None:
        dialect = replace(dialect, quotes=options.quotes)
    elif dialect.separator == NO_SEPARATOR and source.suffix not in {".csv", ".tsv"}:
        dialect = replace(dialect, quotes=False)
    else:
        dialect = _with_quoting(dialect, source, encoding)
    sample = dialect.sample(lines)
    header = find_header(list(sample.values()), options)
    return replace(
        dialect,
        skipped_lines=list(sample)[header.start - 1] if header.start else int(bool(hint)),
        header=header.cells,
        width=len(header.cells) if header.cells else _usual_width(list(sample.values()))[0],
    )


def is_long_separator(given: str | None) -> bool:
    return given is not None and len(_SPELLED.get(given, given).encode()) > 1


def _checked(given: str) -> str:
    separator = _SPELLED.get(given, given)
    if len(separator.encode()) != 1 or separator in '"\r\n':
        raise UserError(f"{option('separator')} cannot be a quote or a line break.")
    return separator


def _separator(lines: list[str], suffix: str, options: ReadOptions) -> str:
    """The one that reveals a header, or else the one that splits the most rows evenly."""
    evenness = {}
    for separator in _SEPARATORS:
        rows = Dialect(separator).rows(lines)
        width, share = _usual_width(rows)
        header = named_header(rows, options)
        names = [] if header is None else rows[header]
        # "hello, message, please" is prose, unless the other lines are split the same way.
        if len(names) > 1 and (len(names) == width or not any(n.startswith(" ") for n in names)):
            return separator
        if separator == "\t" and share < 1:  # A stray quote may have merged the sample's rows.
            width, share = _usual_width(Dialect(separator, quotes=False).rows(lines))
        expected = separator == "\t" or suffix == ".csv"
        labelled = _has_labels(rows, width)
        if separator != "\t" and _is_prose(rows):
            # "Sorry, wrong number" is one text. A table typed with spaces ends in its labels.
            expected, labelled = (
                False,
                labelled and _has_labels([row[-1:] for row in rows], 1) and suffix == ".csv",
            )
        if width > 1 and (share > 0.5 if expected else share > 0.9 and labelled):
            evenness[separator] = (share, labelled)
    if not evenness or named_header(Dialect(NO_SEPARATOR).rows(lines[:1]), options) == 0:
        return NO_SEPARATOR
    return max(evenness, key=lambda separator: evenness[separator])


def _usual_width(rows: Rows) -> tuple[int, float]:
    """The commonest number of fields, and the share of rows that have it."""
    widths = Counter(len(row) for row in rows if "".join(row).strip())
    width = max(widths, key=lambda width: (widths[width], width), default=1)
    return width, widths[width] / max(widths.total(), 1)


def _has_labels(rows: Rows, width: int) -> bool:
    """Whether some column has few values, and short ones."""
    columns = zip(*(row for row in rows if len(row) == width), strict=True)
    return any(
        len(set(cells)) <= 0.6 * len(cells) and max(map(len, cells)) <= 60 for cells in columns
    )


def _is_prose(rows: Rows) -> bool:
    later = [cell for row in rows for cell in row[1:] if cell]
    return sum(cell[0] == " " for cell in later) > 0.9 * len(later)


def _is_spaced(dialect: Dialect, lines: list[str]) -> bool:
    """Whether every separator outside quotes, in the first lines, has a space after it."""
    unquoted = re.sub(r'"[^"]*"', "", "".join(lines[:20]))
    spaced = unquoted.count(dialect.separator + " ")
    at_ends = len(re.findall(re.escape(dialect.separator) + r"(?:[\r\n]|$)", unquoted))
    return dialect.separator != "\t" and 0 < spaced == unquoted.count(dialect.separator) - at_ends


def _with_quoting(dialect: Dialect, source: Source, encoding: str) -> Dialect:
    """Whether a quote that opens a field is CSV's quoting, or just a text's first character.

    The evidence is taken from wherever the first such quote is, however late in the file.
    """
    opens = re.compile(f'(?:^|[\r\n]|{re.escape(dialect.separator)} ?)"').search
    lines = []
    with open_text(source, encoding) as file:
        while block := file.read(BLOCK_BYTES // 8) + file.readline():
            if '"' in block and opens(block):
                lines = io.StringIO(block, newline="").readlines()
                lines += file.readlines(BLOCK_BYTES // 8)
                break
    starts = list(islice((i for i, line in enumerate(lines) if opens(line)), _SAMPLE_ROWS))
    plain, escaped = (
        _quoting_balance(replace(dialect, escaped=each), lines, starts) for each in (False, True)
    )
    return replace(dialect, quotes=max(plain, escaped) >= 0, escaped=escaped > max(plain, 0))


def _quoting_balance(dialect: Dialect, lines: list[str], starts: list[int]) -> float:
    """The rows that call for this quoting, less those that break under it."""
    endings = {_last_field(line, dialect) for line in lines if '"' not in line}
    balance, resume = 0.0, 0
    for start in starts:
        if start < resume:
            continue
        reader = dialect.reader(lines[i] for i in range(start, len(lines)))
        fits = False
        with suppress(csv.Error):
            fits = len(next(reader)) == dialect.width
        span = lines[start : start + reader.line_num]
        if fits and not _swallows_rows(span, dialect, endings):
            needed = len(span) > 1 or not _is_row(span[0], dialect) or '""' in span[0]
            balance += 1 if needed else 0.25
            resume = start + len(span)
        elif _is_row(lines[start], dialect):
            balance -= 1
    return balance


def _swallows_rows(span: list[str], dialect: Dialect, endings: set[str]) -> bool:
    """Whether the lines of one quoted text are really rows.

    Texts seldom hold tabs, so with tabs the number of fields tells. With commas, the first line
    must also end as rows without quotes do, that is, in a label.
    """
    if len(span) == 1 or dialect.width == 1 or not all(_is_row(line, dialect) for line in span):
        return False
    return dialect.separator == "\t" or _last_field(span[0], dialect) in endings - {""}


def _is_row(line: str, dialect: Dialect) -> bool:
    return line.count(dialect.separator) == dialect.width - 1


def _last_field(line: str, dialect: Dialect) -> str:
    return line.rstrip().rpartition(dialect.separator)[2]
