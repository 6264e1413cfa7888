"""Training holds the writer's lock only to read and to commit."""

import signal
import threading

import pytest
from mill import signalled, traces

import labelmill
from pipeline.train import evaluation
from warehouse.folder import Folder
from warehouse.store import Store


@pytest.fixture
def meanwhile(monkeypatch):
    """Calls a function in the middle of the first fit."""

    def arrange(work):
        waiting, real = [work], evaluation.fit

        def fit(examples):
            while waiting:
                waiting.pop()()
            return real(examples)

        monkeypatch.setattr(evaluation, "fit", fit)

    return arrange


def succeeds(mill, *arguments):
    process = mill.start(*arguments, "--wait", 0)
    errors = process.communicate()[1]
    assert process.returncode == 0, errors


@pytest.mark.parametrize(
    "arguments", [["train", "t", "--promote"], ["compare", "t", "--model", "bayes"], ["check", "t"]]
)
def test_others_write_in_the_middle(trained, meanwhile, arguments):
    def write():
        succeeds(
            trained, "score", "t", trained.csv("a.csv", [("n1", "late")], "id,text"), "--id", "id"
        )
        succeeds(trained, "label", "t", trained.csv("fix.csv", [("n1", "bug")], "doc_id,label"))

    meanwhile(write)
    trained(*arguments)
    assert trained.rows("select command, status from runs where run_id > 3 order by run_id") == [
        ("score", "ok"),
        ("label", "ok"),
        (arguments[0], "ok"),
    ]


def test_a_document_forgotten_meanwhile_is_not_in_the_model(trained, meanwhile):
    trained(
        "load",
        "t",
        trained.csv("a.csv", [("n1", "I am zqxjkv", "bug")], "id,text,label"),
        "--id",
        "id",
    )
    meanwhile(lambda: succeeds(trained, "forget", "t", "--doc", "n1", "--yes"))
    assert "starts again" in trained("train", "t").err
    assert traces(trained, "zqx") == traces(trained, "zqxjk") == []
    assert trained.value("select count(distinct checksum) from record.model_files") == 2


def test_a_test_row_forgotten_meanwhile_is_not_evaluated(trained, meanwhile):
    meanwhile(lambda: succeeds(trained, "forget", "t", "--run", 2, "--yes"))
    assert trained("train", "t").err == ""
    assert trained.count("record.evaluated_rows where role = 'test'") == 0


def test_a_label_mended_during_a_check_is_not_doubted(trained, meanwhile):
    trained("check", "t")
    doc_id, suggested = trained.rows(
        "select doc_id, suggested from label_issues where issue = 'likely_wrong'"
    )[0]
    meanwhile(
        lambda: succeeds(
            trained, "label", "t", trained.csv("fix.csv", [(doc_id, suggested)], "doc_id,label")
        )
    )
    trained("check", "t")
    assert doc_id not in trained.column("select doc_id from label_issues")


def test_the_commit_waits_however_long_another_writes(trained, meanwhile):
    held = threading.Event()

    def hold():
        with Store(Folder.at(trained.root)).writer("score"):
            held.set()
            threading.Event().wait(2)

    meanwhile(lambda: threading.Thread(target=hold).start() or held.wait())
    assert labelmill.Warehouse(trained.root, wait=0).task("t").train().model_id == 2


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_a_killed_training_shows_in_runs(trained, number):
    signalled(trained, "pipeline.train.evaluation.fit", 1, number, "train", "t")
    assert trained.rows("select command, status from runs where run_id > 3") == [
        ("train", "interrupted")
    ]


def test_a_training_stopped_in_a_notebook_shows_too(trained, meanwhile):
    meanwhile(lambda: signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        labelmill.Warehouse(trained.root).task("t").train()
    assert trained.column("select status from runs where run_id > 3") == ["interrupted"]
    assert trained.json("train", "t")["model_id"] == 2
