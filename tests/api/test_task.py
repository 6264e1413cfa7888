"""The Python API, as someone in a notebook uses it."""

import datetime
import inspect
import json
import os
import pty
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import typer
from mill import ROOT, texts, tickets, traces

import cli
import labelmill
from pipeline.api import keywords as labelmill_keywords

SORTS = {"polars": pl.DataFrame, "pandas": pd.DataFrame, "arrow": pa.table}
ANSWER = ["doc_id", "predicted", "confidence", "status", "model_id"]


@pytest.fixture
def task(trained):
    return labelmill.Warehouse(trained.root).task("t")


def night(count, seed):
    return pl.DataFrame(texts(count, seed), ["text"], orient="row")


@pytest.mark.parametrize("sort", SORTS)
def test_frames_go_in_and_the_same_sort_comes_out(mill, sort, capfd):
    bodies, categories = zip(*tickets(90), strict=True)
    warehouse = labelmill.Warehouse(mill.root)
    support = warehouse.task("support")
    labelled = SORTS[sort]({"n": list(range(90)), "body": bodies, "category": categories})
    assert support.load(labelled, text="body", label="category", id="n").loaded == 90
    assert support.train(model="linear", cost=0.5).promotion.promoted
    tonight = SORTS[sort]({"n": [100, 101], "body": ["late parcel", None], "status": [1.5, 2.5]})
    for _ in range(2):
        scored = support.score(tonight, top=2)
        assert type(scored) is type(tonight)
        rows = pl.DataFrame(scored)
        assert rows.columns == [
            "n",
            "body",
            "input_status",
            *ANSWER,
            "label_1",
            "probability_1",
            "label_2",
            "probability_2",
        ]
        assert rows["doc_id", "predicted", "label_1", "input_status"].rows() == [
            ("100", "delivery", "delivery", 1.5),
            ("101", None, None, 2.5),
        ]
    found = warehouse.sql(
        "select doc_id from predictions where task = $task and doc_id in $ids",
        task="support",
        ids=["100", "7"],
    )
    assert found.rows() == [("100",)]
    assert capfd.readouterr() == ("", "")


def test_the_same_rows_are_the_same_in_any_sort_of_frame(task):
    columns = {"text": ["ok", "thanks"], "n": [1, 2]}
    assert [task.load(make(columns)).loaded for make in SORTS.values()] == [2, 0, 0]


def test_pandas_keeps_its_index_its_types_and_every_row(task):
    tonight = pd.DataFrame(
        {
            "text": ["late parcel", 404, "refund", "crash", float("nan")],
            "ref": ["a", "b", None, "d", "e"],
            7: pd.Categorical(list("xyxyx")),
            "day": pd.date_range("2027-03-01", periods=5, tz="Asia/Seoul"),
            "odd": [{"a": 1}, [2], None, object(), 5],
        },
        index=pd.Index([50, 40, 40, 20, 10], name="row"),
    )
    with pytest.raises(labelmill.GateError, match="max_rejects="):
        task.score(tonight, id="ref", time="day")
    task.forget(doc="d", yes=True)
    scored = task.score(tonight, max_rejects=1)
    pd.testing.assert_frame_equal(scored[tonight.columns], tonight, check_column_type=False)
    assert list(scored["status"])[2:] == ["rejected", "erased", "no_evidence"]
    assert task.warehouse.sql(
        "select text, created_at from predictions where doc_id = 'b'"
    ).rows() == [("404", datetime.datetime(2027, 3, 1, 15, tzinfo=datetime.UTC))]
    assert list(task.score(tonight["text"][:2], id="", time="").index) == [50, 40]
    assert list(task.score(tonight[["text"]][:2], id="row")["doc_id"]) == ["50", "40"]
    assert task.score(tonight[:0], id="ref").empty


def test_a_scored_frame_scored_again_adds_nothing_and_brings_nothing_back(trained, task):
    scored = task.score(night(20, 2))
    task.forget(doc=scored["doc_id"][3], yes=True)
    again = task.score(scored[[7, 3, 0]])
    assert again["doc_id"].to_list() == [scored["doc_id"][7], None, scored["doc_id"][0]]
    assert trained.count("prediction_history") == 19


def test_pandas_own_values_are_understood(mill):
    task = labelmill.Warehouse(mill.root).task("t")
    rows = pd.DataFrame(
        {
            "n": [1.0, 2.0, 3.0],
            "text": ["late parcel", "refund", "crash"],
            "label": [["late", "box"], "fee", None],
            "day": pd.period_range("2027-03-01", periods=3),
        }
    )
    task.load(rows, id="n", time="day", multi_label=",")
    assert mill.rows("select label, day(created_at) from documents order by 2") == [
        ("box,late", 1),
        ("fee", 2),
        (None, 3),
    ]
    task.train()
    assert task.model(task.models().to_pandas()["model_id"].max()).classes == ["box", "fee", "late"]
    assert task.forget(doc=rows["n"][2], yes=True).documents == 1
    found = task.warehouse.sql("from documents where doc_id in $ids", ids=pd.Series(["1", "3"]))
    assert len(found) == 1


def test_files_and_stored_texts_come_as_polars(trained, task):
    assert task.score(str(trained.night("a.csv", 5, 2))).columns == ["text", *ANSWER]
    task.load(night(3, 3))
    assert len(task.score()) == 3
    with pytest.raises(labelmill.UserError, match="does not exist"):
        task.score("missing.csv")


def test_the_review_loop_needs_no_file(task):
    task.score(pl.Series(["why is it", "refund crash parcel"]))
    sheet = task.review().to_pandas()
    sheet.loc[0, "label"] = "bug"
    result = task.label(sheet)
    assert (result.changed, result.blank) == (1, 1)
    assert task.train().rows == 301


def test_runs_name_the_call_but_hold_no_text_and_no_forgotten_id(trained, task):
    task.score(pl.DataFrame({"mail": ["zqxjkv@example.org"], "text": ["late"]}), id="mail")
    with pytest.raises(labelmill.UserError, match="yes=True"):
        task.forget(doc="zqxjkv@example.org")
    assert task.forget(doc=["zqxjkv@example.org"], yes=True).done
    assert traces(trained, "zqxjkv") == []
    assert json.loads(trained.value("select arguments from runs where run_id = 4")) == [
        "Task.score",
        "(DataFrame)",
        "id=mail",
    ]


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        (lambda task: task.load(night(3, 2), text="body"), "text="),
        (lambda task: task.load(night(3, 2), split="test"), "label="),
        (lambda task: task.load(night(3, 2), split="dev"), "train, test, new"),
        (lambda task: task.load(night(3, 2), replace=True, append=True), "replace=True"),
        (lambda task: task.load({"text": ["a"]}), "frame"),
        (lambda task: task.score(["late parcel", "a" * 9999]), "Series"),
        (lambda task: task.load(night(3, 2), multi_label=True), "multi_label=','"),
        (lambda task: task.score(since="2027-01-01"), "rescore="),
        (lambda task: task.train(kost=1), '"cost"'),
        (lambda task: task.promote(force=True), "reason="),
        (lambda task: task.prune(before="last year"), "before="),
        (lambda task: task.warehouse.task("other").train(), "load()"),
        (lambda task: task.warehouse.sql("select $a", b=1), "['a']"),
    ],
)
def test_errors_speak_of_keywords(task, call, advice):
    with pytest.raises(labelmill.UserError, match=re.escape(advice)) as error:
        call(task)
    assert "--" not in str(error.value) and "labelmill " not in str(error.value)


def test_only_the_commands_spell_out_a_flag():
    sources = [*ROOT.glob("pipeline/**/*.py"), *ROOT.glob("warehouse/*.py")]
    for path in (
        path for path in sources if "commands" not in path.parts and path.stem != "wording"
    ):
        assert not re.search(
            r'"[^"\n]* (--[a-z]|`labelmill )[^"\n]*"(?!")', path.read_text(encoding="utf-8")
        ), path


def test_a_misspelt_keyword_is_refused(task):
    with pytest.raises(TypeError, match="'encoding'"):
        task.load(night(3, 2), encodng="gbk")


def test_each_command_has_a_method_with_its_options_and_a_docstring():
    spelt_otherwise = {"folder", "wait", "as_json", "task", "paths", "path", "model_id", "target"}
    spelt_otherwise |= {"assignments", "folds", "name", "format"}
    for name, command in typer.main.get_command(cli.application()).commands.items():
        name = {"import": "import_", "predict": "predict_files"}.get(name, name)
        owners = (labelmill.Task, labelmill.Warehouse, labelmill.Model)
        method = next(getattr(owner, name) for owner in owners if hasattr(owner, name))
        assert method.__doc__
        parameters = inspect.signature(method).parameters
        keywords = set(parameters)
        if "options" in parameters:
            keywords |= set(
                getattr(labelmill_keywords, parameters["options"].annotation[7:-1]).__annotations__
            )
        options = {each.name for each in command.params if not each.hidden} - spelt_otherwise
        assert options - keywords <= (
            {"model", "max_rejects"} if name == "predict_files" else set()
        ), name


def test_results_show_in_a_notebook_and_their_text_stays_text(task):
    frame = pl.DataFrame({"<b>text": ["<script>late parcel</script>"]})
    results = [
        task.load(frame, text="<b>text"),
        task.train(),
        task.status(),
        task.explain("<script> parcel"),
    ]
    for result in results:
        shown = result._repr_html_()
        assert "<table" in shown and "<script" not in shown and "<b>" not in shown
    assert "macro_f1" in results[1]._repr_html_()


def test_threads_share_a_warehouse_beside_the_users_own_connection(trained, task):
    def work(seed):
        if seed % 4 == 0:
            return task.train().model_id
        task.score(night(20, seed))
        return task.warehouse.sql("select count(*) from predictions").item()

    task.status()
    with duckdb.connect(trained.root / "query.duckdb", read_only=True) as own:
        with ThreadPoolExecutor(4) as pool:
            assert all(pool.map(work, range(2, 14)))
        assert own.sql("select count(*) from predictions").fetchall() == [(180,)]
        assert task.warehouse.verify().differences.is_empty()
        task.forget(run=2, yes=True)
    assert trained.value("select count(distinct checksum) from record.model_files") == 2


GUEST = """if True:
    import gc, logging, os, random, signal, sys
    import labelmill
    assert not {"polars", "duckdb", "numpy", "typer"} & set(sys.modules)

    def forbidden(*_):
        raise AssertionError("a guest changed the process")

    import numpy, sklearn.svm
    def state():
        return gc.get_threshold(), logging.root.handlers[:], random.getstate(), sys.stdout
    before, os.umask, os._exit = state(), forbidden, forbidden
    handlers = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
    warehouse = labelmill.Warehouse(sys.argv[1])
    warehouse.demo()
    warehouse.task("demo").check()
    warehouse.prune(before="2999-01-01", yes=True)
    assert state() == before
    assert handlers == [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
    assert not {"cli", "typer"} & set(sys.modules)
"""


def test_it_is_a_good_guest(mill):
    screen, terminal = pty.openpty()
    os.set_blocking(screen, False)
    process = subprocess.run(
        [sys.executable, "-c", GUEST, mill.root], cwd=ROOT, stdout=terminal, stderr=terminal
    )
    with pytest.raises(BlockingIOError):
        print(os.read(screen, 100_000).decode())
    assert process.returncode == 0
    assert not (mill.root / "store.duckdb").stat().st_mode & 0o077
