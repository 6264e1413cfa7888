"""Rows without ids: each real one gets one answer, however the exports overlap."""

import json
import random
from datetime import datetime, timedelta

import polars as pl
import pytest
from mill import read_csv, texts

import labelmill

STOCK = ["ok", "thanks", "ok", "好的", "thank you so much"]


def day(number, size=40, stock=0.6, columns="text"):
    """One day's rows, rich in what everybody writes."""
    chance, start = random.Random(number), datetime(2027, 3, 1) + timedelta(days=number)
    rows = []
    for index, (text,) in enumerate(texts(size, 100 + number)):
        values = {
            "text": chance.choice(STOCK) if chance.random() < stock else text,
            "time": str(start + timedelta(minutes=7 * index)),
            "clock": f"09:{index:02}",
            "date": str(start.date()),
            "ticket": f"T-{number * 1000 + index}",
            "count": index + 1,
            "customer": f"C{chance.randrange(60)}",
            "channel": chance.choice(["web", "app"]),
        }
        values["subject"] = values["text"][:20].upper()
        rows.append(tuple(values[name] for name in columns.split(",")))
    return rows


@pytest.fixture
def deliver(trained):
    def deliver(rows, header="text", *options):
        path = trained.csv("tonight.csv", rows, header)
        return trained.json("score", "t", path, "--text", "text", *options)[0]["scored"]

    return deliver


SHAPES = {
    "cumulative": lambda days: [row for each in days for row in each],
    "newest first": lambda days: [row for each in days for row in each][::-1],
    "newest day first": lambda days: [row for each in days[::-1] for row in each],
    "yesterday and today": lambda days: [row for each in days[-2:] for row in each],
    "today": lambda days: days[-1],
}


@pytest.mark.parametrize("columns", ["text", "time,text", "channel,date,text"])
@pytest.mark.parametrize("shape", SHAPES)
def test_each_real_row_gets_one_answer(trained, deliver, shape, columns):
    days = []
    for number, size in enumerate([40, 25, 60, 30]):
        days.append(day(number, size, columns=columns))
        assert deliver(SHAPES[shape](days), columns, "--output", "out.csv") == size
    output = read_csv(trained.folder / "out.csv")
    stored = dict(trained.rows("select doc_id, text from predictions"))
    assert [stored[row["doc_id"]] for row in output] == [row[-1] for row in SHAPES[shape](days)]
    assert len({row["doc_id"] for row in output}) == len(output)


@pytest.mark.parametrize(
    "columns", ["text", "count,text", "clock,text", "customer,text", "channel,text", "subject,text"]
)
@pytest.mark.parametrize(("stock", "order"), [(0.95, list), (0.7, sorted)])
def test_tonights_ok_is_not_yesterdays(trained, columns, stock, order):
    task = labelmill.Warehouse(trained.root).task("t")
    for number in range(8):
        rows = order(day(number, 50, stock, columns))
        frame = pl.DataFrame(rows, columns.split(","), orient="row")
        assert task.load(frame, text="text").loaded == 50


def test_joined_text_columns_tell_no_rows_apart(trained):
    for number in range(3):
        path = trained.csv("a.csv", day(number, columns="subject,text"), "subject,text")
        assert (
            trained.json("load", "t", path, "--text", "subject", "--text", "text")[0]["loaded"]
            == 40
        )


@pytest.mark.parametrize("columns", ["time,text", "ticket,text", "date,text"])
def test_a_column_that_tells_rows_apart_does_so_in_any_order(deliver, columns):
    rows = []
    for number in range(3):
        rows += day(number, stock=0.9, columns=columns)
        assert deliver(random.Random(number).sample(rows, len(rows)), columns) == 40


def test_a_time_knows_even_one_row_and_the_same_texts_at_other_times_are_new(deliver):
    assert deliver([("2027-03-01 09:00", "ok")], "time,text") == 1
    assert deliver([("2027-03-01 09:00", "ok"), ("2027-03-02 09:00", "ok")], "time,text") == 1
    for date in ("2027-03-03", "2027-03-04"):
        assert deliver([(date, *row) for row in texts(30, 5)], "time,text") == 30


@pytest.mark.parametrize(
    ("size", "place"), [(100, 100), (100, 0), (100, 1), (100, 57), (3, 1), (2, 2)]
)
def test_a_file_sent_again_with_a_row_added(deliver, size, place):
    rows = day(1, size, stock=0.5 if size > 3 else 0)
    deliver(day(0))
    deliver(rows)
    assert deliver([*rows[:place], ("ok",), *rows[place:]]) == 1


@pytest.mark.parametrize("seed", range(5))
def test_rows_added_dropped_and_changed_here_and_there(deliver, seed):
    rows, chance = day(seed, 300, stock=0.3), random.Random(seed)
    deliver(rows)
    for number in range(12):
        place = chance.randrange(len(rows))
        rows[place : place + chance.randint(0, 1)] = [(f"an edit, number {number}",)]
        del rows[chance.choice([i for i, row in enumerate(rows) if "edit" not in row[0]])]
    assert deliver(rows) == sum("edit" in text for (text,) in rows)


def test_parts_followed_by_the_whole_and_the_whole_by_a_part(deliver):
    days = [day(number) for number in range(5)]
    assert [deliver(each) for each in days[1:4]] == [40] * 3
    assert deliver(SHAPES["cumulative"](days)) == 80
    assert deliver(days[4][5:35]) == 0


def test_customers_who_always_say_ok_are_heard_each_night(deliver):
    for seed in range(4):
        regulars = [(1000 + number, "ok") for number in random.Random(seed).sample(range(200), 30)]
        others = [(2000 + 10 * seed + index, text) for index, (text,) in enumerate(texts(10, seed))]
        assert deliver(regulars + others, "customer,text") == 40


def test_a_growing_export_that_is_sorted_by_customer(deliver):
    rows = []
    for number in range(3):
        rows += day(number, stock=0.1, columns="customer,text")
        assert deliver(sorted(rows), "customer,text") == 40


def test_an_export_that_starts_with_one_row_is_soon_known(deliver):
    assert [deliver(texts(size, 2)) for size in range(1, 8)][3:] == [1] * 4


@pytest.mark.parametrize("amount", [4.5, "n/a"])
def test_a_value_that_changes_its_columns_type_hides_no_earlier_row(trained, amount):
    rows = [{"text": text, "amount": index} for index, (text,) in enumerate(texts(10, 2))]
    for more, new in (([], 10), ([{"text": "ok", "amount": amount}], 1)):
        path = trained.file("a.jsonl", "\n".join(map(json.dumps, rows + more)))
        assert trained.json("score", "t", path)[0]["scored"] == new


def test_a_field_that_first_appears_tonight_hides_no_earlier_row(trained):
    rows = pl.DataFrame(day(1, columns="time,text"), ["time", "text"], orient="row")
    task = labelmill.Warehouse(trained.root).task("t")
    task.load(rows)
    longer = pl.concat([rows, pl.DataFrame({"text": ["ok"], "note": ["new"]})], how="diagonal")
    assert task.load(longer).loaded == 1


def test_an_export_is_known_by_its_name_after_many_other_files(trained, deliver, monkeypatch):
    monkeypatch.setattr("pipeline.load.recognizing._MOST_FILES", 2)
    deliver(day(0))
    for number in range(1, 4):
        trained("score", "t", trained.csv(f"{number}.csv", day(number), "text"))
    assert deliver(day(0) + day(9)) == 40


def test_labels_that_arrive_in_a_longer_export_are_filled_in(trained, deliver):
    rows = day(1, columns="time,text")
    deliver([(*row, "") for row in rows[:30]], "time,text,label")
    assert deliver([(*row, "bug") for row in rows], "time,text,label") == 10
    assert trained.count("predictions where label = 'bug'") == 40


def test_append_makes_every_row_new_and_can_be_tried_again(deliver):
    deliver(day(1))
    assert [deliver(day(1) + day(2), "text", "--append") for _ in range(2)] == [80, 0]


def test_replace_retires_one_file_and_names_it(trained, deliver):
    days = [day(number) for number in range(7)]
    for rows in days:
        deliver(rows)
    path = trained.csv("tonight.csv", [*days[4], ("one more",)], "text")
    for _ in range(2):
        notes = trained("score", "t", path, "--replace").err
        assert trained.count("predictions") == 7 * 40 + 1
    assert "tonight.csv, as run 11 loaded it" in notes
    assert trained.count("predictions where run_id = 8") == 0


def test_replacing_the_last_of_a_growing_export_keeps_the_days_before(trained, deliver):
    deliver(day(1))
    deliver(day(1) + day(2))
    assert deliver(day(1) + day(3), "text", "--replace") == 40
    assert trained.count("predictions") == 80


def test_a_first_night_takes_over_the_id_of_load_if_it_has_that_column(mill):
    rows = [(index, *row, "ab"[index % 2]) for index, row in enumerate(texts(20, 1))]
    for task in ("with", "without"):
        mill("load", task, mill.csv("a.csv", rows, "ref,text,label"), "--id", "ref")
        mill("train", task)
    mill("score", "with", mill.csv("b.csv", [("N1", "late parcel")], "Ref,text"))
    mill("score", "without", mill.csv("c.csv", [("late parcel",)], "text"))
    mill("score", "without", "b.csv")
    assert mill.column("select task from predictions where doc_id = 'N1'") == ["with"]
