"""What every kind of model must do."""

import zipfile

import numpy as np
import polars as pl
import pytest
from mill import Mill, texts, tickets

import labelmill
from pipeline.models.kinds import KINDS, kind_named
from pipeline.registry.stored import load_model
from warehouse.database import Database

TINY_NETWORK = ["embedding=16", "units=[16]", "epochs=8", "learning_rate=0.02", "batch_size=32"]
SMALL = {
    "gru": [*TINY_NETWORK, "units=[16, 8]"],
    "rnn": TINY_NETWORK,
    "forest": ["trees=20"],
    "xgboost": ["rounds=20"],
    "finetuned": ["epochs=3", "refit=false"],
}
WITH_EPOCHS = {"gru", "rnn", "finetuned"}


@pytest.fixture(scope="module")
def train(kind, request):
    settings = SMALL.get(kind, [])
    if encoder := {"cascade": "tiny_onnx", "finetuned": "tiny_bert"}.get(kind):
        settings = [*settings, f"encoder={request.getfixturevalue(encoder)}"]
    options = [word for each in settings for word in ("--set", each)]
    folds = [] if kind in WITH_EPOCHS else ["--folds", 2]
    return lambda mill: mill("train", "t", "--model", kind, *options, *folds, code=None)


@pytest.fixture(
    scope="module",
    params=[pytest.param(kind, marks=pytest.mark.xdist_group(kind)) for kind in KINDS],
)
def kind(request):
    return request.param


@pytest.fixture(scope="module")
def with_kind(kind, train, tmp_path_factory):
    mill = Mill(tmp_path_factory.mktemp(kind))
    mill("load", "t", mill.csv("train.csv", tickets(450, noise=0.05)))
    mill("load", "t", mill.csv("test.csv", tickets(60, seed=1)), "--split", "test")
    assert train(mill).code == 0
    return mill


def test_it_learns_and_answers_the_same_after_reloading(with_kind):
    assert (
        with_kind.value("select max(accuracy) from metrics where role = 'test' and model_id = 1")
        > 0.9
    )
    with_kind("score", "t", with_kind.folder / "test.csv")
    pairs = with_kind.rows(
        """select p.predicted = e.predicted, abs(p.confidence - e.confidence)
        from predictions p join evaluations e using (doc_key, model_id)"""
    )
    assert len(pairs) == 60
    assert all(same and gap < 1e-5 for same, gap in pairs)
    with_kind("verify")


def test_an_answer_does_not_depend_on_its_batch_and_odd_texts_get_one(with_kind, kind):
    with Database.open_read_only(with_kind.root / "query.duckdb") as database:
        model = load_model(database, 1)
    batch = pl.Series(["", "ᚠᚢᚦ", "refund " * 500, *(text for (text,) in texts(400, seed=2))])
    together = model.answer(batch).answers
    alone = pl.concat(model.answer(batch[row : row + 1]).answers for row in range(0, 400, 20))
    assert alone.drop("confidence").equals(together[:400:20].drop("confidence"))
    last_bits = 1e-5 if kind_named(kind).needs else 0
    np.testing.assert_allclose(
        alone["confidence"], together[:400:20]["confidence"], rtol=0, atol=last_bits
    )
    assert together["status"][:2].to_list() == ["no_evidence"] * 2
    assert together["predicted"][:3].to_list() == [None, None, "billing"]


def test_the_same_data_and_settings_give_the_same_model(with_kind, train):
    train(with_kind)
    answers = (
        "select predicted, confidence from evaluations where role in ('holdout', "
        "'test') and model_id = {} order by doc_key"
    )
    assert with_kind.rows(answers.format(1)) == with_kind.rows(answers.format(2))


def test_it_explains_itself(with_kind):
    explanation = with_kind.json("explain", "t", "--text", "We need a REFUND of the invoice today")
    [reasons] = explanation["reasons"]
    assert explanation["predicted"] == reasons["label"] == "billing"
    assert max(reasons["spans"], key=lambda span: span["weight"])["text"] in {"refund", "invoice"}
    assert {row["label"] for row in explanation["runners_up"]} == {"bug", "delivery"}
    if reasons["method"] == "exact":
        total = sum(term["contribution"] for term in reasons["terms"]) + reasons["bias"]
        assert total == pytest.approx(reasons["score"], abs=1e-3)


def test_it_moves_as_a_file_with_no_pickle_and_has_a_report(with_kind, mill, kind):
    with_kind("export", "t", "model.zip")
    with zipfile.ZipFile("model.zip") as file:
        assert not any(file.read(name).startswith(b"\x80") for name in file.namelist())
    mill("import", "elsewhere", "model.zip")
    here, there = (
        each.json("explain", task, "--text", "the parcel is late")
        for each, task in ((with_kind, "t"), (mill, "elsewhere"))
    )
    assert (here["predicted"], here["confidence"]) == (there["predicted"], there["confidence"])
    model = labelmill.load_model("model.zip")
    assert model.predict("the parcel is late")["confidence"].item() == pytest.approx(
        here["confidence"], abs=1e-6
    )
    assert model.predict([], top=2).is_empty()
    with_kind("report", "t")
    assert ('id="epochs"' in (mill.folder / "report.html").read_text()) == (kind in WITH_EPOCHS)


def test_it_handles_two_classes(mill, train):
    mill("load", "t", mill.csv("a.csv", [row for row in tickets(450) if row[1] != "bug"]))
    train(mill)
    assert mill.value("select max(accuracy) from metrics") > 0.9
    [reasons] = mill.json("explain", "t", "--text", "please refund the invoice")["reasons"]
    assert reasons["label"] == "billing"
    assert max(span["weight"] for span in reasons["spans"]) > 0


def test_it_gives_several_labels_or_says_that_it_cannot(mill, kind, train):
    single = tickets(300)
    double = [
        (f"{a} {b}", f"{y};{x}") for (a, x), (b, y) in zip(single, tickets(301, 4)[1:], strict=True)
    ]
    mill("load", "t", mill.csv("a.csv", single + double), "--multi-label", ";")
    result = train(mill)
    if not kind_named(kind).multi_label:
        assert "cannot give a text several labels" in result.err
        return
    assert mill.value("select max(macro_f1) from metrics") > 0.8
    mill("score", "t", mill.csv("b.csv", [(text,) for text, _ in double[:30]], "text"))
    assert "billing;bug" in mill.column("select predicted from predictions")
