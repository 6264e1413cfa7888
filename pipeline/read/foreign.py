"""What labelmill does not read. It is refused by name, lest its lines pass for texts."""

import re
from collections import Counter

from pipeline.read.sources import Source
from warehouse.errors import UserError
from warehouse.wording import option

_AS_TABLE = "Save its texts and labels as CSV or JSON Lines, and load that."
_BY_BYTES = {
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a|(?s:.{257})ustar": (
        "an archive",
        "Only gzip and ZIP are read as they are, so unpack it first.",
    ),
    rb"%PDF-": ("a PDF", _AS_TABLE),
    rb"SQLite format 3\0": ("a SQLite database", _AS_TABLE),
    rb"ARROW1|\xff\xff\xff\xff": ("an Arrow file", "Save it as Parquet, and load that."),
    rb"\x80[\x02-\x05]": ("a pickle", "Save it as Parquet, and load that."),
}
# Each has its endings, and a pattern for its first lines.
_BY_TEXT = {
    "a web page or XML, perhaps from a failed download": (
        {".xml", ".html"},
        r"\A<(!doctype html|html|\?xml)",
    ),
    "an ARFF file": ({".arff"}, r"^@relation\s[\s\S]*^@attribute\s"),
    "YAML": ({".yml", ".yaml"}, r"\A(%YAML|---\n\w+:)|^nlu:\n- "),
    "Rasa's Markdown": (set(), r"^## intent:\S+\n- "),
    "an RTF document": ({".rtf"}, r"\A{\\rtf"),
    "a SQL dump": ({".sql"}, r"\A-- (MySQL|MariaDB) dump|^-- PostgreSQL database dump"),
    "a file of subtitles": ({".srt", ".vtt"}, r"^[\d:.,]{9,} --> [\d:.,]{9,}"),
    "a LIBSVM file, with features in place of texts": (set(), r"\A(\S+( \d+:[-\d.e]+)+\n){2}"),
    "a CoNLL file, with a token a line": (
        {".conll", ".conllu"},
        r"^-DOCSTART-|^# sent_id\b|^(\S+[ \t](\S+[ \t]){0,2}O\n)+\S+[ \t](\S+[ \t]){0,2}B-\S+$",
    ),
}
_LONG_SEPARATORS = ("_!_", "|||", "+++$+++", "###", "@@@", "::", "<sep>", "\x01")
_LEADING_LABEL = re.compile(
    r"([-+]?\d{1,3}|[A-Z]+:[a-z]+|pos(itive)?|neg(ative)?|neutral|spam|ham) "
)


def refuse_foreign_bytes(source: Source) -> None:
    head = source.head(512)
    for signature, (what, advice) in _BY_BYTES.items():
        if re.match(signature, head):
            raise UserError(f"{source.name} is {what}, which labelmill does not read.\n{advice}")


def refuse_foreign_text(source: Source, lines: list[str]) -> None:
    opening = "".join(f"{line[:1000]}\n" for line in lines)
    is_table = source.suffix in {".csv", ".tsv"}
    for what, (suffixes, pattern) in _BY_TEXT.items():
        found = re.search(pattern, opening, re.IGNORECASE | re.MULTILINE)
        # A table's texts may quote anything, further down.
        if source.suffix in suffixes or (found and not (is_table and found.start())):
            raise _refusal(f"{source.name} is {what}, which labelmill does not read.\n{_AS_TABLE}")


def refuse_hidden_columns(source: Source, lines: list[str], width: int) -> None:
    """For a file that would be read with no header."""
    filled = [line for line in lines[:1000] if line.strip()]
    if len(filled) < 6:
        return
    for separator in _LONG_SEPARATORS:
        [(count, rows)] = Counter(line.count(separator) for line in filled).most_common(1)
        if count >= min(width, 2) and rows > 0.9 * len(filled):
            raise _refusal(
                f"{source.name} seems to be a table with {separator!r} between its fields.\n"
                f"Give {option('separator', separator)}."
            )
    starts = [found[1] for found in map(_LEADING_LABEL.match, filled) if found]
    if width == 1 and len(starts) > 0.95 * len(filled) and 2 * len(set(starts)) <= len(starts):
        raise _refusal(
            f'Each line of {source.name} seems to start with a label, such as "{starts[0]}".\n'
            f"Give {option('format', 'labelled')}."
        )


def _refusal(message: str) -> UserError:
    return UserError(f"{message} Or take each line as a text, with {option('format', 'lines')}.")
