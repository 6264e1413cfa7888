"""Real processes, side by side and killed."""

import resource
import signal
import time

import duckdb
import pytest
from mill import read_csv, signalled, tickets

from warehouse.folder import Folder
from warehouse.store import Store


def test_an_open_client_blocks_nothing_and_sees_only_whole_runs(trained):
    trained("status")
    seen = set()
    with duckdb.connect(trained.root / "query.duckdb", read_only=True) as client:
        for night in range(4):
            process = trained.start("score", "t", trained.night(f"{night}.csv", 500, night + 2))
            while process.poll() is None:
                seen.add(client.sql("select count(*) from predictions").fetchall()[0][0])
            assert process.communicate()[1] == "" and process.returncode == 0
        assert client.sql("select count(*) from predictions").fetchall() == [(2000,)]
    assert {0, 500, 1000, 1500} <= seen <= {0, 500, 1000, 1500, 2000}


def test_during_a_run_reading_works_and_a_second_writer_is_told_who_holds_the_lock(trained):
    trained("score", "t", trained.night("a.csv", 5, 2))
    with Store(Folder.at(trained.root)).run("train", "t"):
        for arguments in (["sql", "from runs"], ["status"], ["verify"], ["report", "t"]):
            reader = trained.start(*arguments)
            assert reader.communicate()[0] and reader.returncode == 0
        hasty, patient = (trained.start("score", "--wait", seconds) for seconds in (0.2, 60))
        assert "`train` (pid" in hasty.communicate()[1] and hasty.returncode == 1
        assert "Waiting up to 60 s" in patient.stderr.readline()
    patient.communicate()
    assert patient.returncode == 0


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
def test_a_stopped_scoring_keeps_its_chunks_and_the_next_does_the_rest(trained, number):
    arguments = ("score", "t", trained.night("a.csv", 2000, 2), "--output", "out.csv")
    signalled(trained, "warehouse.runs:Run.commit", 4, number, *arguments)
    assert trained.value("select status from runs order by run_id desc limit 1") == "interrupted"
    assert 0 < trained.count("predictions") < 2000
    assert not (trained.folder / "out.csv").exists()
    trained(*arguments)
    assert trained.count("prediction_history") == len(read_csv(trained.folder / "out.csv")) == 2000


@pytest.mark.parametrize(
    ("place", "nth", "arguments"),
    [
        ("warehouse.runs:Run.finish", 1, ["load", "t", "more.csv"]),
        ("warehouse.runs:Run.finish", 1, ["train", "t"]),
        ("warehouse.folder:Folder.expose", 3, ["score", "t", "more.csv"]),
        ("pipeline.output.sync", 1, ["score", "t", "more.csv", "--output", "out.csv"]),
        ("warehouse.publishing._publish_run", 1, ["forget", "t", "--run", "2", "--yes"]),
    ],
)
def test_after_a_kill_a_runs_work_is_whole_or_absent(trained, place, nth, arguments):
    trained.csv("more.csv", tickets(30, 7))
    trained("status")
    signalled(trained, place, nth, signal.SIGKILL, *arguments)
    expected = {"score": (420, 30), "forget": (300, 0)}.get(arguments[0], (390, 0))
    assert (trained.count("documents"), trained.count("predictions")) == expected
    assert (trained.count("models"), trained.count("runs")) == (1, 4)
    assert not (trained.folder / "out.csv").exists()
    trained("score", "t", trained.night("next.csv", 3, 9), "--output", "out.csv")
    assert not list(trained.folder.glob(".out*"))


@pytest.mark.parametrize("nth", [2, 3, 4, 30])
def test_a_kill_while_a_warehouse_is_being_made_does_no_harm(mill, nth):
    path = mill.csv("a.csv", tickets(9))
    signalled(mill, "warehouse.database:Database.execute", nth, signal.SIGKILL, "load", "t", path)
    mill("load", "t", path)
    assert mill.count("documents") == 9


def test_kills_at_any_moment_end_with_one_answer_each(trained):
    path = trained.night("a.csv", 20_000, 2)
    trained("status")
    for delay in (0, 0.05, 0.1, 0.15, 0.2, 0.3):
        process = trained.start("score", "t", path)
        while not (trained.root / "store.duckdb.wal").exists() and process.poll() is None:
            time.sleep(0.002)  # The log appears with the run's first row.
        time.sleep(delay)
        process.kill()
        process.communicate()
        trained("status")
    assert trained.count("runs where status = 'interrupted'") >= 2
    trained("score", "t", path)
    assert (
        trained.count("prediction_history")
        == trained.count("documents where split = 'new'")
        == 20_000
    )


@pytest.mark.parametrize("room", [2_000, 300_000])
def test_a_disk_that_takes_no_more_gives_an_error_and_loses_nothing(trained, room):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    path = trained.night("a.csv", 20_000, 2)
    trained("status")
    process = trained.start("score", "t", path, preexec_fn=limit_files)
    errors = process.communicate()[1]
    assert process.returncode == 1 and "Traceback" not in errors, errors
    trained("score", "t", path)
    assert trained.count("prediction_history") == 20_000
