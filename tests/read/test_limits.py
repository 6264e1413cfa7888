"""Inputs at and past the limits, in a process that may not take much memory."""

import gzip
import json
import os
import pty
import random
import resource
import subprocess

import polars as pl
import pytest
import xlsxwriter
from mill import read_csv

from pipeline.models.kind import pack, unpack
from pipeline.models.packing import Packed
from pipeline.registry.archive import Archive, read_archive, write_archive


def capped(mill, *arguments):
    """The exit code and the messages. A crash is a negative code, and takes only that process."""

    def limit_memory():
        resource.setrlimit(resource.RLIMIT_DATA, (6_000_000_000,) * 2)

    process = mill.start(*arguments, preexec_fn=limit_memory)
    errors = process.communicate(timeout=120)[1]
    assert "Traceback" not in errors, errors
    return process.returncode, errors


def test_two_thousand_long_texts_load_and_stop_no_later_command(trained):
    chance = random.Random(0)
    texts = [chance.randbytes(73_500).hex() for _ in range(2000)]
    pl.DataFrame({"text": texts}).write_csv("long.csv")
    assert capped(trained, "load", "long", "long.csv") == (0, "")
    assert "failed" not in trained("forget", "t", "--run", 2, "--yes").err
    assert (
        trained.value("select sum(length(text)) from documents where task = 'long'") == 294_000_000
    )


def test_three_thousand_columns(trained):
    header = ",".join(["text", *(f"answer {number}" for number in range(2999))])
    rows = [(text, *range(2999)) for text in ("late parcel", 'a "refund", please')]
    trained("score", "t", trained.csv("wide.csv", rows, header), "--output", "out.csv")
    assert [row["answer 2998"] for row in read_csv(trained.folder / "out.csv")] == ["2998"] * 2


def far_cell(path):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["text", "late parcel"])
        sheet.write("XFD1048576", "x")


def nested(depth, template="{}"):
    row = '{"text": "late", "more": ' + '{"a": ' * depth + "1" + "}" * (depth + 1)
    return lambda path: path.write_text(template.format(row))


def endless(opening):
    def write(path):
        megabyte = gzip.compress(b"a" * 1_000_000)
        path.write_bytes(gzip.compress(opening) + megabyte * 600)

    return write


@pytest.mark.parametrize(
    ("name", "write", "cause"),
    [
        ("far.xlsx", far_cell, "1,048,576 rows"),
        ("deep.jsonl", nested(300), "levels deep"),
        ("deeper.jsonl", nested(900), "levels deep"),
        ("deep.json", nested(900, "[{}]"), "levels deep"),
        ("deepest.json", nested(5000, "[{}]"), "levels deep"),
        ("line.csv.gz", endless(b"text\n"), "a line of more than"),
        ("line.json.gz", endless(b'[{"text": "'), "a line of more than"),
    ],
)
def test_a_file_past_a_limit_is_refused_and_the_others_are_scored(trained, name, write, cause):
    write(trained.folder / name)
    code, errors = capped(trained, "score", "t", name, trained.night("a.csv", 5, 2))
    assert code == 1 and cause in errors
    assert trained.count("predictions") == 5


def test_a_deep_row_costs_only_itself(trained):
    nested(300, '{{"text": "refund", "more": [[[1]]]}}\n{}')(trained.folder / "a.jsonl")
    trained("score", "t", "a.jsonl", code=3)
    assert (trained.count("predictions"), trained.count("rejects")) == (1, 1)


@pytest.mark.parametrize(
    ("name", "value"),
    [("children", 10**7), ("children", 0), ("terms", -9), ("roots", -1), ("classes", 99)],
)
def test_a_damaged_forest_is_refused(trained, name, value):
    trained("train", "t", "--model", "forest", "--set", "trees=2")
    trained("export", "t", "model.zip", "--model", 2)
    packed = read_archive(trained.folder / "model.zip").packed
    array = unpack(packed.files[f"{name}.npy"])
    array[0] = value
    forged = Packed(packed.card, packed.terms, packed.files | {f"{name}.npy": pack(array)})
    write_archive(Archive(forged, []), trained.folder / "model.zip")
    code, errors = capped(trained, "import", "t", "model.zip")
    assert code == 1 and "damaged" in errors


def test_no_control_character_from_a_text_reaches_a_terminal(trained):
    hostile = "late \x1b]0;title\x07 \x9b2J \u202e parcel"
    path = trained.csv(f"{hostile}.csv", [("1", hostile, hostile)], "id,text,label")
    for arguments in (
        ["score", "t", path, "--id", "id"],
        ["explain", "t", "--doc", 1],
        ["explain", "t", "--doc", 1, "--json"],
        *(
            ["sql", "select text from predictions", "--format", name]
            for name in ("table", "csv", "json", "jsonl")
        ),
        ["sql", "select text::int from predictions"],
    ):
        screen, terminal = pty.openpty()
        process = subprocess.Popen(trained.command(*arguments), stdout=terminal, stderr=terminal)
        os.close(terminal)
        shown = b""
        with pytest.raises(OSError):  # That is how a terminal ends.
            while True:
                shown += os.read(screen, 100_000)
        process.wait()
        assert "title" in shown.decode()
        assert not any(part in shown.decode() for part in ("\x1b]", "\x07", "\x9b", "\u202e"))
    assert json.loads(trained("sql", "select text from predictions", "--json").out) == [
        {"text": hostile}
    ]
