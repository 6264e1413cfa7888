"""A model without a warehouse."""

import pickle
import shutil

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from mill import read_csv, texts, tickets
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MultiLabelBinarizer

import labelmill

TEXTS, LABELS = map(list, zip(*tickets(300, noise=0.1), strict=True))


@pytest.fixture
def model(trained):
    trained("export", "t", "model.zip")
    return labelmill.load_model("model.zip")


def test_predict_answers_exactly_as_score_does_and_needs_no_warehouse(mill):
    rows = [(*text.split(" ", 1), label) for text, label in tickets(200, noise=0.2)]
    mill(
        "load",
        "t",
        mill.csv("a.csv", rows, "subject,body,label"),
        "--text",
        "subject",
        "--text",
        "body",
    )
    mill("train", "t")
    mill("export", "t", "model.zip")
    tonight = [(*text.split(" ", 1), "open") for (text,) in texts(500, 2)] + [("", "ᚠᚢᚦ", "x")]
    path = mill.csv("b.csv", [*tonight, ("a", "field", "too", "many")], "subject,body,status")
    mill("score", "t", path, "--output", "scored.csv", "--top", 2, code=3)
    shutil.rmtree(mill.root)
    assert (
        "line 503"
        in mill("predict", "model.zip", path, "--output", "out.csv", "--top", 2, code=3).err
    )
    scored = pl.DataFrame(read_csv(mill.folder / "scored.csv")).drop("doc_id", "model_id")
    assert pl.DataFrame(read_csv(mill.folder / "out.csv")).equals(scored)
    assert not mill.root.exists()
    answers = labelmill.load_model("model.zip").predict(scored["subject", "body"])
    assert answers["confidence"].to_list() == scored["confidence"].cast(float).to_list()


def test_texts_come_in_any_form(model):
    some = ["late parcel", "refund the fee", None]
    expected = model.predict(some)
    assert expected["predicted", "status"].rows() == [
        ("delivery", "ok"),
        ("billing", "ok"),
        (None, "no_evidence"),
    ]
    for given in (
        tuple(some),
        iter(some),
        np.array(some),
        np.array([some]).T,
        pl.Series(some),
        pd.Series(some),
        pa.chunked_array([some]),
        pd.DataFrame({"n": [1, 2, 3], "text": some}),
        pa.table({"words": some}),
    ):
        assert pl.DataFrame(model.predict(given)).equals(expected)
    assert model.predict(some[0]).equals(expected[:1])
    assert model.predict([]).equals(expected.clear())
    assert list(model.predict(pd.Series(some, index=[9, 8, 7])).index) == [9, 8, 7]


def test_probabilities_follow_the_classes_and_survive_a_pickle(model):
    chances, answers = (
        pickle.loads(pickle.dumps(model)).predict_proba(TEXTS),
        model.predict(TEXTS, top=9),
    )
    assert [model.classes[best] for best in chances.argmax(axis=1)] == answers["label_1"].to_list()
    np.testing.assert_allclose(chances.max(axis=1), answers["confidence"], atol=1e-6)
    np.testing.assert_allclose(chances.min(axis=1), answers["probability_3"], atol=1e-6)
    assert model.explain("late parcel").predicted == "delivery"


def test_the_estimator_learns_what_train_learns(model):
    fitted = labelmill.TextClassifier().fit(TEXTS, LABELS)
    assert fitted.model_.predict(TEXTS).equals(model.predict(TEXTS))
    assert list(fitted.classes_) == model.classes
    fitted.model_.export("fitted.zip")
    assert labelmill.load_model("fitted.zip").threshold == model.threshold


def test_the_estimator_works_with_scikit_learns_tools():
    numbers = np.array([{"billing": 10, "bug": 2, "delivery": 33}[label] for label in LABELS])
    frame = pd.DataFrame({"body": TEXTS, "n": range(300)})
    estimator = labelmill.TextClassifier(model="linear", folds=2)
    with pytest.raises(NotFittedError):
        estimator.predict(TEXTS)
    pipeline = make_pipeline(
        ColumnTransformer([("body", "passthrough", ["body"])]),
        FunctionTransformer(),
        clone(estimator),
    )
    assert cross_val_score(pipeline, frame, numbers, cv=2, scoring="roc_auc_ovr").min() > 0.85
    grid = {"textclassifier__max_terms": np.array([1, 500])}
    search = GridSearchCV(pipeline, grid, cv=2, n_jobs=2).fit(frame, numbers)
    assert search.best_params_ == {"textclassifier__max_terms": 500}
    restored = pickle.loads(pickle.dumps(search))
    assert list(restored.predict(pd.DataFrame({"body": ["late parcel box"], "n": [0]}))) == [33]
    assert "folds=2" in repr(estimator)


def test_the_estimator_reads_the_column_that_it_learnt_from():
    frame = pd.DataFrame({"msg": TEXTS, "agent": "Jane Smith, London office, late parcel desk"})
    fitted = labelmill.TextClassifier(folds=2).fit(frame, LABELS)
    one = frame[:1].assign(msg="refund fee")
    assert fitted.predict(one).item() == fitted.model_.predict(one)["predicted"].item() == "billing"
    with pytest.raises(ValueError, match="missing labels"):
        fitted.fit(frame, pd.Series([None, *LABELS[1:]]))


def test_the_estimator_takes_rows_of_flags():
    rows = tickets(200) + [
        (f"{a} {b}", f"{x} {y}")
        for (a, x), (b, y) in zip(tickets(200), tickets(201, 4)[1:], strict=True)
    ]
    flags = MultiLabelBinarizer().fit_transform(label.split() for _, label in rows)
    some = [text for text, _ in rows]
    assert labelmill.TextClassifier(folds=2).fit(some, flags).score(some, flags) > 0.9
