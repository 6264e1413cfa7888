"""What analysts ask without a join: the likeliest classes, documents' own dates, other columns."""

import datetime
import json

import polars as pl
import pytest
from mill import read_csv, texts, tickets

from pipeline.read.times import parse_times

RANKED = "select rank, count(*), max(model_id) from prediction_scores group by 1 order by 1"


def test_top_keeps_the_likeliest_classes_of_the_present_answer(trained):
    path = trained.csv("a.csv", [*texts(20, 2), ("ᚠᚢᚦ",)], "text")
    trained("score", "t", path)
    assert trained.rows(RANKED) == []
    for top in (1, 2, 2):
        trained("score", "t", path, "--top", top, "--output", "out.csv")
    assert trained.rows(RANKED) == [(1, 20, 1), (2, 20, 1)]
    assert [row["label_1"] for row in read_csv(trained.folder / "out.csv")] == [
        row["predicted"] for row in read_csv(trained.folder / "out.csv")
    ]
    trained("train", "t", "--promote")
    trained("score", "t", "--rescore", "--top", 99)
    assert trained.rows(RANKED) == [(rank, 20, 2) for rank in (1, 2, 3)]
    assert trained.value("select sum(probability) from prediction_scores") == pytest.approx(
        20, abs=1e-3
    )
    same = "prediction_scores s join predictions p using (doc_key) where rank = 1"
    assert (
        trained.count(f"{same} and s.label = predicted and abs(probability - confidence) < 2e-6")
        == 20
    )
    trained("forget", "t", "--source", path, "--yes")
    assert trained.count("record.answer_scores") == 0


@pytest.mark.parametrize(
    "written",
    [
        "2027-03-04 15:30",
        "2027-03-04T15:30:00.000",
        "2027/3/4 15:30:00",
        "2027年3月4日 15:30",
        "2027年03月04日 下午3:30",
        "2027. 3. 4. 오후 3:30:00",
        "04.03.2027 15:30",
        "4/3/27 3:30 PM",
        "4 Mar 2027 15:30",
        "March 4, 2027 3:30 PM",
    ],
)
def test_a_time_without_a_zone_is_local(written):
    assert (
        parse_times(pl.Series([written]), True).item()
        == datetime.datetime(2027, 3, 4, 15, 30).astimezone()
    )


@pytest.mark.parametrize(
    "written",
    [
        "2027-03-04T15:30:00+09:00",
        "2027-03-04T06:30:00Z",
        "Thu, 04 Mar 2027 06:30:00 GMT",
        1804141800,
        1804141800000,
    ],
)
def test_a_time_with_a_zone_keeps_it(written):
    assert parse_times(pl.Series([written]), None).item() == datetime.datetime(
        2027, 3, 4, 6, 30, tzinfo=datetime.UTC
    )


def test_the_time_column_and_its_order_of_day_and_month_are_remembered(trained):
    def score(name, days, *options, code=0):
        rows = [(day, f"late parcel {name}") for day in days]
        return trained(
            "score", "t", trained.csv(name, rows, "opened,text"), *options, code=code
        ).err

    assert "no date" in score("a.csv", ["soon"], "--time", "opened", code=1)
    assert "--day-first" in score("a.csv", ["01/02/2027"], "--time", "opened", code=1)
    score("a.csv", ["01/02/2027", "13/02/2027"], "--time", "opened")
    assert "no date that could be read" in score("b.csv", ["02/03/2027", "soon", ""])
    assert trained.column("select created_at::date from predictions order by doc_key") == [
        "2027-02-01",
        "2027-02-13",
        "2027-03-02",
        None,
        None,
    ]
    assert '--time ""' in trained.fails("score", "t", trained.night("c.csv", 3, 2))
    trained("score", "t", "c.csv", "--time", "")
    trained("score", "t", trained.night("d.csv", 3, 3))


def test_a_file_is_read_again_for_its_dates_only_when_asked(trained):
    for name, text in (("a.csv", "late"), ("b.csv", "refund")):
        trained("score", "t", trained.csv(name, [("2027-03-01", text)], "opened,text"))
    trained("score", "t", "b.csv", "--time", "opened")
    assert trained.json("score", "t", "a.csv")[0]["scored"] == 0
    assert trained.rows("select text, day(created_at) from predictions order by 1") == [
        ("late", None),
        ("refund", 1),
    ]


def test_errors_and_the_report_by_another_column(trained):
    rows = [(*row, "web") for row in tickets(30, 2)] + [("late parcel box", "bug", "<i>app")] * 2
    trained("score", "t", trained.csv("a.csv", rows, "text,label,Sales/Channel"))
    assert [
        json.loads(extra)
        for extra in trained.column("select extra from errors where role = 'production'")
    ][-1:] == [{"Sales/Channel": "<i>app"}]
    groups = {
        row["value"]: row for row in trained.json("report", "t", "--by", "sales/channel")["by"]
    }
    assert (groups["web"]["scored"], groups["<i>app"]["accuracy"], groups[None]["evaluated"]) == (
        30,
        0,
        390,
    )
    assert "&lt;i&gt;app" in (trained.folder / "report.html").read_text(encoding="utf-8")
    assert "Sales/Channel" in trained.fails("report", "t", "--by", "region")


def test_a_rescored_text_counts_once_in_the_error_rate(trained):
    trained("score", "t", trained.csv("a.csv", tickets(60, 2, noise=0.3)))
    trained("train", "t", "--set", "max_terms=3")
    trained("promote", "t", "--force", "--reason", "a test")
    rate = "select count(*), avg((not correct)::int) from evaluations where role = 'production'"
    truth = "select count(*), avg((label is distinct from predicted)::int) from predictions"
    for command in (["score", "t", "--rescore"], ["rollback", "t"], ["score", "t", "--rescore"]):
        trained(*command)
        assert trained.rows(rate) == trained.rows(truth)
    assert trained.rows(
        "select model_id, count(*) from evaluations where role = 'replaced' group by 1"
    ) == [(2, 60)]
