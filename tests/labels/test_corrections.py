import csv

import pytest
import xlsxwriter
from mill import read_csv, tickets

UNSURE = [
    ("1", "refund crash parcel 退款"),
    ("2", "=why is it"),
    ("3", "late parcel courier tracking box"),
]


@pytest.fixture
def sheet(trained):
    trained("score", "t", trained.csv("a.csv", UNSURE, "id,text"), "--id", "id")
    trained("review", "t")
    rows = read_csv(trained.folder / "review.csv")
    assert {row["doc_id"] for row in rows} == {"1", "2"}
    assert not any(row["label"] for row in rows)
    return sorted(rows, key=lambda row: row["doc_id"])


def save(mill, rows, encoding="utf-8-sig", delimiter=","):
    with (mill.folder / "back.csv").open("w", encoding=encoding, newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), delimiter=delimiter)
        writer.writeheader()
        writer.writerows(rows)
    return "back.csv"


@pytest.mark.parametrize(
    "saved_as", [("utf-8-sig", ","), ("gbk", ","), ("utf-16", "\t"), ("utf-8", ";"), "xlsx"]
)
def test_a_correction_shows_at_once_and_is_learnt_from(trained, sheet, saved_as):
    truth = next(label for label in ("bug", "billing") if label != sheet[0]["predicted"])
    sheet[0]["label"] = f" {truth} "
    if saved_as == "xlsx":
        with xlsxwriter.Workbook(path := "back.xlsx") as book:
            page = book.add_worksheet()
            for line, row in enumerate([list(sheet[0]), *(row.values() for row in sheet)]):
                page.write_row(line, 0, row)
    else:
        path = save(trained, sheet, *saved_as)
    result = trained.json("label", "t", path)
    assert (result["changed"], result["blank"]) == (1, 1)
    assert trained.rows("select doc_id, label from errors where role = 'production'") == [
        ("1", truth)
    ]
    assert trained.column("select doc_id from review_queue") == ["2"]
    assert trained.count("drift where measure = 'accuracy'") == 0
    assert trained.json("train", "t")["rows"] == 301


def test_unknown_and_stale_keys_and_new_classes_are_refused(trained, sheet):
    good = sheet[1] | {"label": "bug"}
    assert "line 3" in trained.fails(
        "label", "t", save(trained, [good, sheet[0] | {"key": "k1-0k", "label": "bug"}])
    )
    assert "another label" in trained.fails(
        "label", "t", save(trained, [good, good | {"label": "billing"}])
    )
    error = trained.fails("label", "t", save(trained, [good, sheet[0] | {"label": "biling"}]))
    assert '"billing"' in error and "--new-classes" in error
    trained("score", "t", trained.csv("b.csv", [("1", "edited since")], "id,text"), "--update")
    assert "stale" in trained.fails(
        "label", "t", save(trained, [good, sheet[0] | {"label": "bug"}])
    )
    assert trained.count("label_history where origin <> 'load'") == 0
    assert trained.json("label", "t", save(trained, [good | {"label": "jobs"}]), "--new-classes")[
        "new_classes"
    ] == ["jobs"]


def test_a_test_row_stays_one_and_no_reload_overrides_its_correction(trained):
    doc_id, text = trained.rows(
        "select doc_id, text from documents where split = 'test' and label = 'bug' order by line"
    )[0]
    for _ in range(2):
        trained("label", "t", trained.csv("fix.csv", [(doc_id, "billing")], "doc_id,label"))
    assert trained.column(
        f"select label from label_history where doc_id = '{doc_id}' order by run_id"
    ) == ["bug", "billing"]
    changed = trained.csv("test.csv", tickets(91, seed=1, noise=0.1))
    trained("load", "t", changed, "--split", "test", "--replace")
    assert trained.rows(f"select label, split from documents where text = '{text}'") == [
        ("billing", "test")
    ]


def test_a_filled_sheet_is_not_overwritten_and_an_old_one_undoes_nothing(trained, sheet):
    path = save(trained, [sheet[0] | {"label": "bug"}])
    assert "would be lost" in trained.fails("review", "t", "--output", path)
    trained("label", "t", path)
    trained("label", "t", trained.csv("later.csv", [("1", "billing")], "doc_id,label"))
    assert "labelled since" in trained.fails("label", "t", path)
    trained("review", "t", "--output", path)


def test_a_sheet_that_cannot_be_read_is_not_overwritten(trained, sheet):
    trained("review", "t")
    path = trained.folder / save(trained, [sheet[0] | {"label": "bug"}, sheet[1]])
    content = path.read_bytes().rstrip() + b",a stray note\r\n"
    path.write_bytes(content)
    assert "Line 3" in trained.fails("review", "t", "--output", path)
    assert path.read_bytes() == content
