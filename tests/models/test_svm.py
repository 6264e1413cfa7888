"""The default model's solver."""

import random
import zipfile

import numpy as np
import polars as pl
import pytest
from mill import tickets
from scipy import sparse
from sklearn.svm import LinearSVC

import labelmill
from pipeline import batches
from pipeline.features import frequencies
from pipeline.features.texts import Texts
from pipeline.models import svm
from pipeline.models.kind import unpack
from pipeline.models.linear import Linear
from pipeline.models.weights import hold_weights
from pipeline.train import evaluation
from pipeline.train.corpus import Corpus
from pipeline.train.learning import learn
from pipeline.train.recipes import Recipe
from warehouse.hashing import hash_texts


def corpus_of(rows):
    documents = pl.DataFrame(rows, ["text", "label"], orient="row").with_row_index("doc_key")
    hashes = hash_texts(documents["text"])
    return Corpus(
        "t", documents.with_columns(text_hash=hashes, split=pl.lit("train"), is_chosen=False), None
    )


def examples_of(rows, **settings):
    corpus = corpus_of(rows)
    return corpus.examples(corpus.settings(Recipe(settings)))


@pytest.mark.parametrize("seed", range(3))
def test_it_reaches_the_optimum_that_liblinear_does(monkeypatch, seed):
    monkeypatch.setattr(batches, "_LEAST_SHARE", 3000)
    monkeypatch.setattr(svm, "_MOST_SWEEPS", 300)
    examples = examples_of(tickets(300, seed, noise=0.2))
    vocabulary = examples.fit_vocabulary()
    counts, matrix = examples.counts(vocabulary), examples.matrix(vocabulary)
    flags = examples.labels.indicator(examples.rows["label"])
    costs = np.random.default_rng(seed).uniform(0.2, 2, 300).astype(np.float32)
    parts = np.split(np.arange(300), np.cumsum([rows.texts.shape[0] for rows in counts])[:-1])
    assert len(parts) > 3
    weights, bias = svm.solve(
        [
            svm.Batch(rows, rows.squared_lengths(), flags[part], costs[part])
            for rows, part in zip(counts, parts, strict=True)
        ],
        seed,
    )
    for label in range(3):
        theirs = LinearSVC(tol=1e-6).fit(matrix, examples.targets == label, costs)
        np.testing.assert_allclose(weights[:, label], theirs.coef_[0], atol=1e-3)
        np.testing.assert_allclose(bias[label], theirs.intercept_[0], atol=1e-3)


def test_the_same_rows_give_the_same_model_on_any_number_of_cores(monkeypatch):
    chance = random.Random(0)
    rows = [(text, f"{label}{chance.randrange(45)}") for text, label in tickets(900)]
    recipe, checksums = Recipe({"folds": 2}), set()
    for cores, side_by_side_bytes in ((1, 0), (4, 10**9)):
        monkeypatch.setattr(svm, "CORES", cores)
        monkeypatch.setattr(evaluation, "_SIDE_BY_SIDE_BYTES", side_by_side_bytes)
        checksums.add(learn(corpus_of(rows), recipe).packed.checksum)
        chance.shuffle(rows)
    assert len(checksums) == 1


def test_the_default_model_learns_from_the_counts_that_sql_makes(monkeypatch):
    examples, statement = examples_of(tickets(60)), frequencies.statement
    assert Linear.fit(examples).class_importance(0).any()
    monkeypatch.setattr(frequencies, "statement", lambda name: statement(name) + "having false")
    assert not Linear.fit(examples).class_importance(0).any()


def test_with_too_many_weights_the_largest_serve_every_command(trained, monkeypatch):
    monkeypatch.setattr(svm, "_MOST_WEIGHTS", 100)
    monkeypatch.setattr(svm, "_KEPT_WEIGHTS", 3 * 900)
    whole = trained.value("select accuracy from metrics where role = 'test' limit 1")
    assert trained.json("train", "t", "--promote")["metrics"][-1]["accuracy"] >= whole - 0.03
    trained("score", "t", trained.night("a.csv", 30, 2))
    trained("verify")
    trained("report", "t")
    assert "refund" in (trained.folder / "report.html").read_text()
    [reasons] = trained.json("explain", "t", "--text", "refund my late fee")["reasons"]
    parts = sum(term["contribution"] for term in reasons["terms"])
    assert parts + reasons["bias"] == pytest.approx(reasons["score"], abs=1e-4)
    trained("export", "t", "model.zip")
    with zipfile.ZipFile("model.zip") as archive:
        [name] = [name for name in archive.namelist() if name.endswith("kept_terms.npy")]
        assert len(unpack(archive.read(name))) == 3 * 900


def test_thinned_weights_score_as_the_same_whole_ones(trained):
    model = labelmill.Warehouse(trained.root).task("t").model()._model
    vocabulary, chance = model.classifier.vocabulary, np.random.default_rng(0)
    weights = chance.normal(size=(len(vocabulary), 40))
    weights *= chance.random(weights.shape) < chance.random((len(weights), 1)) ** 2
    texts = pl.Series(["", *(text for text, _ in tickets(50))])
    bag = Texts(texts, model.card.settings).bag(vocabulary)
    thinned = hold_weights(sparse.csc_array(weights), vocabulary)
    whole = hold_weights(weights, vocabulary)
    np.testing.assert_allclose(thinned.scores(bag), whole.scores(bag), atol=1e-4)
