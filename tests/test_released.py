"""What a released labelmill wrote opens whole, verifies, and still knows its files."""

import json
import signal
import zipfile
from pathlib import Path

import polars as pl
import pytest
from mill import Mill, read_csv, signalled, texts, traces

import labelmill

RELEASED = Path(__file__).parent / "released" / "format1"


def unpack(folder):
    with zipfile.ZipFile(RELEASED / "warehouse.zip") as file:
        file.extractall(folder)


@pytest.fixture(scope="module")
def migrated(tmp_path_factory):
    mill = Mill(tmp_path_factory.mktemp("released"))
    unpack(mill.folder)
    mill("status")
    return mill


@pytest.fixture
def old(mill, migrated):
    (mill.folder / "inbox").symlink_to(migrated.folder / "inbox")
    return mill.copy_of(migrated)


def inbox_rows(mill, *names):
    return [tuple(row.values()) for name in names for row in read_csv(mill.folder / "inbox" / name)]


def assert_views_are_as_they_were(mill):
    warehouse = labelmill.Warehouse(mill.root)
    views = list((mill.folder / "views").iterdir())
    assert len(views) > 25
    for path in views:
        then = pl.read_parquet(path)
        now = warehouse.sql(f"from {path.stem}").select(then.columns)
        both = [
            rows.with_columns(pl.col(pl.Float64).round(9), pl.col(pl.Datetime).dt.epoch())
            for rows in (then, now)
        ]
        assert sorted(map(str, both[0].rows())) == sorted(map(str, both[1].rows())), path.stem


def test_every_view_shows_what_it_showed(migrated):
    assert_views_are_as_they_were(migrated)


def test_every_scoring_run_of_every_kind_verifies(migrated):
    scorings = migrated.rows(
        "select distinct p.run_id, kind from prediction_history p join models using (model_id)"
    )
    assert len({kind for _, kind in scorings}) == 8
    for run_id, _ in scorings:
        assert migrated.json("verify", run_id)["answers"] > 0


@pytest.mark.parametrize(("name", "model_id"), [("linear.zip", 1), ("cascade.zip", 8)])
def test_an_exported_model_answers_as_it_did(old, name, model_id):
    then = old.rows(
        f"select text, predicted, confidence, status from prediction_history "
        f"where model_id = {model_id}"
    )
    now = labelmill.load_model(RELEASED / name).predict([row[0] for row in then])
    assert now["predicted", "status"].rows() == [(row[1], row[3]) for row in then]
    assert now["confidence"].to_list() == pytest.approx([row[2] for row in then], abs=1e-5)
    assert old.json("import", "fresh", RELEASED / name)["in_production"]


def test_its_files_are_known_and_its_erasures_hold(old):
    before = old.count("document_versions")
    for task, name in [
        *(("support", f"{name}.csv") for name in ("night1", "night2", "night3", "plain")),
        ("keyed", "keyed1.csv"),
        ("keyed", "keyed2.csv"),
        ("several", "several1.csv"),
    ]:
        assert old.json("score", task, f"inbox/{name}", "--max-rejects", 1)[0]["scored"] == 0
    old("load", "support", "inbox/train.csv")
    old("load", "support", "inbox/test.csv", "--split", "test")
    assert old.count("document_versions") == before


def test_its_rows_are_known_in_new_files(old):
    nights = inbox_rows(old, "night1.csv", "night2.csv", "night3.csv")
    whole = old.csv("all.csv", [*nights, ("2026-12-04 09:00:00", "ok")], "time,text")
    [[file]] = [result["files"] for result in old.json("score", "support", whole)]
    assert (file["loaded"], file["known"], file["forgotten"]) == (1, 60, 1)
    longer = old.csv("longer.csv", [*inbox_rows(old, "plain.csv"), *texts(2, 99)], "text")
    assert old.json("score", "support", longer)[0]["scored"] == 2
    assert traces(old, "zornak") == []


def test_what_it_forgot_stays_out_of_longer_files(old):
    longer = [*inbox_rows(old, "gone.csv"), ("2026-12-06 09:00:00", "ok")]
    for path, counts in (
        ("inbox/growing.csv", (8, 1)),
        (old.csv("a.csv", longer, "time,text"), (1, 20)),
    ):
        [file] = old.json("score", "erased", path)[0]["files"]
        assert (file["loaded"], file["forgotten"]) == counts
    again = old.csv("b.csv", [*inbox_rows(old, "growing.csv"), ("ok",)], "text")
    assert old.json("score", "erased", again)[0]["scored"] == 1
    assert traces(old, "talvy") == []


def test_its_replaced_rows_rejects_and_vocabularies_can_be_forgotten(old):
    assert traces(old, "vumbrek")
    doc_id, text = old.rows(
        "select doc_id, text from documents where split = 'test' order by doc_key"
    )[0]
    assert old.count(f"document_versions where text = '{text}'") == 2
    old("forget", "support", "--doc", doc_id, "--yes")
    assert old.count(f"document_versions where text = '{text}'") == 0
    assert traces(old, "vumbrek") == []
    old("forget", "keyed", "--doc", "N-77", "--yes")
    assert old.count("rejects") == 0
    for run_id in old.column("select distinct run_id from prediction_history"):
        old("verify", run_id)


def test_work_goes_on_and_an_older_labelmill_would_refuse(old):
    assert old.json("train", "support", "--promote")["promotion"]["promoted"]
    old("score", "support", old.night("next.csv", 5, 77))
    assert old.value("select format from internal.stamp") > 1
    assert json.loads((old.root / "published" / "manifest.json").read_text())["format"] > 1


@pytest.mark.parametrize(
    ("place", "nth"),
    [
        ("warehouse.migrations.format_of", 4),
        ("warehouse.folder:Folder.install_store", 1),
        ("warehouse.publishing._publish_run", 9),
    ],
)
def test_a_migration_that_is_killed_can_be_run_again(mill, place, nth):
    unpack(mill.folder)
    signalled(mill, place, nth, signal.SIGKILL, "status")
    assert_views_are_as_they_were(mill)
    mill("verify")


def test_training_finds_out_what_was_chosen_for_its_models(old):
    for model_id, chosen in ((4, "model=forest, trees=3."), (1, None)):
        old("promote", "support", model_id, "--force", "--reason", "to start from")
        said = old("train", "support").err
        assert chosen in said if chosen else "Kept" not in said
