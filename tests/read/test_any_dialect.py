"""Any rows, written in any supported way, come back the same."""

import csv
import io
import json
import random

import polars as pl
import pytest

from pipeline.read import decoding, delimited
from pipeline.read.formats import open_table
from pipeline.read.options import ReadOptions
from pipeline.read.sources import open_source

PIECES = [
    *("late parcel", "why me", "退款什么时候能到账", "배송이 너무 늦어요", "🙂", "NA", "007", " "),
    *(",", ";", "|", "\t", '"', '""', "'", "#", "\\", "\n", "\r\n", "\u2028", "\x0c", "=1+1"),
]
LABELS = ["NA", "007", "bug report", "诈骗", "null"]


def any_rows(chance, pieces=PIECES):
    return [
        [
            "".join(chance.choices(pieces, k=chance.randint(0, 6))),
            chance.choice(LABELS),
            str(number),
        ]
        for number in range(chance.randint(1, 60))
    ]


def read_back(path):
    _, table = open_table(open_source(path, path.parent), ReadOptions())
    batches = list(table.batches)
    assert not any(len(batch.rejects) for batch in batches)
    rows = pl.concat(batch.rows for batch in batches)
    return [list(row) for row in rows.iter_rows()], pl.concat(batch.places for batch in batches)[
        "line"
    ].to_list()


@pytest.mark.parametrize("seed", range(200))
def test_quoted_tables(tmp_path, monkeypatch, seed):
    chance = random.Random(seed)
    monkeypatch.setattr(decoding, "BLOCK_BYTES", chance.choice([50, 10**6]))
    rows, content, lines = any_rows(chance), io.StringIO(newline=""), []
    end = chance.choice(["\n", "\r\n", "\r"])
    dialect = {
        "delimiter": chance.choice(",;|\t"),
        "quoting": chance.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    }
    content.write(chance.choice(["", f"Export{end}{end}"]))
    for row in [["Text", "label", "id"], *rows]:
        lines.append(len(io.StringIO(content.getvalue(), newline="").readlines()) + 1)
        written = io.StringIO(newline="")
        csv.writer(written, **dialect).writerow(row)
        content.write(written.getvalue().removesuffix("\r\n") + end * chance.choice([1, 1, 1, 2]))
    path = tmp_path / chance.choice(["a.csv", "a.tsv", "a.txt"])
    path.write_bytes(content.getvalue().encode(chance.choice(["utf-8", "utf-8-sig", "utf-16"])))
    assert read_back(path) == (rows, lines[1:])


@pytest.mark.parametrize("seed", range(50))
def test_tab_separated_files_that_know_no_quoting(tmp_path, seed):
    chance = random.Random(seed)
    rows = any_rows(chance, [piece for piece in PIECES if not set(piece) & set('\t\r\n"')])
    for index, spelling in enumerate(['"Alien" is great', '"unclosed', 'a 15" screen', 'ends so"']):
        rows.insert(chance.randint(0, len(rows)), [spelling, "NA", f"q{index}"])
    path = tmp_path / "a.tsv"
    path.write_bytes("\n".join(map("\t".join, [["text", "label", "id"], *rows])).encode())
    assert read_back(path)[0] == rows


@pytest.mark.parametrize("seed", range(40))
def test_json(tmp_path, seed):
    chance = random.Random(seed)
    rows = any_rows(chance)
    objects = [dict(zip(("text", "label", "id"), row, strict=True)) for row in rows]
    if seed % 2:
        content = json.dumps(objects, indent=chance.choice([None, 1]), ensure_ascii=seed % 4 == 1)
    else:
        content = "\r\n".join(json.dumps(each, ensure_ascii=seed % 4 == 0) for each in objects)
    (tmp_path / "a.json").write_bytes(content.encode())
    assert read_back(tmp_path / "a.json")[0] == rows


@pytest.mark.parametrize("seed", range(30))
def test_damaged_paragraphs_are_read_alike_in_bulk_and_one_by_one(tmp_path, monkeypatch, seed):
    chance, content = random.Random(seed), io.StringIO(newline="")
    rows = any_rows(chance, [*PIECES, *"\n\n\n\n"]) * 3
    content.write("text,label,id\n")
    for row in rows:
        csv.writer(content).writerow(row)
        if chance.random() < 0.03:
            content.write(chance.choice(['"unclosed,a,1\n', 'a 15" screen,b,2\n', '"a\nb",c\n']))
    (path := tmp_path / "a.csv").write_bytes(content.getvalue().encode())

    def read():
        options = ReadOptions(separator=",", quotes=True)
        batches = list(open_table(open_source(path, tmp_path), options)[1].batches)
        found = pl.concat(batch.rows.hstack(batch.places) for batch in batches)
        return found.rows(), pl.concat(batch.rejects for batch in batches).rows()

    with monkeypatch.context() as patch:
        patch.setattr(delimited, "_parse_paragraphs", lambda *_: None)
        expected = read()
    monkeypatch.setattr(decoding, "BLOCK_BYTES", chance.choice([20, 300, 1000]))
    assert read() == expected
    assert len(expected[0]) > 0.8 * len(rows)
