"""Labels that come after their texts, and labels that are taken back."""

import pytest
from mill import read_csv, tickets

STATE = "select doc_id, label, split from documents order by doc_key"
NIGHT = [(f"n{index}", *row) for index, row in enumerate(tickets(90, 2))]


@pytest.fixture
def scored(trained):
    trained("score", "t", trained.csv("a.csv", [r[:2] for r in NIGHT], "id,text"), "--id", "id")
    return trained


def give(mill, labels):
    return mill.json("label", "t", mill.csv("fix.csv", labels, "doc_id,label"), "--new-classes")[
        "run_id"
    ]


def test_undo_restores_labels_and_splits_as_a_new_row_of_history(scored):
    before = scored.rows(STATE)
    loaded = scored.column("select min(doc_id) from documents group by split")
    run_id = give(scored, [(doc_id, "junk") for doc_id in loaded])
    scored("train", "t")
    undone = scored.json("label", "t", "--undo", run_id)
    assert (undone["restored"], undone["taught_models"]) == (3, [2])
    assert scored.rows(STATE) == before
    history = "select origin, label from label_history where doc_id = 'n0' order by run_id"
    assert scored.rows(history) == [("label", "junk"), ("undo", None)]
    assert "already" in scored.fails("label", "t", "--undo", run_id)
    assert "is an undo" in scored.fails("label", "t", "--undo", undone["run_id"])
    assert "no run" in scored.fails("label", "t", "--undo", 99)


def test_a_later_label_outlives_the_undoing_of_an_earlier_one(scored):
    first = give(scored, [("n0", "bug"), ("n1", "billing")])
    second = give(scored, [("n0", "delivery")])
    assert scored.json("label", "t", "--undo", first)["relabelled"] == 1
    assert scored.rows("select doc_id, label from predictions where label is not null") == [
        ("n0", "delivery")
    ]
    scored("label", "t", "--undo", second)
    assert (
        scored.count("documents where doc_id like 'n%' and split = 'new' and label is null") == 90
    )


def test_an_undone_sheet_takes_its_copies_along_and_can_be_given_again(trained):
    trained("load", "t", trained.csv("a.csv", [("parcel crash fee",)] * 3, "text"))
    trained("review", "t")
    [row] = read_csv(trained.folder / "review.csv")
    sheet = trained.csv("back.csv", [(row["key"], "bug")], "key,label")
    trained("label", "t", "--undo", trained.json("label", "t", sheet)["run_id"])
    assert trained.count("documents where label is null") == 3
    assert trained.json("label", "t", sheet)["copies"] == 2


def test_a_text_that_is_new_again_gets_its_answer(trained):
    trained("load", "t", trained.csv("a.csv", [r[:2] for r in NIGHT], "id,text"), "--id", "id")
    run_id = give(trained, [("n0", "bug")])
    trained("score", "t")
    trained("label", "t", "--undo", run_id)
    assert [trained.json("score", "t")[0]["scored"] for _ in range(2)] == [1, 0]


def test_undo_reaches_a_file_that_was_replaced_since(trained, prepared):
    doc_id, text = trained.rows("select doc_id, text from documents order by doc_key")[0]
    run_id = give(trained, [(doc_id, "junk")])
    trained("load", "t", trained.csv("train.csv", tickets(301, noise=0.1)), "--replace")
    assert trained.column("select text from documents where label = 'junk'") == [text]
    trained("label", "t", "--undo", run_id)
    assert trained.count("documents where label = 'junk'") == 0


def test_a_loaded_files_labels_can_be_undone_and_loaded_again(trained):
    wrong = trained.csv("a.csv", [(i, text, "junk") for i, text, _ in NIGHT], "id,text,label")
    trained("load", "t", wrong, "--id", "id")
    trained("label", "t", "--undo", trained.value("select max(run_id) from runs"))
    assert trained.column("select label from classes order by 1") == ["billing", "bug", "delivery"]
    trained("load", "t", trained.csv("b.csv", NIGHT, "id,text,label"))
    assert trained.json("train", "t")["rows"] == 390


@pytest.mark.parametrize("way", ["by id", "without ids", "in the output"])
def test_late_labels_are_learnt_from_and_measure_the_earlier_answers(trained, way):
    start = 0 if way == "by id" else 1
    names, ids = ["id", "text", "label"][start:], ["--id", "id"] if way == "by id" else []
    night = trained.csv("a.csv", [row[start:2] for row in NIGHT], ",".join(names[:-1]))
    trained("score", "t", night, *ids, "--output", "out.csv")
    rows = [row[start:] for row in NIGHT]
    if way == "in the output":
        answers = read_csv(trained.folder / "out.csv")
        rows = [(*a.values(), row[2]) for a, row in zip(answers, NIGHT, strict=True)]
        names = [*answers[0], "label"]
    said = trained("load", "t", trained.csv("truth.csv", rows, ",".join(names)), *ids).err
    assert "in the split train: 90" in said
    assert trained.json("train", "t", "--promote")["rows"] == 390
    assert trained.count("evaluations where model_id = 1 and role = 'production'") == 90
    assert trained.value("select value from drift where measure = 'accuracy'") > 0.9


def test_labels_given_to_score_only_measure_until_they_are_loaded(scored):
    truth = scored.csv("truth.csv", NIGHT, "id,text,label")
    assert "labelmill load" in scored("score", "t", truth).err
    assert scored.count("documents where split = 'new'") == 90
    assert scored.count("drift where measure = 'accuracy'") == 1
    again = scored.csv("again.csv", NIGHT[::-1], "id,text,label")
    scored("load", "t", again, "--id", "id", "--split", "test")
    assert scored.count("documents where split = 'test'") == 180
