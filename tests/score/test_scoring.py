import json
import os
import subprocess
import sys
from datetime import date

import polars as pl
import pytest
from mill import read_csv, texts

from pipeline import batches
from pipeline.load import spool
from pipeline.models import probes
from pipeline.read import decoding
from pipeline.score import answering, scoring, selection


def test_every_document_gets_one_answer_and_a_second_time_adds_nothing(trained, monkeypatch):
    monkeypatch.setattr(answering, "CHUNK_ROWS", 50)
    monkeypatch.setattr(batches, "_LEAST_BATCH_BYTES", 1)
    monkeypatch.setattr(selection, "_PAGE_KEYS", 130)
    trained("load", "t", trained.csv("a.csv", [*texts(500, 2), ("",), ("  ",), ("ᚠᚢᚦ",)], "text"))
    assert trained.json("status")["tasks"][0]["pending"] == 503
    assert trained.json("score")[0]["scored"] == 503
    assert trained.json("score")[0]["scored"] == 0
    assert trained.count("prediction_history") == 503
    assert trained.count("predictions where status = 'no_evidence'") == 3
    assert trained.json("status")["tasks"][0]["pending"] == 0


@pytest.mark.parametrize("suffix", [".csv", ".jsonl", ".json", ".parquet"])
def test_output_has_every_row_in_order_with_its_columns_also_on_a_rerun(
    trained, monkeypatch, suffix
):
    monkeypatch.setattr(decoding, "BLOCK_BYTES", 500)
    rows = [(f"{900 - index:04}", text, "open") for index, (text,) in enumerate(texts(60, 2))]
    trained("score", "t", trained.csv("some.csv", rows[20:30], "ref,text,status"), "--id", "ref")
    tonight, output = (
        trained.csv("all.csv", [*rows, rows[0]], "ref,text,status"),
        trained.folder / f"out{suffix}",
    )
    readers = {
        ".csv": lambda p: pl.DataFrame(read_csv(p)),
        ".jsonl": pl.read_ndjson,
        ".json": pl.read_json,
        ".parquet": pl.read_parquet,
    }
    for _ in range(2):
        trained("score", "t", tonight, "--output", output)
        written = readers[suffix](output)
        assert written.select("ref", "text", "input_status").rows() == [*rows, rows[0]]
        assert set(written.select("doc_id", "predicted").rows()) == set(
            trained.rows("select doc_id, predicted from predictions")
        )
        output.unlink()
    assert trained.count("prediction_history") == 60


def test_output_keeps_types_and_joins_files_with_different_columns(trained):
    pl.DataFrame({"text": ["late parcel"], "day": [date(2027, 1, 2)], "n": [3]}).write_parquet(
        "a.parquet"
    )
    other = trained.file("b.jsonl", '{"text": "refund", "n": 4, "tags": ["x"]}')
    trained("score", "t", "a.parquet", other, "--output", "out.parquet")
    assert pl.read_parquet("out.parquet").select("day", "n", "tags", "predicted").rows() == [
        (date(2027, 1, 2), 3, None, "delivery"),
        (None, 4, ["x"], "billing"),
    ]
    trained("score", "t", "a.parquet", other, "--output", "out.csv")
    assert read_csv(trained.folder / "out.csv")[1]["tags"] == '["x"]'


def test_output_without_paths_is_the_latest_batch(trained):
    for name, rows in (
        ("a.csv", [("late parcel", "1")]),
        ("b.csv", [("refund", "2"), ("crash", "3")]),
    ):
        trained("load", "t", trained.csv(name, rows, "text,a/b"))
        trained("score", "t", "--output", "out.csv")
    trained("score", "t", "--output", "out.csv")
    assert [(row["a/b"], row["predicted"]) for row in read_csv(trained.folder / "out.csv")] == [
        ("2", "billing"),
        ("3", "bug"),
    ]


def test_csv_opens_right_in_excel_and_the_warehouse_keeps_the_raw_text(trained):
    risky = ["=1+1 refund", "+cmd|x", "-2+3", "@SUM(A1)", "\t=x", " =x"]
    rows = [(text, "-5") for text in [*risky, "退款 환불"]]
    trained("score", "t", trained.csv("a.csv", rows, "text,=n"), "--output", "out.csv")
    trained("sql", "select text from predictions order by doc_key", "--output", "asked.csv")
    for name in ("out.csv", "asked.csv"):
        assert (trained.folder / name).read_bytes().startswith(b"\xef\xbb\xbf")
        assert [row["text"] for row in read_csv(trained.folder / name)] == [
            *(f"'{text}" for text in risky),
            "退款 환불",
        ]
    assert read_csv(trained.folder / "out.csv")[0]["'=n"] == "-5"
    assert trained.column("select text from predictions order by doc_key")[:-1] == risky


def test_an_output_that_would_do_harm_is_refused_before_any_work(trained):
    path = trained.night("a.csv", 3, 2)
    for output in (
        path,
        "missing/out.csv",
        "out.doc",
        trained.root / "published" / "000001" / "x.parquet",
    ):
        trained.fails("score", "t", path, "--output", output)
    assert trained.count("predictions") == 0


def test_labels_in_a_scored_file_only_evaluate_and_folder_names_are_none(trained):
    trained(
        "score", "t", trained.csv("a.csv", [("late parcel", "bug"), ("refund the fee", "billing")])
    )
    trained.file("inbox/bug/1.txt", "late parcel again")
    trained("score", "t", "inbox")
    assert trained.rows("select split, label from documents where run_id > 3 order by doc_key") == [
        ("new", "bug"),
        ("new", "billing"),
        ("new", None),
    ]
    assert trained.column("select text from errors where role = 'production'") == ["late parcel"]


def test_scoring_the_test_file_leaves_it_the_test_split(trained, prepared):
    for _ in range(2):
        trained("score", "t", prepared["trained"].folder / "test.csv", "--output", "out.csv")
    assert len(read_csv(trained.folder / "out.csv")) == trained.count("prediction_history") == 90
    assert trained.count("documents where split = 'test'") == 90


def test_an_edited_text_is_pending_again(trained):
    trained("score", "t", trained.csv("a.csv", [("1", "late parcel")], "id,text"), "--id", "id")
    trained("score", "t", trained.csv("b.csv", [("1", "refund the fee")], "id,text"), "--update")
    assert trained.column("select predicted from predictions") == ["billing"]
    assert trained.column("select text from prediction_history order by run_id") == [
        "late parcel",
        "refund the fee",
    ]


def test_a_night_that_has_lost_its_text_column_fails(trained):
    header = "subject,body"
    trained(
        "score",
        "t",
        trained.csv("a.csv", [("about my order", "late parcel")], header),
        "--text",
        "body",
    )
    error = trained.fails(
        "score", "t", trained.csv("b.csv", [("about my other order", "x")], "subject,note")
    )
    assert '"body"' in error and "--text" in error


def test_a_bad_file_holds_up_no_other_and_gates_show_in_the_exit_code(trained):
    assert "missing.csv" in trained.fails("score", "t", "missing.csv", trained.night("a.csv", 5, 2))
    assert trained.count("predictions") == 5
    assert trained.value("select status from runs order by run_id desc limit 1") == "failed"
    ragged = trained.csv("b.csv", [("a", "late parcel"), ("b", "too", "many")], "ref,text")
    trained("score", "t", ragged, code=3)
    trained("score", "t", ragged, "--max-rejects", 1)
    assert trained.count("rejects") == 1
    quiet = trained.csv("c.csv", [], "ref,text")
    trained("score", "t", quiet, "--output", "out.csv")
    assert (
        (trained.folder / "out.csv").read_text(encoding="utf-8-sig").startswith("ref,text,doc_id")
    )
    trained("score", "t", quiet, "--min-rows", 1, code=3)


def test_one_failing_task_does_not_stop_the_others(trained):
    trained("load", "a-untrained", trained.night("a.csv", 3, 2))
    trained("load", "t", "a.csv")
    assert "a-untrained" in trained.fails("score")
    assert trained.count("predictions") == 3


def test_keep_tokens(trained):
    trained("score", "t", trained.csv("a.csv", [("Late PARCEL, late",)], "text"))
    assert trained.count("tokens semi join predictions using (doc_key)") == 0
    trained("score", "t", trained.csv("b.csv", [("Refund, refund",)], "text"), "--keep-tokens")
    kept = "semi join predictions using (doc_key)"
    assert trained.column(f"select token from tokens {kept} order by position") == [
        "refund",
        ",",
        "refund",
    ]
    assert trained.rows(f"select term, count from bow {kept} where family = 'words'") == [
        ("refund", 2)
    ]


def test_a_shadow_run_changes_no_prediction_and_rescoring_does(trained):
    first = trained.json("score", "t", trained.night("a.csv", 30, 2))[0]["run_id"]
    trained("score", "t", trained.night("b.csv", 12, 3))
    before = trained.rows("from predictions order by doc_key")
    trained("train", "t", "--set", "max_terms=3", "--set", "subwords=0")
    assert trained.json("score", "t", "--model", 2, "--run", first)[0]["scored"] == 30
    assert trained.json("score", "t", "--model", 2, "--since", "2999-01-01")[0]["scored"] == 0
    assert trained.json("score", "t", "--model", 2)[0]["scored"] == 12
    trained("score", "t", trained.night("c.csv", 4, 4), "--model", 2, "--output", "out.csv")
    assert {row["model_id"] for row in read_csv(trained.folder / "out.csv")} == {"2"}
    assert trained.rows("from predictions order by doc_key") == before
    assert trained.count("disagreements where other_model_id = 2") > 0
    assert trained.json("score", "t")[0]["scored"] == 4
    trained("promote", "t", 2, "--force", "--reason", "testing")
    assert trained.json("score", "t", "--rescore", "--run", first)[0]["scored"] == 30
    assert trained.json("score", "t", "--rescore")[0]["scored"] == 16
    assert trained.column("select distinct model_id from predictions") == [2]


def test_scoring_a_linear_model_imports_no_heavy_library(trained):
    command = [
        sys.executable,
        "-X",
        "importtime",
        *trained.command("score", "t", trained.night("a.csv", 3, 2))[1:],
    ]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip().partition(".")[0] for line in imports.splitlines()}
    assert "duckdb" in loaded
    assert not loaded & {"numba", "sklearn", "nltk", "xgboost", "tensorflow"}


def test_from_a_prediction_sql_reaches_all_that_it_rests_on(trained):
    path = trained.csv("a.csv", [("late parcel",)], "text")
    trained("score", "t", path)
    [trail] = trained.json(
        "sql",
        """select v.source, v.line, v.checksum, r.inputs, r.arguments, m.settings, m.versions,
            (select count(*) from training_rows t where t.model_id = m.model_id) as learnt
        from predictions p join document_versions v using (doc_key)
        join runs r on r.run_id = p.run_id join models m using (model_id)""",
    )
    assert (trail["source"], trail["line"], trail["learnt"]) == (str(path), 2, 300)
    assert json.loads(trail["inputs"]) == {str(path): trail["checksum"]}
    assert os.fspath(path) in json.loads(trail["arguments"])
    assert json.loads(trail["settings"])["tokenizer"] == "words"
    assert "numba" in json.loads(trail["versions"])


def test_a_header_is_known_by_the_last_nights_names(trained):
    trained("score", "t", trained.file("a.csv", "ticket,remark\n1,late parcel"), "--text", "remark")
    for name, content in (
        ("b.csv", "ticket,remark\nT-A,refund"),
        ("c.csv", "remark\ncrash"),
        ("d.csv", "ticket,remark\n"),
    ):
        trained("score", "t", trained.file(name, content))
    trained("score", "t", trained.file("e.json", '{"count": 0, "tickets": []}'))
    for content in ("ticket\n3\n4", "agent_name,note\nJohn Smith,called\nMary Jones,waiting"):
        assert '"remark"' in trained.fails("score", "t", trained.file("f.csv", content))
    assert trained.column("select text from predictions order by doc_key") == [
        "late parcel",
        "refund",
        "crash",
    ]


def test_json_values_come_out_as_they_went_in_and_our_answers_are_no_labels(trained):
    row = {"text": "late parcel", "z": [1, 2], "q": {"a": 1}, "x": 1.5, "ok": True}
    trained("score", "t", trained.file("a.jsonl", json.dumps(row)), "--output", "out.jsonl")
    assert row.items() <= json.loads((trained.folder / "out.jsonl").read_text()).items()
    trained("score", "t", "out.jsonl")
    assert trained.column("select distinct label from predictions") == [None]


def test_output_follows_the_scope_of_a_shadow_run(trained):
    runs = [
        trained.json("score", "t", trained.night(f"{n}.csv", n, n))[0]["run_id"] for n in (5, 6)
    ]
    trained("train", "t")
    trained("score", "t", "--model", 2)
    trained("score", "t", "--model", 2, "--run", runs[0], "--output", "out.csv")
    assert len(read_csv(trained.folder / "out.csv")) == 5
    assert "Run 99" in trained.fails("score", "t", "--rescore", "--run", 99)


def test_the_output_follows_the_commits_and_waits_for_rows_that_are_answered_last(
    trained, monkeypatch
):
    monkeypatch.setattr(answering, "CHUNK_ROWS", 1)
    monkeypatch.setattr(batches, "_LEAST_BATCH_BYTES", 1)
    monkeypatch.setattr(decoding, "BLOCK_BYTES", 400)
    monkeypatch.setattr(spool, "ROOM_BYTES", 2000)
    rows = [(str(index), text) for index, (text,) in enumerate(texts(120, 2))]
    tested = [(*row, "bug") for row in rows[50:55]]
    trained(
        "load", "t", trained.csv("a.csv", tested, "id,text,label"), "--id", "id", "--split", "test"
    )
    trained("load", "t", trained.csv("b.csv", rows[100:], "id,text"))
    rows.insert(10, rows[90])
    trained(
        "score", "t", trained.csv("c.csv", rows, "id,text"), "--id", "id", "--output", "out.csv"
    )
    stored = dict(trained.rows("select doc_id, predicted from prediction_history"))
    written = [
        (r["doc_id"], r["text"], r["predicted"]) for r in read_csv(trained.folder / "out.csv")
    ]
    assert written == [(doc_id, text, stored[doc_id]) for doc_id, text in rows]
    assert trained.count("prediction_history") == 120
    trained("verify")


def test_an_output_that_fails_costs_no_answer(trained, monkeypatch):
    def no_room(*_):
        raise OSError(28, "No space left on device")

    path = trained.night("a.csv", 30, 2)
    with monkeypatch.context() as patch:
        patch.setattr(scoring, "write_file", no_room)
        assert "No space" in trained.fails("score", "t", path, "--output", "out.csv")
    assert (trained.count("predictions"), trained.count("drift") > 0) == (30, True)
    assert trained.json("score", "t", path, "--output", "out.csv")[0]["written"] == 30


def test_a_scoring_that_fails_leaves_no_output(trained, monkeypatch):
    def no_memory(*_):
        raise MemoryError

    monkeypatch.setattr(scoring, "record_nights", no_memory)
    trained.fails("score", "t", trained.night("a.csv", 30, 2), "--output", "out.csv")
    assert not list(trained.folder.glob("*out.csv*"))


def test_no_file_is_kept_when_the_model_cannot_be_used(trained, monkeypatch):
    monkeypatch.setattr(probes, "_TOLERANCE", -1)
    assert "probe texts" in trained.fails("score", "t", trained.night("a.csv", 30, 2))
    assert trained.count("documents where split = 'new'") == 0


def test_rows_whose_texts_are_edited_later_keep_their_place_and_answer(trained):
    rows = [(str(index), text) for index, (text,) in enumerate(texts(40, 2))]
    trained.csv("mon.csv", [("a", "late parcel"), *rows], "id,text")
    trained.csv("tue.csv", [("a", "refund the fee"), *rows], "id,text")
    for _ in range(2):
        result = trained("score", "t", "mon.csv", "tue.csv", "--id", "id", "--output", "out.csv")
        written = read_csv(trained.folder / "out.csv")
        assert len(written) == 82 and "Left out" not in result.err
        assert [r["predicted"] for r in written if r["id"] == "a"] == ["delivery", "billing"]
    assert (trained.count("predictions"), trained.count("prediction_history")) == (41, 42)
    trained("verify")
    trained("forget", "t", "--doc", "a", "--yes")
    assert "Left out" in trained("score", "t", "mon.csv", "--output", "out.csv").err
    assert len(read_csv(trained.folder / "out.csv")) == 40


def test_top_says_when_an_earlier_model_kept_none(trained):
    trained("score", "t", path := trained.night("a.csv", 9, 2))
    trained("train", "t", "--promote")
    assert "--rescore" in trained("score", "t", path, "--top", 2, "--output", "out.csv").err
    trained("score", "t", "--rescore", "--top", 2)
    assert "--rescore" not in trained("score", "t", path, "--top", 2, "--output", "out.csv").err
    assert all(row["label_2"] for row in read_csv(trained.folder / "out.csv"))


def test_a_file_whose_last_batch_cannot_be_set_aside_is_not_taken(trained, monkeypatch):
    def no_room(batch, file):
        file.close()
        raise OSError("No space left on device")

    path = trained.night("a.csv", 30, 2)
    with monkeypatch.context() as patch:
        patch.setattr(spool, "ROOM_BYTES", 0)
        patch.setattr(spool, "_write", no_room)
        assert "No space left" in trained.fails("score", "t", path)
    assert trained.count("documents where split = 'new'") == 0
    assert trained.json("score", "t", path)[0]["scored"] == 30
