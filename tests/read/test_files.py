"""Files as people save them."""

import gzip
import json
from decimal import Decimal
from pathlib import Path

import duckdb
import polars as pl
import pyarrow as pa
import pytest
import xlsxwriter
from mill import ROOT, tickets
from pyarrow import parquet

INPUTS = Path(__file__).parents[1] / "inputs"
EXPECTED = json.loads((INPUTS / "expected.json").read_text(encoding="utf-8"))
ROWS = tickets(12)
CLEAN = "text,label\n" + "".join(f"{text},{label}\n" for text, label in ROWS)
PAIRS = "select text, label from documents order by doc_key"


@pytest.mark.parametrize("name", EXPECTED)
def test_each_kind_of_saved_file_gives_its_rows(mill, name):
    expected = EXPECTED[name]
    if words := expected.get("refused_naming"):
        error = mill.fails("load", "t", INPUTS / name)
        assert all(word in error for word in words)
        assert mill.count("documents") == 0
        return
    [loaded] = mill.json("load", "t", INPUTS / name)
    rows = [list(row) for row in mill.rows(PAIRS)]
    if "rows" in expected:
        assert sorted(rows) == sorted(expected["rows"])
    else:
        assert len(rows) == expected["count"]
        assert all(row in rows for row in expected["includes"])
    rejected = mill.column("select line from rejects order by line")
    assert rejected == expected.get("rejected_lines", [])
    assert (loaded["loaded"], loaded["rejected"]) == (len(rows), len(rejected))


@pytest.mark.parametrize(
    ("path", "rows", "classes"),
    [
        ("atis/atis.train.w-intent.iob", 4978, 22),
        ("banking77/train.csv", 10003, 77),
        ("clinc150/train.jsonl", 15000, 150),
        ("nsmc/ratings_train.txt", 150000, 2),
        ("thucnews/train.txt", 33590, 10),
        ("fraud_sms/train.txt", 9265, 9),
        ("sogou/train", 2255, 10),
    ],
)
def test_real_corpora_load_with_no_option(mill, corpora, path, rows, classes):
    mill("load", "t", corpora / path)
    assert mill.rows("select count(*), count(distinct label) from documents") == [(rows, classes)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("packed.csv.gz", gzip.compress(CLEAN.encode())),
        ("old_mac.csv", CLEAN.replace("\n", "\r")),
        ("hinted.csv", "sep=|\n" + CLEAN.replace(",", "|")),
        ("spaced.csv", CLEAN.replace(",", ", ")),
        ("joined.csv", CLEAN.replace(ROWS[5][0], "\ufefftext,label\n" + ROWS[5][0])),
        ("margins.csv", "".join(f",{line},,\n" for line in CLEAN.splitlines())),
        ("trailing.csv", CLEAN.replace("bug\n", "bug,\n")),
        ("chinese.csv", CLEAN.replace("text,label", "内容,类别")),
        ("korean.csv", CLEAN.replace("text,label", "내용,분류")),
        ("odd_names.csv", "Ticket export\n\n" + CLEAN.replace("text,label", "verbatim,queue")),
        ("label_first.csv", "".join(f"{label},{text}\n" for text, label in ROWS)),
        (
            "numbered.tsv",
            "".join(f"{i}\t{text}\t {label} \n" for i, (text, label) in enumerate(ROWS)),
        ),
        ("titled.tsv", "Report\t\n\t\n" + "".join(f"{text}\t{label}\n" for text, label in ROWS)),
        ("big_endian.txt", CLEAN.encode("utf-16-be")),
        ("array.json", json.dumps([{"text": t, "label": c} for t, c in ROWS], indent=2)),
        ("wrapped.json", json.dumps({"n": 12, "rows": [{"Text": t, "label": c} for t, c in ROWS]})),
        ("lines.json", "\n".join(json.dumps({"text": t, "label": c}) for t, c in ROWS)),
        ("label_last.txt", "".join(f"{text} __label__{label}\n" for text, label in ROWS)),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_another_form_gives_the_same_rows(mill, name, content):
    mill("load", "t", mill.file(name, content))
    assert mill.rows(PAIRS) == ROWS


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("gbk", "您的账户存在异常，请点击链接验证身份"),
        ("big5", "您的帳戶存在異常，請點擊連結驗證身分"),
        ("cp949", "배우들의 연기가 정말 좋았다"),
        ("shift_jis", "荷物がまだ届いていません。確認してください"),
        ("cp1252", "Le colis n’est pas arrivé à côté – déjà 5 €"),
        ("utf-8", "café 咖啡"),
    ],
)
@pytest.mark.parametrize("plain_rows", [0, 30_000])
def test_the_encoding_is_found_however_late_it_shows(mill, encoding, text, plain_rows):
    content = (
        "text,label\n" + "a plain row that says nothing at all,x\n" * plain_rows + f"{text},y\n" * 6
    )
    mill("load", "t", mill.file("a.csv", content.encode(encoding)))
    assert mill.column("select distinct text from documents where label = 'y'") == [text]


def test_bytes_that_do_not_decode_are_rejected_not_replaced(mill):
    path = mill.file("a.csv", CLEAN.encode() + b"caf\xe9 closed,bug\n")
    mill("load", "t", path, "--encoding", "utf-8")
    assert mill.rows(PAIRS) == ROWS
    assert mill.rows("select line, raw from rejects") == [(14, r"caf\xe9 closed,bug")]


def test_a_character_cut_short_costs_its_row_and_no_other(mill):
    good = (ROOT / "pipeline/demo/tickets.csv").read_bytes()
    mill("load", "t", mill.file("a.csv", good + "退款".encode()[:4] + b",billing\n"))
    assert (mill.count("documents"), mill.count("rejects")) == (168, 1)
    assert mill.count("documents where text = '我忘记密码了'") == 1


def test_a_stray_quote_in_a_quoted_file_costs_one_row(mill):
    quoted = [f'"{text}, sadly",{label}\n' for text, label in ROWS]
    mill(
        "load",
        "t",
        mill.file("a.csv", "text,label\n" + "".join([*quoted[:4], '"cut off,bug\n', *quoted[4:]])),
    )
    assert mill.count("documents") == 12
    assert mill.column("select line from rejects") == [6]


def test_stray_quotes_in_an_unquoted_csv_do_not_merge_rows(mill):
    rows = [*ROWS[:3], ('"never again', "bug"), *ROWS[3:6], ('the screen is 15"', "bug"), *ROWS[6:]]
    mill("load", "t", mill.file("a.csv", "text,label\n" + "".join(f"{t},{c}\n" for t, c in rows)))
    assert mill.rows(PAIRS) == rows


def test_a_label_that_is_also_a_column_name_is_no_header(mill):
    rows = [("nice phone for the price", "review"), ("how do I reset it", "question")] * 3
    mill("load", "t", mill.csv("a.csv", rows, header=""))
    assert mill.rows(PAIRS) == rows


def test_other_columns_are_kept_and_text_columns_are_joined(mill):
    rows = [("007", "Late", "It never came", "x"), ("8", "", "Only a body", "y")]
    mill(
        "load",
        "t",
        mill.csv("a.csv", rows, "id,title,body,label"),
        "--text",
        "title",
        "--text",
        "BODY",
    )
    assert mill.rows("select text, extra ->> 'id', line from documents order by line") == [
        ("Late\nIt never came", "007", 2),
        ("Only a body", "8", 3),
    ]


def test_a_workbook_needs_its_sheet_named_only_if_several_hold_tables(mill):
    with xlsxwriter.Workbook(mill.folder / "a.xlsx") as book:
        book.add_worksheet("notes").write(0, 0, "exported on Monday")
        sheet = book.add_worksheet("表1")
        sheet.write(0, 1, "Tickets")
        for line, row in enumerate([("text", "label"), *ROWS], 2):
            sheet.write_row(line, 1, row)
    assert "表1" in mill("load", "t", "a.xlsx").out
    assert mill.rows(PAIRS) == ROWS
    assert mill.value("select min(line) from documents") == 4
    with xlsxwriter.Workbook(mill.folder / "b.xlsx") as book:
        for month in ("May", "June"):
            book.add_worksheet(month).write_column(0, 0, ["text", f"it is {month}"])
    assert "--sheet" in mill.fails("load", "u", "b.xlsx")
    for month in ("May", "June"):
        mill("load", "u", "b.xlsx", "--sheet", month)
    assert mill.count("documents where task = 'u'") == 2


def test_numbers_in_typed_formats_become_the_labels_that_a_csv_would_give(mill):
    pl.DataFrame({"text": ["a b", "c d", None], "label": [1.0, None, 2.0]}).write_parquet(
        "a.parquet"
    )
    mill("load", "t", "a.parquet")
    mill(
        "load",
        "t",
        mill.file("a.jsonl", '{"text": "e f", "label": 7}\n{"text": "g", "label": "007"}'),
    )
    assert mill.rows(PAIRS) == [("a b", "1"), ("c d", None), ("", "2"), ("e f", "7"), ("g", "007")]


def test_another_duckdb_database_is_read_and_left_alone(mill):
    with duckdb.connect("crm.duckdb") as crm:
        crm.execute(
            "create table tickets (text varchar, label varchar); create table staff (name varchar)"
        )
        crm.executemany("insert into tickets values (?, ?)", ROWS)
    before = Path("crm.duckdb").read_bytes()
    assert "--table" in mill.fails("load", "t", "crm.duckdb")
    assert "only reads" in mill.fails("load", "t", "crm.duckdb", "--query", "delete from tickets")
    mill("load", "t", "crm.duckdb", "--table", "tickets")
    assert mill.json("load", "t", "crm.duckdb", "--query", "from tickets")[0]["known"] == 12
    assert mill.rows(PAIRS) == ROWS
    assert Path("crm.duckdb").read_bytes() == before


def test_standard_input(mill):
    process = mill.start("load", "t", "-", stdin=-1)
    process.communicate(CLEAN)
    assert mill.rows(PAIRS) == ROWS


def test_a_folder_a_class_and_a_folder_of_tables(mill):
    for index, (text, label) in enumerate(ROWS):
        mill.file(f"label=x/classes/{label}/{index}.txt", text)
    mill.file("label=x/classes/.DS_Store", b"\0\1")
    mill("load", "t", "label=x/classes")
    assert sorted(mill.rows(PAIRS)) == sorted(ROWS)
    mill.file("tables/a.csv", CLEAN)
    mill.file("tables/b.jsonl", '{"text": "one more", "label": "bug"}')
    assert [file["loaded"] for file in mill.json("load", "u", "tables")] == [12, 1]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "does not exist"),
        (b"", "is empty"),
        (b"\n\n", "is empty"),
        (b"text,label\n", "no rows"),
        (bytes(range(256)) * 20, "binary"),
        (gzip.compress(CLEAN.encode())[:-20], "gzip"),
        (b"PAR1 and then nothing", "Parquet"),
        (b"PK\x03\x04 and then nothing", "workbook"),
        (b"<!DOCTYPE html>\n<html>Please sign in</html>", "web page"),
        (b"id,created,amount\n1,2020-01-01,5\n2,2020-01-02,6\n", "--text"),
        (CLEAN + "one,field,too many\n" * 11, "probably misread"),
        ("text,label\n" + "".join(f"some words,{n}\n" for n in range(10_001)), "10,000"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_a_bad_file_is_refused_with_its_cause_and_stores_nothing(mill, content, cause):
    good = mill.csv("good.csv", tickets(9, seed=5))
    bad = mill.folder / "bad.csv" if content is None else mill.file("bad.csv", content)
    assert cause in mill.fails("load", "t", good, bad)
    assert mill.count("documents") == 0
    assert mill.column("select status from runs") == ["failed"]


def test_a_text_past_the_limit_is_rejected_and_one_below_it_loads(mill):
    rows = [*ROWS, ("word\n" * 1_900_000, "bug"), ("word " * 2_200_000, "bug")]
    [loaded] = mill.json("load", "t", mill.csv("a.csv", rows))
    assert (loaded["loaded"], loaded["rejected"]) == (13, 1)
    assert "10 MB" in mill.value("select reason from rejects")


def test_load_says_what_it_understood_and_a_dry_run_stores_nothing(mill):
    path = mill.file("a.csv", (CLEAN + "shouting,BUG\n").replace(",", ";"))
    result = mill("load", "t", path, "--dry-run")
    assert all(
        part in result.out for part in ("utf-8", "';'", "label: label", "13 loaded", ROWS[0][0])
    )
    assert "BUG, bug" in result.err
    assert not mill.root.exists()
    mill("load", "t", path)
    assert mill.json("load", "t", path, "--dry-run")[0]["known"] == 13
    assert mill.count("runs") == 1


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("facts.csv", "Subject,Weekly tickets\n\n" + CLEAN),
        ("survey.csv", CLEAN.replace("text,label", "What did you think of us?,Team")),
        ("pandas.csv", CLEAN.replace("text,label", "0,1")),
        ("pattern.csv", "".join(f"{line},^a.*$\n" for line in CLEAN.splitlines())),
        ("columns.json", json.dumps({"text": [t for t, _ in ROWS], "label": [c for _, c in ROWS]})),
        (
            "indexed.json",
            json.dumps(
                {n: dict(enumerate(r[i] for r in ROWS)) for i, n in enumerate(["text", "label"])}
            ),
        ),
        ("split.json", json.dumps({"columns": ["text", "label"], "index": [], "data": ROWS})),
    ],
    ids=lambda value: value if len(value) < 30 else "",
)
def test_what_other_tools_write_gives_the_same_rows(mill, name, content):
    mill("load", "t", mill.file(name, content))
    assert mill.rows(PAIRS) == ROWS


@pytest.mark.parametrize(
    ("name", "content", "rows"),
    [
        (
            "a.csv",
            'text,label\n"您好,谢谢\n卡没到",a\n"您好,谢谢\n扣钱了",b\n',
            [("您好,谢谢\n卡没到", "a"), ("您好,谢谢\n扣钱了", "b")],
        ),
        (
            "a.csv",
            'text,label\n"said \\"no\\" to me",a\n"fine",b\n',
            [('said "no" to me', "a"), ("fine", "b")],
        ),
        (
            "a.csv",
            "label,text\n__label__a,it is late\n__label__b,so slow",
            [("it is late", "__label__a"), ("so slow", "__label__b")],
        ),
        (
            "a.txt",
            "Hi, help me\nHi, it is late\nHi, bye now",
            [("Hi, help me", None), ("Hi, it is late", None), ("Hi, bye now", None)],
        ),
        (
            "a.csv",
            "Sorry, wrong number\nit is late, very bad",
            [("Sorry, wrong number", None), ("it is late, very bad", None)],
        ),
        (
            "a.txt",
            "it is late,no card\nit is lost,no card\n" * 2,
            [("it is late", "no card"), ("it is lost", "no card")] * 2,
        ),
        (
            "a.csv",
            "it is late,\nit is lost,\n,\nit hangs,bug\nit dies,bug",
            [("it is late", None), ("it is lost", None), ("it hangs", "bug"), ("it dies", "bug")],
        ),
        ("a.csv", "Customer Feedback\nit is late\n", [("it is late", None)]),
        (
            "a.json",
            '{"text": "it is late", "label": "a", "comments": [{"text": "ok"}]}',
            [("it is late", "a")],
        ),
    ],
    ids=range(9),
)
def test_files_that_invite_a_misreading(mill, name, content, rows):
    mill("load", "t", mill.file(name, content))
    assert mill.rows(PAIRS) == rows


def test_odd_parquet_columns_are_kept_and_a_bad_byte_costs_one_row(mill):
    columns = {
        "text": [b"it is late", b"caf\xe9"],
        "image": [{"bytes": b"\xff"}, None],
        "at": pa.array([0, 1], pa.timestamp("us", "+05:30")),
        "price": pa.array([Decimal(1), None], pa.decimal256(50, 0)),
    }
    parquet.write_table(pa.table(columns), "a.parquet")
    mill("load", "t", "a.parquet")
    assert mill.rows("select text, extra ->> 'price' from documents") == [("it is late", "1")]
    assert mill.column("select raw from rejects") == [r"caf\xe9"]


def test_folders_that_are_not_a_text_a_file(mill):
    mill.file("imdb/train/pos/1.txt", "good")
    assert "each split" in mill.fails("load", "t", "imdb")
    mill.file("tables/part1.txt", CLEAN.replace(",", "\t"))
    mill("load", "t", "tables")
    assert mill.rows(PAIRS) == ROWS
