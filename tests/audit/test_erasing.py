import json

import duckdb
import pytest
from mill import Mill, read_csv, texts, tickets, traces

import labelmill

SECRET = "zqxjkv"
PRIVATE = (
    f"{SECRET}@example.org",
    f"refund the card of {SECRET} who lives at home",
    f"phone {SECRET}",
)


@pytest.fixture
def private(trained):
    others = [(str(index), text, "") for index, (text,) in enumerate(texts(30, 2))]
    header = "ref,text,note"
    path = trained.csv("private.csv", [*others, PRIVATE, (*PRIVATE, "a field too many")], header)
    trained("score", "t", path, "--id", "ref", "--keep-tokens", "--max-rejects", 1)
    trained(
        "score",
        "t",
        trained.csv("edit.csv", [(PRIVATE[0], f"now {SECRET} says crash", "")], header),
        "--update",
    )
    trained.fails(
        "score",
        "t",
        trained.csv("clash.csv", [(PRIVATE[0], "a", ""), (PRIVATE[0], "b", "")], header),
    )
    trained("label", "t", trained.csv("fix.csv", [(PRIVATE[0], "bug")], "doc_id,label"))
    assert traces(trained, SECRET)
    return trained


@pytest.mark.parametrize(
    ("chosen", "left"),
    [(("--doc", PRIVATE[0]), 30), (("--source", "private.csv"), 0), (("--run", 4), 0)],
)
def test_forget_leaves_no_trace_and_the_file_cannot_bring_it_back(private, chosen, left):
    assert "--yes" in private.fails("forget", "t", *chosen)
    assert private.count("predictions") == 31
    private("forget", "t", *chosen, "--yes")
    assert traces(private, SECRET) == []
    private("verify", 4)
    private("score", "t", "private.csv", "--output", "out.csv", "--max-rejects", 1)
    assert len(read_csv(private.folder / "out.csv")) == private.count("predictions") == left
    assert traces(private, SECRET) == []
    assert private.count("erasures where table_name = 'answers'") == 1


def test_a_forgotten_text_stays_out_of_a_file_that_was_saved_again(trained):
    rows = [*texts(5, 2), PRIVATE[1:2]]
    trained("score", "t", trained.csv("a.csv", rows, "text"))
    doc_id = trained.value(f"select doc_id from documents where text like '%{SECRET}%'")
    trained("forget", "t", "--doc", doc_id, "--yes")
    again = trained.json("score", "t", trained.csv("a.csv", rows, "Text"), "--replace")
    assert again[0]["files"][0]["forgotten"] == 1
    assert traces(trained, SECRET) == []


def test_an_unknown_id_erases_nothing(private):
    assert "not in t" in private.fails("forget", "t", "--doc", "1", "--doc", "nobody", "--yes")
    assert private.count("predictions") == 31


def test_an_open_client_sees_the_erasure(private):
    with duckdb.connect(private.root / "query.duckdb", read_only=True) as client:
        assert client.sql("select count(*) from predictions").fetchall() == [(31,)]
        private.start("forget", "t", "--doc", PRIVATE[0], "--yes").communicate()
        assert client.sql("select count(*) from predictions").fetchall() == [(30,)]


def test_prune_drops_old_unlabelled_texts_and_unused_models_and_shrinks(trained):
    def size():
        return sum(path.stat().st_size for path in trained.root.rglob("*") if path.is_file())

    trained("score", "t", trained.night("big.csv", 40_000, 2))
    trained("score", "t", trained.csv("labelled.csv", [("late parcel", "bug")]))
    trained("train", "t", "--set", "digits=mask")
    assert "nothing" in trained("prune", "--before", "2001-01-01").out
    trained.fails("prune", "--before", "2999-01-01")
    before, runs = size(), trained.count("runs")
    trained("prune", "--before", "2999-01-01", "--yes")
    assert size() < 0.8 * before
    assert (trained.count("documents"), trained.count("prediction_history")) == (391, 1)
    assert (trained.count("runs"), trained.count("sources"), trained.count("promotions")) == (
        runs + 1,
        4,
        1,
    )
    assert trained.column("select model_id from models") == [1]
    trained("verify", 4)
    assert trained.json("score", "t", "big.csv")[0]["scored"] == 0
    assert trained.json("score", "t", trained.night("next.csv", 7, 3))[0]["scored"] == 7
    assert trained.json("train", "t")["model_id"] == 3


def test_a_short_text_stays_out_of_its_own_file_but_not_of_others(trained):
    rows = [*texts(9, 2), (SECRET,)]
    trained("score", "t", trained.csv("a.csv", rows, "text"))
    trained(
        "forget",
        "t",
        "--doc",
        trained.value(f"select doc_id from documents where text = '{SECRET}'"),
        "--yes",
    )
    trained("score", "t", trained.csv("a.csv", [*rows, ("one more",)], "text"), "--replace")
    assert traces(trained, SECRET) == []
    assert trained.json("score", "t", trained.csv("b.csv", [(SECRET,)], "text"))[0]["scored"] == 1


def test_a_source_is_one_file_and_never_its_namesakes(trained):
    for seed, day in enumerate(("monday", "tuesday"), 2):
        (trained.folder / day).mkdir()
        trained("score", "t", trained.night(f"{day}/tonight.csv", seed, seed))
    assert "could be" in trained.fails("forget", "t", "--source", "tonight.csv", "--yes")
    trained.fails("forget", "t", "--source", "monday/tonight.csv", "--run", 99, "--yes")
    assert trained.json("forget", "t", "--source", "monday/tonight.csv", "--yes")["documents"] == 2


def forget_text(mill, words):
    doc_id = mill.value(f"select doc_id from documents where text like '%{words}%'")
    return mill.json("forget", "t", "--doc", doc_id, "--yes")


def test_a_name_that_many_nights_had_is_refused_with_their_runs(trained):
    for seed in (2, 3, 3, 4):
        trained("score", "t", trained.night("tonight.csv", seed, seed))
    error = trained.fails("forget", "t", "--source", "tonight.csv", "--yes")
    assert [f"run {run}," in error for run in (4, 5, 6, 7)] == [True, True, False, True]
    assert "--run" in error and trained.count("predictions") == 9
    assert trained.json("forget", "t", "--run", 5, "--yes")["documents"] == 3


def test_nobody_elses_row_goes(trained):
    same, header = "please refund the invoice that I paid twice last week", "id,text"
    trained("score", "t", trained.csv("a.csv", [("a", same), ("b", same)], header), "--id", "id")
    trained("score", "t", trained.csv("b.csv", [("b", "edited since")], header), "--update")
    trained("forget", "t", "--doc", "a", "--yes")
    assert trained.column("select doc_id from prediction_history") == ["b", "b"]
    later = trained.csv("c.csv", [("a", "anything"), ("b", "edited since"), ("c", same)], header)
    [file] = trained.json("score", "t", later)[0]["files"]
    assert (file["forgotten"], file["known"], file["loaded"]) == (1, 1, 1)
    stranger = trained.csv("d.csv", [*texts(5, 3), (same,)], "text")
    assert trained.json("score", "t", stranger, "--id", "")[0]["scored"] == 6


def test_a_forgotten_row_stays_out_of_a_growing_export_however_old(trained, monkeypatch):
    monkeypatch.setattr("pipeline.load.recognizing._MOST_FILES", 1)
    rows = [*texts(9, 2), (f"I am {SECRET}",), *texts(9, 3)]
    trained("score", "t", trained.csv("a.csv", rows, "text"))
    forget_text(trained, SECRET)
    trained("score", "t", trained.night("other.csv", 5, 4))
    for name, options in (("b.csv", []), ("c.csv", ["--append"])):
        rows += texts(3, len(rows))
        for again in ([], [], ["--text", "text", "--text", "text"]):
            trained(
                "score", "t", trained.csv(name, rows, "text"), "--text", "text", *options, *again
            )
    assert traces(trained, SECRET) == []


def test_forgetting_a_row_follows_it_through_replaced_files(trained):
    rows = [*texts(9, 2), (f"I am {SECRET}",)]
    for seed in range(3):
        path = trained.csv("a.csv", [*texts(seed, 9), *rows], "text")
        trained("score", "t", path, "--replace")
    assert forget_text(trained, SECRET)["rows"]["document_versions"] == 3
    assert traces(trained, SECRET) == []


def test_forgetting_again_is_no_error(private):
    private("forget", "t", "--doc", PRIVATE[0], "--yes")
    assert "nothing to delete" in private("forget", "t", "--doc", PRIVATE[0], "--yes").out


@pytest.mark.parametrize(
    "settings",
    [
        ["--model", "linear"],
        ["--model", "linear", "--set", "tokenizer=characters", "--set", "weighting=sublinear"],
        ["--model", "xgboost", "--set", "min_documents=1", "--set", "rounds=3"],
        ["--model", "rnn", "--set", "epochs=1", "--set", "refit=true"],
    ],
)
def test_terms_that_only_erased_documents_hold_leave_every_model(trained, settings):
    named = [(f"refund {SECRET} from 鑫淼", "billing"), (f"{SECRET} has a crash in wyvern", "bug")]
    trained("load", "t", trained.csv("named.csv", named))
    trained("train", "t", *settings)
    trained("promote", "t", "--force", "--reason", "a test")
    trained("export", "t", "model.zip")
    trained("import", "copy", "model.zip")
    for task in ("t", "copy"):
        trained(
            "score", task, trained.csv("a.csv", [*texts(20, 2), ("my wyvern is late",)], "text")
        )
    held = "model_vocabulary where contains(term, '{}')".format

    assert forget_text(trained, "鑫淼")["terms"] > 0
    assert trained.count(held("鑫")) == 0 < trained.count(held("zq"))
    forget_text(trained, SECRET)
    assert trained.count(held("zq")) == 0 < trained.count(held("wy"))
    assert [piece for piece in ("zqx", "zqxjk", "鑫", "鑫淼") if traces(trained, piece)] == []
    for run_id in trained.column("select distinct run_id from predictions"):
        trained("verify", run_id)
    trained("explain", "t", "--text", f"refund {SECRET}")
    trained("report", "t")

    trained("prune", "--before", "2999-01-01", "--yes")
    assert trained.count(held("wy")) == 0
    trained("export", "t", "model.zip")
    trained("import", "third", "model.zip")


def test_a_model_from_elsewhere_loses_only_what_the_erased_text_gave_it(trained, tmp_path_factory):
    elsewhere = Mill(tmp_path_factory.mktemp("elsewhere"))
    person = (f"{SECRET} wants the gizmo", "billing")
    elsewhere("load", "t", elsewhere.csv("a.csv", [*tickets(30), person, ("a gizmo", "bug")]))
    elsewhere("train", "t")
    elsewhere("export", "t", "model.zip")
    trained("import", "t", "model.zip")
    trained("load", "t", trained.csv("person.csv", [person]))
    forget_text(trained, SECRET)
    assert traces(trained, SECRET) == []
    assert trained.count("model_vocabulary where term = 'gizmo'") == 1


@pytest.mark.parametrize("tokenizer", ["words", "characters", "rjieba"])
def test_a_new_model_keeps_no_address_or_long_number_that_only_one_text_has(mill, tokenizer):
    rows = [
        (f"write to {SECRET}.w@qqvv.org about my wyvern", "bug"),
        ("call +1 (415) 867-5309 or １３９７７４４６６２２", "bug"),
        *((f"spam from 8002288 {text}", label) for text, label in tickets(2, 5)),
    ]
    mill("load", "t", mill.csv("a.csv", [*tickets(60), *rows]))
    mill("train", "t", "--set", f"tokenizer={tokenizer}")
    terms = " ".join(mill.column("select term from vocabulary"))
    assert [
        piece for piece in ("zq", "jk", "qq", "415", "530", "397", "446") if piece in terms
    ] == []
    assert "wyv" in terms and "800" in terms


def test_rejects_go_by_id_or_by_quoting_and_strangers_stay(trained):
    text = f'{SECRET} said "退款 now",\ntwice'
    quoted = text.replace('"', '""')
    ordinary = "".join(f"{index},{row[0]}\n" for index, row in enumerate(texts(5, 2), 10))
    rejects = f'3,order 2 is late,2\n4,"fwd: {quoted}",x\n5,only a reject of wyvern,x\n'
    table = trained.file("a.csv", f'id,text\n2,"{quoted}"\n{ordinary}{rejects}')
    trained("score", "t", table, "--id", "id", "--max-rejects", 9)
    lines = [json.dumps({"id": 20, "text": "late"}), json.dumps({"id": 6, "text": text})[:-1]]
    trained("score", "t", trained.file("b.jsonl", "\n".join(lines)), "--max-rejects", 9)
    assert trained.column("select doc_id from rejects order by 1") == ["3", "4", "5", "6"]

    trained("forget", "t", "--doc", 2, "--yes")
    assert trained.column("select doc_id from rejects order by 1") == ["3", "5"]
    assert "1 reject" in trained("forget", "t", "--doc", 5, "--yes").out
    longer = trained.file("c.csv", table.read_text() + "21,one more\n5,wyvern again\n")
    trained("score", "t", longer, "--max-rejects", 1)
    assert traces(trained, SECRET) == traces(trained, "wyvern") == []


def test_a_reject_without_an_id_is_forgotten_from_every_night_that_brought_it(trained):
    rows = [("web", *row) for row in texts(9, 2)] + [("web", f"I am {SECRET}", "too many")]
    for night in range(3):
        rows += [("app", *row) for row in texts(3, night + 3)]
        trained("score", "t", trained.csv("a.csv", rows, "channel,text"), "--max-rejects", 1)
        if night == 1:
            trained(
                "forget", "t", "--doc", trained.column("select doc_id from rejects")[0], "--yes"
            )
    assert traces(trained, SECRET) == []


@pytest.mark.parametrize("options", [["--id", "ref"], []])
def test_a_growing_export_brings_back_nothing_that_was_pruned(trained, options):
    rows = [(index, *row) for index, row in enumerate(texts(60, 2))]
    trained("score", "t", trained.csv("all.csv", rows[:20], "ref,text"), *options)
    trained("prune", "--before", "2999-01-01", "--yes")
    for end in (40, 60):
        assert (
            trained.json("score", "t", trained.csv("all.csv", rows[:end], "ref,text"))[0]["scored"]
            == 20
        )


def test_a_pruned_id_may_be_labelled_edited_or_forgotten(trained):
    rows = [(name, "late parcel") for name in "abc"]
    trained("score", "t", trained.csv("a.csv", rows, "ref,text"), "--id", "ref")
    trained("prune", "--before", "2999-01-01", "--yes")
    trained("forget", "t", "--doc", "c", "--yes")
    labelled = trained.csv(
        "b.csv", [(name, "late parcel", "bug") for name in "ac"], "ref,text,label"
    )
    trained("load", "t", labelled, "--id", "ref")
    trained("score", "t", trained.csv("c.csv", [("b", "edited")], "ref,text"))
    assert trained.column("select doc_id from documents where length(doc_id) = 1 order by 1") == [
        "a",
        "b",
    ]


def test_what_came_while_a_person_was_deciding_is_not_erased_unseen(trained):
    trained("score", "t", trained.night("a.csv", 5, 2))
    warehouse = labelmill.Warehouse(trained.root, wait=0)

    def meanwhile(plan):
        trained("score", "t", trained.night("b.csv", 7, 3))
        return True

    with pytest.raises(labelmill.UserError, match="changed meanwhile"):
        warehouse.prune(before="2999-01-01", yes=meanwhile)
    assert warehouse.task("t").forget(run=4, yes=meanwhile).documents == 5
    assert trained.count("predictions") == 7


def test_a_models_file_is_stored_once_and_stays_while_any_model_uses_it(trained):
    parts = trained.count("record.file_parts")
    trained("train", "t")
    trained("train", "t", "--set", "cost=2")
    assert trained.count("record.file_parts") == 2 * parts
    trained("prune", "--before", "2999-01-01", "--yes")
    assert trained.count("record.file_parts") == parts
    trained("score", "t", trained.night("a.csv", 5, 2))
