"""Our SQL gives what scikit-learn's vectorizers give on the same tokens."""

import random

import numpy as np
import polars as pl
import pytest
from mill import tickets
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.feature_selection import chi2
from sklearn.preprocessing import normalize

from pipeline import batches
from pipeline.features import searching
from pipeline.features.counting import count_terms
from pipeline.features.sequences import Sequences
from pipeline.features.texts import Texts
from pipeline.features.vocabulary import Vocabulary
from pipeline.registry.stored import load_model
from pipeline.settings import Settings
from pipeline.text.tokens import tokenize
from warehouse.database import Database

WORDS = ["a", "not", "good", "goodness", "不", "好", "좋아요", "naïve", "🙂", "𠀀", "aaaa", "!"]
WEIGHTINGS = {
    "tfidf": {},
    "sublinear": {"sublinear_tf": True},
    "counts": {"use_idf": False, "norm": None},
    "binary": {"use_idf": False, "norm": None, "binary": True},
}


@pytest.fixture(autouse=True, params=["length by length", "in one query"])
def way_of_searching(request, monkeypatch):
    monkeypatch.setattr(searching, "FEW_TOKENS", 10**9 if request.param == "in one query" else 0)


def any_texts(seed, words=WORDS):
    chance = random.Random(seed)
    return pl.Series([" ".join(chance.choices(words, k=chance.randint(0, 9))) for _ in range(60)])


def ngrams(tokens, lengths, gap):
    return [gap.join(tokens[i : i + n]) for n in lengths for i in range(len(tokens) - n + 1)]


ANALYZERS = {
    "characters": lambda line: ngrams(line, (1, 2, 3), ""),
    "words": lambda line: ngrams(line.split(), (1, 2, 3), " "),
    "subwords": lambda line: [
        g for word in line.split() for g in ngrams(f" {word} ", (2, 3, 4, 5), "")
    ],
}


def fit_vocabulary(tokens, classes, settings):
    return Vocabulary(count_terms(tokens, classes, settings), settings)


def matrix_of(texts, vocabulary):
    """Scoring and training get the same one."""
    bag = texts.bag(vocabulary)
    matrix, rows = bag.matrix(), bag.counted()
    np.testing.assert_allclose(rows.matrix().toarray(), matrix.toarray(), rtol=1e-5)
    np.testing.assert_allclose(rows.squared_lengths(), (matrix * matrix).sum(axis=1), rtol=1e-5)
    return matrix


def settings_with(**changes):
    usual = {
        "tokenizer": "words",
        "ngrams": 3,
        "subwords": 5,
        "character_ngrams": 3,
        "weighting": "counts",
    }
    return Settings(**usual | changes)


@pytest.mark.parametrize("weighting", WEIGHTINGS)
@pytest.mark.parametrize("seed", range(3))
def test_terms_idf_and_weights(monkeypatch, weighting, seed):
    monkeypatch.setattr(batches, "_LEAST_SHARE", 700)
    settings = settings_with(weighting=weighting, min_documents=seed + 1)
    train, new = (
        tokenize(any_texts(seed), settings),
        tokenize(any_texts(9, [*WORDS, "unseen"]), settings),
    )
    vocabulary = fit_vocabulary(train, pl.Series([""] * len(train)), settings)
    matrix = matrix_of(Texts(None, settings, new), vocabulary)
    assert matrix.data.all()
    for family, analyzer in ANALYZERS.items():
        column = "characters" if family == "characters" else "words"
        own = vocabulary.terms.with_row_index().filter(family=family).sort("term")
        options = WEIGHTINGS[weighting]
        theirs = TfidfVectorizer(analyzer=analyzer, min_df=seed + 1, **options).fit(train[column])
        expected = theirs.transform(new[column]).toarray()
        assert own["term"].to_list() == list(theirs.get_feature_names_out())
        if theirs.use_idf:
            np.testing.assert_allclose(own["idf"], theirs.idf_)
        np.testing.assert_allclose(matrix.toarray()[:, own["index"]], expected, rtol=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_the_additive_weighting_is_tf_idf_with_each_repeat_as_a_term_of_its_own(seed):
    """scikit-learn weighs the numbered repeats, whose weights are then added up by term."""
    settings = settings_with(weighting="additive", min_documents=1)
    train, new = tokenize(any_texts(seed), settings), tokenize(any_texts(9), settings)
    vocabulary = fit_vocabulary(train, pl.Series([""] * len(train)), settings)
    matrix = matrix_of(Texts(None, settings, new), vocabulary).toarray()
    for family, analyzer in ANALYZERS.items():
        column = "characters" if family == "characters" else "words"
        theirs = TfidfVectorizer(analyzer=analyzer).fit(train[column])
        own = vocabulary.terms.with_row_index().filter(family=family).sort("term")["index"]
        for line, ours in zip(new[column], matrix[:, own], strict=True):
            terms = [theirs.vocabulary_[t] for t in analyzer(line) if t in theirs.vocabulary_]
            weights = normalize([theirs.idf_[terms]])[0] if terms else []
            np.testing.assert_allclose(ours, np.bincount(terms, weights, len(own)), rtol=1e-5)


def test_the_damped_weighting_gives_a_repeated_text_the_row_of_the_text():
    settings = settings_with(weighting="damped", ngrams=1, character_ngrams=0, min_documents=1)
    once = pl.concat([any_texts(seed) for seed in range(40)])
    vocabulary = fit_vocabulary(tokenize(once, settings), pl.Series([""] * len(once)), settings)
    rows = [matrix_of(Texts(t, settings), vocabulary).toarray() for t in (once, once + " " + once)]
    np.testing.assert_allclose(*rows, rtol=1e-5)


def test_subwords_are_counted_over_more_texts_than_one_string_of_bits_holds():
    settings = settings_with(ngrams=1, character_ngrams=0, min_documents=1)
    tokens = tokenize(pl.concat([any_texts(seed) for seed in range(40)]), settings)
    terms = count_terms(tokens, tokens["words"], settings).filter(family="subwords").sort("term")
    theirs = CountVectorizer(analyzer=ANALYZERS["subwords"], binary=True)
    assert terms["documents"].to_list() == theirs.fit_transform(tokens["words"]).sum(0).tolist()[0]


def test_the_commonest_terms_and_chi_square_selection():
    texts, labels = map(pl.Series, zip(*tickets(200, noise=0.2), strict=True))
    plain = {"ngrams": 1, "subwords": 0, "character_ngrams": 0}
    tokens = tokenize(texts, settings_with(**plain))
    counter = CountVectorizer(analyzer=str.split)
    counts = counter.fit_transform(tokens["words"])
    for limit, merit in (
        ("max_terms", np.asarray(counts.sum(axis=0))[0]),
        ("select_terms", chi2(counts, labels)[0]),
    ):
        kept = fit_vocabulary(tokens, labels, settings_with(**plain, **{limit: 10})).terms["term"]
        ours = [merit[counter.vocabulary_[term]] for term in kept]
        np.testing.assert_allclose(sorted(ours), sorted(merit)[-10:])


def test_sequences_keep_the_end_of_a_text():
    settings = settings_with(ngrams=1, subwords=0, character_ngrams=0)
    vocabulary = fit_vocabulary(
        tokenize(pl.Series(["a a a b b c"]), settings), pl.Series([""]), settings
    )
    matches = Texts(pl.Series(["a b zzz c b", "", "c"]), settings).matches(vocabulary)
    assert Sequences([matches], 3).padded(np.arange(3)).tolist() == [
        [2, 3, 2],
        [0, 0, 0],
        [0, 0, 3],
    ]


@pytest.mark.parametrize("way_of_searching", ["length by length"], indirect=True)
@pytest.mark.parametrize("weighting", [*WEIGHTINGS, "additive", "damped"])
def test_the_bow_view_shows_the_matrix_that_the_model_sees(mill, weighting):
    rows = [(text, "ab"[index % 2]) for index, text in enumerate(any_texts(1)) if text]
    mill("load", "t", mill.csv("a.csv", rows))
    mill(
        "train",
        "t",
        "--set",
        f"weighting={weighting}",
        "--set",
        "character_ngrams=3",
        "--set",
        "ngrams=3",
    )
    with Database.open_read_only(mill.root / "query.duckdb") as database:
        model = load_model(database, 1)
    texts = Texts(pl.Series([text for text, _ in rows]), model.card.settings)
    matrix = texts.bag(model.classifier.vocabulary).matrix().toarray()
    shown = np.zeros_like(matrix)
    for doc_key, term_id, weight in mill.rows("select doc_key, term_id, weight from bow"):
        shown[doc_key - 1, term_id] = weight
    np.testing.assert_allclose(shown, matrix, rtol=1e-5)
    first = mill.column(
        "select token from tokens where doc_key = 1 and family = 'words' order by position"
    )
    assert first == rows[0][0].split()


@pytest.mark.parametrize("weighting", ["damped", "sublinear"])
def test_terms_are_found_even_where_their_prefixes_were_not_selected(weighting):
    settings = settings_with(weighting=weighting, select_terms=15)
    tokens = tokenize(any_texts(2), settings)
    vocabulary = fit_vocabulary(tokens, pl.Series(["a", "b", "c"] * 20), settings)
    bag = Texts(None, settings, tokens).bag(vocabulary)
    for row, lines in zip(bag.matrix().toarray(), tokens.iter_rows(named=True), strict=True):
        present = {
            family: set(analyze(lines.get(family, lines["words"])))
            for family, analyze in ANALYZERS.items()
        }
        assert (row > 0).tolist() == [
            term in present[family] for family, term, *_ in vocabulary.terms.iter_rows()
        ]
    weights = np.random.default_rng(0).normal(size=(len(vocabulary), 3)).astype(np.float32)
    np.testing.assert_allclose(
        bag.times(vocabulary.weight_table(weights)), bag.matrix() @ weights, atol=1e-5
    )
