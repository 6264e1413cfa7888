"""Nothing that one command commits stops the next, and an exit code tells whether it committed."""

import os
import random
import resource
import shutil
import signal
import time

import duckdb
import pytest
from mill import Mill, signalled, traces

from pipeline.registry import stored
from warehouse import publishing
from warehouse.folder import Folder
from warehouse.runs import Run
from warehouse.store import Store

PRODUCTION = "select model_id from models where in_production"


@pytest.fixture
def scored(trained):
    trained("score", "t", trained.night("a.csv", 20, 2))
    trained("score", "t", trained.csv("b.csv", [("I am zqxjkv",), ("late",)], "text"))
    return trained


def with_little_room(mill, room, *arguments):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    process = mill.start(*arguments, preexec_fn=limit_files)
    errors = process.communicate()[1]
    assert "Traceback" not in errors, errors
    return process.returncode, errors


def test_strays_among_the_published_files_add_no_rows_and_keep_no_secret(scored):
    published = scored.root / "published"
    shutil.copytree(published / "000005", published / "000005 2")
    shutil.copytree(published / "000005", published / "000099")
    (published / "000005" / "._answers.parquet").write_bytes(b"\0\5\26\7")
    (published / ".DS_Store").write_bytes(b"\0")
    assert scored.count("predictions") == 22
    scored("score", "t", scored.night("c.csv", 3, 3))
    scored("verify")
    assert "000005 2" in scored("forget", "t", "--run", 5, "--yes").err
    assert traces(scored, "zqxjkv") == []
    assert scored.count("predictions") == 23


def cut(path):
    os.truncate(path, 100)


@pytest.mark.parametrize(
    ("name", "damage", "mender"),
    [
        ("000005/answers", os.unlink, ["score"]),
        ("000005/answers", cut, ["sql", "select 1"]),
        ("000005/scorings", cut, ["score"]),
        ("000005/run_ends", os.unlink, ["sql", "select 1"]),
        ("000005/run_ends", cut, ["score"]),
        ("000001/sources", os.unlink, ["sql", "select 1"]),
    ],
)
def test_a_lost_or_cut_file_is_reported_and_then_mended(scored, name, damage, mender):
    damage(scored.root / "published" / f"{name}.parquet")
    result = scored.json("verify", code=3)
    assert result["run_id"] == 5 and name in str(result["differences"])
    scored(*mender)
    scored("verify")
    assert scored.count("predictions") == 22


def test_verify_finds_a_difference_in_any_run_and_any_table(scored):
    with scored.store() as store:
        store.execute("update record.document_versions set label = 'odd' where doc_key = 7")
    assert "000001/document_versions" in scored("verify", code=3).out


def test_a_file_that_is_damaged_within_gives_advice_that_mends_it(scored):
    path = scored.root / "published" / "000004" / "answers.parquet"
    path.write_bytes(bytes(path.stat().st_size))
    assert str(path) in scored("verify", code=3).out
    assert "Delete that file" in scored.fails("review", "t")
    path.unlink()
    assert scored.count("predictions") == 22


def test_when_publishing_fails_the_work_counts_and_can_be_read(scored, monkeypatch):
    def no_room(*_):
        raise OSError(28, "No space left on device")

    scored("train", "t", "--promote")
    with monkeypatch.context() as patch:
        patch.setattr(publishing, "_publish_run", no_room)
        assert "publishing failed" in scored("rollback", "t").err
        scored("score", "t", scored.night("c.csv", 3, 3))
        assert (scored.value(PRODUCTION), scored.count("predictions")) == (1, 25)
        assert scored.json("status")["tasks"][0]["new"] == 25
    assert scored("status").err == ""
    scored("verify")


@pytest.mark.parametrize("room", [100, 1500, 4000, 30_000, 600_000])
def test_on_a_full_disk_the_exit_code_tells_whether_it_rolled_back(trained, room):
    trained("train", "t", "--promote")
    code, _ = with_little_room(trained, room, "rollback", "t")
    assert (code, trained.value(PRODUCTION)) in {(0, 1), (1, 2)}


@pytest.mark.parametrize(
    "arguments", [["forget", "t", "--run", 5], ["prune", "--before", "2999-01-01"]]
)
def test_erasing_without_room_for_the_copy_changes_nothing(scored, arguments):
    code, errors = with_little_room(scored, 300_000, *arguments, "--yes")
    assert code == 1 and "Nothing was changed" in errors
    assert with_little_room(scored, 300_000, "sql", "select 1") == (0, "")
    assert (scored.count("predictions"), scored.count("erasures")) == (22, 0)


def test_an_erasure_whose_commit_fails_leaves_no_part_of_its_run(scored, monkeypatch):
    def no_room(run, *_):
        monkeypatch.undo()
        run.store.execute("rollback")
        raise duckdb.TransactionException("Failed to commit")

    monkeypatch.setattr(Run, "finish", no_room)
    assert "Nothing was changed" in scored.fails("forget", "t", "--run", 5, "--yes")
    assert scored.json("score", "t")[0]["run_id"] == 6
    assert (scored.count("runs"), scored.count("predictions")) == (6, 22)


def test_a_signal_after_the_commit_is_too_late(trained):
    trained("train", "t", "--promote")
    signalled(
        trained, "warehouse.publishing._publish_run", 1, signal.SIGTERM, "rollback", "t", code=0
    )
    assert trained.value(PRODUCTION) == 1


def test_sigterm_at_any_moment_ends_without_a_word(trained):
    path, stopped = trained.night("a.csv", 30_000, 2), 0
    for step in range(12):
        process = trained.start("score", "t", path, "--output", "out.csv")
        time.sleep(0.1 + 0.08 * step)
        process.terminate()
        assert process.communicate()[1] == ""
        assert process.returncode in {0, 130, -signal.SIGTERM}
        assert not list(trained.folder.glob(".out*"))
        stopped += process.returncode == 130
    assert stopped


def test_a_model_of_any_size_is_published_and_copied_in_little_memory(scored):
    content = random.Random(0).randbytes(10_000_019) * 47
    with Store(Folder.at(scored.root)).run("import", "t") as run:
        checksum = stored._save_file(run, content)
    assert scored("forget", "t", "--run", 5, "--yes").err.count("failed") == 0
    size = f"select sum(octet_length(content)) from record.file_parts where checksum = '{checksum}'"
    assert scored.value(size) == len(content)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another user")
def test_what_root_does_in_a_users_warehouse_stays_that_users(scored):
    for path in [scored.root, *scored.root.rglob("*")]:
        os.chown(path, 4321, 4321)
    scored("forget", "t", "--run", 5, "--yes")
    scored("train", "t")
    signalled(
        scored,
        "warehouse.runs:Run.commit",
        2,
        signal.SIGKILL,
        "score",
        "t",
        scored.night("c.csv", 9, 3),
    )
    assert (scored.root / "store.duckdb.wal").exists()
    assert [path for path in scored.root.rglob("*") if path.stat().st_uid != 4321] == []


def test_a_backup_is_a_warehouse_and_takes_the_place_of_the_one_before(scored, tmp_path):
    copy = Mill(tmp_path / "elsewhere")
    scored("backup", copy.root)
    scored("forget", "t", "--run", 5, "--yes")
    assert copy.count("predictions") == 22
    scored("backup", copy.root)
    assert traces(copy, "zqxjkv") == []
    assert copy.root.stat().st_mode & 0o777 == 0o700
    assert "part of the warehouse" in scored.fails("backup", scored.root / "copy")
    shutil.rmtree(scored.root)
    copy("verify")
    assert copy.json("score", "t", "a.csv")[0]["scored"] == 0


def test_a_backup_never_replaces_other_work(scored, tmp_path):
    copy = Mill(tmp_path / "elsewhere")
    scored("backup", copy.root)
    copy("score", "t", copy.folder.parent / "a.csv")
    assert "no earlier backup" in scored.fails("backup", copy.root)
    assert copy.count("runs") == 6


def test_a_backup_that_is_killed_leaves_the_one_before(scored, tmp_path):
    copy = Mill(tmp_path / "elsewhere")
    scored("backup", copy.root)
    scored("score", "t", scored.night("c.csv", 3, 3))
    signalled(
        scored, "warehouse.folder:Folder.install_store", 1, signal.SIGKILL, "backup", copy.root
    )
    assert copy.count("predictions") == 22


def test_a_copied_store_opens_beside_the_log_of_an_earlier_copy(scored, tmp_path):
    copy = Mill(tmp_path / "elsewhere")
    copy.root.mkdir(parents=True)
    signalled(scored, "warehouse.runs:Run.finish", 1, signal.SIGKILL, "score")
    for _ in range(2):
        for path in scored.root.glob("store.duckdb*"):
            shutil.copy(path, copy.root)
        scored("score", "t", scored.night("c.csv", 3, 3))
    assert (copy.root / "store.duckdb.wal").exists()
    assert copy.count("predictions") == 25


def test_a_store_from_before_an_erasure_is_published_as_it_is(scored):
    earlier = (scored.root / "store.duckdb").read_bytes()
    scored("forget", "t", "--run", 4, "--yes")
    (scored.root / "store.duckdb").write_bytes(earlier)
    assert scored.count("predictions") == 22
    scored("verify")
