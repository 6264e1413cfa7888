"""What labelling tools, data hubs, spreadsheets and other countries produce."""

import json
import os
import zipfile
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest
import xlsxwriter
from mill import read_csv, tickets
from pyarrow import parquet

import labelmill

EXPORTS = Path(__file__).parents[1] / "exports"
EXPECTED = json.loads((EXPORTS / "expected.json").read_text(encoding="utf-8"))
# Those that are refused, each with the option that its message advises, if that is enough.
REFUSED = {
    "foreign_format.arff": None,
    "foreign_format.yml": None,
    "gbk_euro.csv": ["--encoding", "gbk"],
    "label_first.txt": ["--format", "labelled"],
    "parallel_files": None,
    "split_tree": None,
    "token_per_line.conll": None,
}
ROWS = tickets(12)
PAIRS = "select text, label from documents order by doc_key"


@pytest.mark.parametrize("name", EXPECTED)
def test_each_export_gives_its_rows_or_is_refused_by_name(mill, name):
    expected = EXPECTED[name]
    command = ["load", "t", EXPORTS / name, *expected.get("options", [])]
    if name in REFUSED:
        error = mill.fails(*command)
        assert all(word in error for word in expected["refused_naming"] + (REFUSED[name] or []))
        assert mill.count("documents") == 0
        if not REFUSED[name]:
            return
        command += REFUSED[name]
    mill(*command)
    assert sorted(map(list, mill.rows(PAIRS)), key=str) == sorted(expected["rows"], key=str)
    assert mill.count("rejects") == 0
    if splits := expected.get("splits"):
        assert dict(mill.rows("select split, count(*) from documents group by all")) == splits
    assert [file["loaded"] for file in mill.json(*command)] in ([0], [0, 0])


@pytest.mark.parametrize(
    ("name", "advice"),
    [("one_hot_columns.csv", "--multi-label ,"), ("long_separator.txt", "--separator '_!_'")],
)
def test_a_missing_option_is_named(mill, name, advice):
    assert advice in mill.fails("load", "t", EXPORTS / name)


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (["['a' 'b']", "('b',)", "{'a'}", "[]"], ["a,b", "b", "a", None]),
        (["[0 1 1]", "[0. 0. 0.]", "[True, False, False]"], ["1,2", "none", "0"]),
        (["[3, 12]", "[0]", "[1]"], ["12,3", "0", "1"]),
        (['[{"name": "a", "id": 4}]', '{"a": true, "b": false}'], ["a", "a"]),
        (["[urgent]", "(other)", "a"], ["[urgent]", "(other)", "a"]),
        (["True", "FALSE"], ["true", "false"]),
        (["[tech, urgent]", "(2)"], ["tech,urgent", "(2)"]),
        (["2.0", "2.1"], ["2.0", "2.1"]),
    ],
    ids=range(8),
)
def test_label_cells(mill, cells, labels):
    rows = [(text, cell) for (text, _), cell in zip(ROWS, cells, strict=False)]
    mill("load", "t", mill.csv("a.csv", rows), "--multi-label", ",")
    assert [label for _, label in mill.rows(PAIRS)] == labels


def test_a_frame_and_its_csv_give_the_same_labels(mill):
    warehouse, texts = labelmill.Warehouse(mill.root), ["a b", "c d", "e f"]
    for number, labels in enumerate([[1, None, 3], [True, False, True], [["a"], ["b", "a"], []]]):
        frame = pd.DataFrame({"text": texts, "label": labels})
        frame.to_csv("a.csv", index=False)
        for task, data in ((f"frame{number}", frame), (f"file{number}", "a.csv")):
            warehouse.task(task).load(data, multi_label=",")
    both = "select label from documents where task like '{}%' order by doc_key".format
    assert mill.column(both("frame")) == mill.column(both("file"))


def test_a_label_that_the_task_has_keeps_its_spelling(mill):
    mill("load", "t", mill.csv("a.csv", [("a b", "1.0"), ("c d", "1.5")]))
    mill("load", "t", mill.csv("b.csv", [("e f", "1.0")]))
    assert mill.column("select label from classes order by 1") == ["1.0", "1.5"]


def test_one_hot_columns_need_no_option_and_are_remembered(mill):
    names = ["billing", "bug", "delivery"]
    for number, part in enumerate([ROWS[:9], ROWS[9:]]):
        rows = [(text, *(int(label == name) for name in names)) for text, label in part]
        mill("load", "t", mill.csv(f"{number}.csv", rows, ",".join(["text", *names])))
    mill("load", "t", mill.csv("c.csv", [("a b", 0, 0, 0, 1)], ",".join(["text", *names, "new"])))
    assert mill.rows(PAIRS) == [*ROWS, ("a b", "new")]


def test_flags_however_they_are_spelt(mill):
    flags = [("x", "", "N"), ("", "1", "Y"), ("0", "0", "n"), ("-1", "-1", "-1")]
    rows = [(text, *row) for (text, _), row in zip(ROWS, flags * 2, strict=False)]
    mill("load", "t", mill.csv("a.csv", rows, "text,fee,question,bug"), "--multi-label", ",")
    assert [label for _, label in mill.rows(PAIRS)] == ["fee", "bug,question", "none", None] * 2


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        (lambda label: {"meta": {"tags": ["web"]}, "team": label}, "meta.tags, team"),
        (lambda label: {"label": {"id": len(label), "score": 0.9}}, "objects"),
    ],
)
def test_what_might_not_be_the_label_is_refused(mill, fields, cause):
    lines = [json.dumps({"text": text, **fields(label)}) for text, label in ROWS]
    assert cause in mill.fails("load", "t", mill.file("a.jsonl", "\n".join(lines)))


def test_nested_fields_go_by_dotted_names_and_suggestions_are_no_labels(mill):
    def marked(label, **more):
        return {"result": [{"value": {"choices": [label]}}], **more}

    rows = [
        {
            "data": {"body": text, "meta": {"ticket": f"T{number}"}},
            "predictions": [marked("guess")],
            "annotations": [marked("slip", was_cancelled=True), marked(label)] if number else [],
        }
        for number, (text, label) in enumerate(ROWS)
    ]
    mill("load", "t", mill.file("a.json", json.dumps(rows)), "--id", "data.meta.ticket")
    assert mill.rows(PAIRS) == [(ROWS[0][0], None), *ROWS[1:]]
    mill("train", "t")
    tonight = json.dumps({"data": {"body": "late parcel", "meta": {"ticket": "T99"}}})
    mill("score", "t", mill.file("b.jsonl", tonight))
    assert mill.value("select predicted from predictions where doc_id = 'T99'") == "delivery"


def test_a_hubs_lists_of_class_numbers_get_their_names(mill):
    features = {"labels": {"feature": {"names": ["joy", "fear"], "_type": "ClassLabel"}}}
    about = {"huggingface": json.dumps({"info": {"features": features}})}
    table = pa.table({"text": ["a b", "c d"], "labels": [[0, 1], [1, 0]]}, metadata=about)
    parquet.write_table(table, "a.parquet")
    mill("load", "t", "a.parquet", "--multi-label", ",")
    assert mill.column("select label from documents") == ["fear,joy"] * 2


def test_a_data_sets_folder_has_splits_and_a_readme(mill):
    mill.file("set/README.md", "# A data set\n")
    for number, name in enumerate(["train", "dev", "test"]):
        mill.file(f"set/news.{name}.txt", "".join(f"{t}\t{c}\n" for t, c in tickets(9, number)))
    splits = (
        "select split, count(*) from documents where task = '{}' group by all order by 1".format
    )
    mill("load", "t", "set")
    mill("load", "u", "set/news.t*.txt")
    assert mill.rows(splits("t")) == [("test", 9), ("train", 18)]
    assert mill.rows(splits("u")) == [("test", 9), ("train", 9)]
    assert "--split test" in mill("load", "v", "set/news.test.txt").err
    with zipfile.ZipFile("set.zip", "w") as archive:
        for name in ("train.txt", "test.txt"):
            archive.write(f"set/news.{name}")
    assert "2 files" in mill.fails("load", "w", "set.zip")


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (b"%PDF-1.4\nplain enough\n", "PDF"),
        (b"SQLite format 3\0" + bytes(50), "SQLite"),
        (b"BZh91AY", "archive"),
        (b"1 3:0.5 7:1\n-1 2:1\n1 4:2\n", "LIBSVM"),
        (b"1\n00:00:01,000 --> 00:00:02,000\nHello\n", "subtitles"),
        (b"EU B-ORG\nrejects O\nGerman B-MISC\ncall O\n\n", "token"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_formats_are_refused_by_name(mill, content, name):
    assert name in mill.fails("load", "t", mill.file("a.txt", content))


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1251", "Посылка до сих пор не пришла"),
        ("iso8859_2", "Paczka ciągle nie dotarła, proszę o zwrot. Źle policzyliście żądaną opłatę"),
        ("mac_cyrillic", "Я не могу войти. Посылка до сих пор не пришла, верните деньги"),
        ("cp866", "Посылка до сих пор не пришла, верните деньги"),
        ("cp1252", "Why was I charged £1?"),
        ("cp1256", "لم يصل الطرد حتى الآن"),
        ("cp1254", "Kargo hâlâ gelmedi, ödeme iki kez alındı, teşekkürler"),
        ("big5", "您的帳戶存在異常，請點擊連結驗證身分"),
        ("cp1252", "I can’t pay"),
    ],
)
def test_one_row_in_an_old_encoding_among_english_ones(mill, encoding, text):
    rows = [("first", "x"), (text, "y"), *tickets(300)]
    content = "text\tlabel\n" + "".join(f"{each}\t{label}\n" for each, label in rows)
    mill("load", "t", mill.file("a.tsv", content.encode(encoding)))
    assert mill.rows(PAIRS) == rows


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("mac_roman", "I can’t pay"),
        ("mac_roman", "Paid at a café"),
        ("mac_roman", "Me cobraron mañana"),
        ("cp850", "No puedo iniciar sesión"),
        ("iso8859_15", "Très déçu, prix élevé 5 €"),
    ],
)
def test_a_few_odd_bytes_do_not_pass_for_western_ones(mill, encoding, text):
    path = mill.file("a.tsv", f"text\tlabel\n{text}\ta\n".encode(encoding))
    assert "--encoding" in mill.fails("load", "t", path)
    mill("load", "t", path, "--encoding", encoding)
    assert mill.rows(PAIRS) == [(text, "a")]


def test_english_utf8_with_one_damaged_byte_costs_one_row(mill):
    mill("load", "t", mill.file("a.csv", "text,label\nit’s late,a\n".encode() + b"caf\xe9,b\n"))
    assert (mill.rows(PAIRS), mill.count("rejects")) == ([("it’s late", "a")], 1)


def test_an_earlier_file_tells_the_encoding_of_a_damaged_one(mill):
    rows = [f"{text},{label}\n" for text, label in EXPECTED["long_separator.txt"]["rows"]]
    whole, damaged = ("text,label\n" + "".join(part) for part in (rows[:9], rows[9:]))
    second = mill.file("b.csv", damaged.encode("gbk") + b"\xff\xd6,x\n")
    assert "--encoding" in mill.fails("load", "t", second)
    mill("load", "t", mill.file("a.csv", whole.encode("gbk")))
    mill("load", "t", second)
    assert [f"{text},{label}\n" for text, label in mill.rows(PAIRS)] == rows
    joined = mill.file("c.csv", whole.encode("gbk") + rows[9].encode())
    assert "two encodings" in mill.fails("load", "u", joined)


def test_a_workbooks_cells_are_as_excel_shows_them_and_errors_are_rejects(mill):
    shown = [
        (0.395833333333, "hh:mm", "09:30"),
        (0.89590277777, "h:mm:ss AM/PM", "9:30:06 PM"),
        (1.5, "[h]:mm", "36:00"),
        (1.2e-10, "General", "1.2E-10"),
        (0.0000123456789, "General", "0.0000123456789"),
        (1234567890123450000, "0", "1234567890123450000"),
        (123, "00000", "00123"),
        (7, "General", "7"),
    ]
    with xlsxwriter.Workbook(mill.folder / "a.xlsx") as book:
        sheet = book.add_worksheet()
        for line, row in enumerate([("text", "label", "other"), *ROWS]):
            sheet.write_row(line, 2, row)
        for line, (number, code, _) in enumerate(shown, 1):
            sheet.write_number(line, 4, number, book.add_format({"num_format": code}))
        sheet.write_formula(9, 4, "=1/0", None, "#DIV/0!")
        sheet.write_formula(10, 2, "=NA()", None, "#N/A")
        sheet.write_formula(11, 3, "=A1", None, "")
        sheet.write_formula(12, 3, "=A1", None, "delivery")
    mill("load", "t", "a.xlsx")
    others = mill.column("select extra ->> 'other' from documents order by line")
    assert others == [*(text for *_, text in shown), "#DIV/0!", ""]
    assert mill.rows("select line, reason from rejects order by line") == [
        (11, 'has the error #N/A in "text"'),
        (12, 'has a formula with no saved value in "label"'),
    ]


def test_errors_in_an_old_workbook_are_rejects_too(mill):
    mill("load", "t", Path(__file__).with_name("errors.xls"))
    assert mill.rows(PAIRS) == [("hi there", "a"), ("z", None)]
    assert mill.column("select line from rejects order by line") == [3, 4]


def test_ids_that_look_like_formulas_come_back_as_they_went_out(trained):
    ids = ["-Nq3x", "@anna", "'=odd"]
    night = trained.csv("a.csv", [(each, "late parcel") for each in ids], "id,text")
    trained("score", "t", night, "--id", "id", "--output", "out.csv")
    written = [(row["doc_id"], "bug") for row in read_csv(trained.folder / "out.csv")]
    trained("label", "t", trained.csv("back.csv", written, "doc_id,label"))
    assert set(trained.column("select doc_id from predictions where label = 'bug'")) == set(ids)


def test_a_user_dictionarys_words_match_whatever_their_case(mill):
    mill("load", "t", mill.csv("a.csv", [("我的T恤裙坏了", "a"), ("今天天气很好", "b")] * 3))
    mill("train", "t", "--set", "tokenizer=rjieba", "--set", 'user_dictionary=["T恤裙"]')
    assert mill.count("vocabulary where term = 't恤裙'") == 1


def test_tokens_are_kept_after_a_library_has_changed(trained, monkeypatch):
    monkeypatch.setattr("pipeline.text.tokens.library_version", lambda _: "99")
    trained("score", "t", trained.night("a.csv", 5, 2), "--keep-tokens")
    assert trained.count("predictions semi join tokens using (doc_key)") == 5


def test_a_time_zone_that_is_a_rule(trained):
    night = trained.csv("a.csv", [("2027-03-01 10:00", "late parcel")], "at,text")
    for command in (["score", "t", night, "--time", "at"], ["status"]):
        process = trained.start(*command, env=os.environ | {"TZ": "GMT+08:00"})
        assert (process.communicate()[1], process.returncode) == ("", 0)
    assert trained.value("select epoch(created_at)::bigint % 86400 // 3600 from predictions") == 18


def test_a_path_that_duckdb_cannot_use_is_refused_before_anything_is_made(mill):
    with pytest.raises(labelmill.UserError, match="question mark"):
        labelmill.Warehouse("why?").task("t").load(mill.csv("a.csv", ROWS))
    assert not Path("why?").exists()
