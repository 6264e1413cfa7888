import json
import random

import numpy as np
import polars as pl
import pytest
from mill import tickets
from sklearn import metrics

from pipeline.models.labels import Labels
from pipeline.train import corpus
from pipeline.train.recipes import RECIPES
from pipeline.train.significance import resample

HELD = "select text from evaluations where role = 'holdout' and model_id = {}"


def test_metrics_in_sql_and_in_the_paired_test_equal_scikit_learns(trained):
    trained(
        "load",
        "t",
        trained.csv("odd.csv", [("", "bug"), ("refund please", "unseen")]),
        "--split",
        "test",
    )
    trained("train", "t")
    where = "where model_id = 2 and role = 'test'"
    truth, predicted = zip(
        *trained.rows(f"select label, predicted from evaluations {where}"), strict=True
    )
    classes, answers = sorted(set(truth)), [answer or "-" for answer in predicted]
    expected = metrics.precision_recall_fscore_support(
        truth, answers, labels=classes, zero_division=0
    )
    found = np.array(
        trained.rows(
            "select precision, recall, f1, support, accuracy, "
            f"macro_f1 from metrics {where} order by label"
        )
    )
    np.testing.assert_allclose(found[:, :4].T, expected)
    np.testing.assert_allclose(
        found[0, 4:], [metrics.accuracy_score(truth, answers), expected[2].mean()]
    )
    classes = Labels.found_in(pl.Series([*truth, *predicted]), None)
    [figures] = resample(pl.Series(truth), [pl.Series(predicted)], classes)
    np.testing.assert_allclose([figures.accuracy[0], figures.macro_f1[0]], found[0, 4:])
    assert trained.value(f"select sum(count) from confusion {where}") == 92


def test_multi_label_metrics_equal_scikit_learns(mill):
    rows = [
        (f"{a} {b}", f"{x}|{y}")
        for (a, x), (b, y) in zip(tickets(200, noise=0.3), sorted(tickets(200, 1)), strict=True)
    ]
    mill("load", "t", mill.csv("a.csv", rows), "--multi-label", "|")
    mill("train", "t")
    columns = map(
        pl.Series, zip(*mill.rows("select label, predicted from evaluations"), strict=True)
    )
    truth, answers = (
        Labels(("billing", "bug", "delivery"), "|").indicator(c).toarray() for c in columns
    )
    assert mill.column("select f1 from metrics order by label") == pytest.approx(
        metrics.f1_score(truth, answers, average=None)
    )
    assert mill.count("errors") == (truth != answers).any(axis=1).sum() > 0
    mill("report", "t")
    mill("check", "t")


def test_the_hold_out_keeps_templates_together_and_rows_on_their_side(mill):
    rows = [
        (f"{text} {number} http://a.example/{number}", label)
        for text, label in tickets(700)
        for number in (1, 22, 333)
    ]
    mill("load", "t", mill.csv("a.csv", rows))
    mill("train", "t")
    first = set(mill.column(HELD.format(1)))
    assert 0.15 < len(first) / len(rows) < 0.25
    assert {text.replace("333", "1") for text in first if "333" in text} == {
        text for text in first if " 1 " in text
    }
    mill("load", "t", mill.csv("b.csv", tickets(300, seed=8)))
    mill("train", "t", "--set", "seed=5")
    assert first == set(mill.column(HELD.format(2))) & {text for text, _ in rows}
    assert mill.count("training_rows where model_id = 1") == len(rows)


def test_neither_test_rows_nor_the_order_of_loading_change_the_model(trained):
    trained("load", "u", trained.csv("reversed.csv", tickets(300, noise=0.1)[::-1]))
    trained("train", "u")
    weights = "select checksum from record.model_files where model_id = {} order by name"
    assert trained.column(weights.format(1)) == trained.column(weights.format(2))
    assert len(set(trained.column("select threshold from models"))) == 1


def test_a_held_out_row_has_no_say_in_its_vocabulary(mill):
    mill("load", "t", mill.csv("a.csv", [*tickets(60), ("ᚠᚢᚦᚨ", "bug")]))
    mill("train", "t")
    assert mill.value("select status from evaluations where text = 'ᚠᚢᚦᚨ'") == "no_evidence"
    assert mill.count("vocabulary where term = 'ᚠᚢᚦᚨ'") == 1


def test_tokens_are_reused_while_text_and_settings_are_the_same(trained, monkeypatch):
    tokenized, real = [], corpus.tokenize
    monkeypatch.setattr(
        corpus, "tokenize", lambda texts, s: tokenized.append(len(texts)) or real(texts, s)
    )
    trained("load", "t", trained.csv("more.csv", tickets(6, seed=7)))
    trained("train", "t", "--set", "cost=2")
    assert sum(tokenized) == 6
    trained("train", "t", "--set", "digits=mask")
    assert sum(tokenized) == 6 + 306


def test_tiny_and_test_only_classes_are_named_and_handled(mill):
    mill(
        "load",
        "t",
        mill.csv("a.csv", [*tickets(60), ("hire me as a designer", "jobs"), ("", "bug")]),
    )
    mill("load", "t", mill.csv("b.csv", [("sue you", "legal")]), "--split", "test")
    notes = mill("train", "t").err
    assert "jobs" in notes and "legal" in notes
    assert mill.count("training_rows") == 61
    assert mill.count("errors where label = 'legal'") == 1
    assert mill.json("explain", "t", "--text", "hire a designer")["predicted"] == "jobs"


def test_two_rows_are_enough_to_train_score_and_report(mill):
    mill("load", "t", mill.csv("a.csv", [("good film", "+"), ("bad plot", "-")]))
    assert "could not be measured" in mill("train", "t").err
    mill("score", "t", mill.csv("b.csv", [("good",)], "text"))
    assert mill.value("select predicted from predictions") == "+"
    mill("report", "t")


@pytest.mark.parametrize(
    ("label", "cause"), [("same", "only one class"), ("", "no labelled texts")]
)
def test_a_task_that_cannot_be_learnt_says_why(mill, label, cause):
    mill("load", "t", mill.csv("a.csv", [(text, label) for text, _ in tickets(9)]))
    assert cause in mill.fails("train", "t")
    assert mill.count("models") == 0


@pytest.mark.parametrize(
    ("arguments", "hints"),
    [
        (["--set", "tokeniser=words"], ["tokenizer", "stop_words"]),
        (["--set", "trees=5"], ["forest"]),
        (["--set", "digits=drop"], ["mask"]),
        (["--set", "ngrams=9"], ["ngrams", "3"]),
        (["--set", "tokenizer=spacy"], ["rjieba"]),
        (["--set", "stop_words=missing.txt"], ["missing.txt"]),
        (["--set", "cost"], ["KEY=VALUE"]),
        (["--model", "svm"], ["linear", "gru"]),
        (["--recipe", "nope"], ["fraud-gru"]),
        (["--recipe", "bad.toml"], ["kost", "cost"]),
    ],
)
def test_a_wrong_setting_is_refused_before_any_work(mill, arguments, hints):
    mill.file("bad.toml", "[grid]\nkost = [1, 2]")
    error = mill.fails("train", "t", *arguments)
    assert all(hint in error for hint in hints)


@pytest.mark.parametrize("name", RECIPES)
def test_a_printed_recipe_works_with_another_kind(trained, name):
    assert name in trained("recipes").out
    copy = trained.file("mine.toml", trained("recipes", name).out)
    result = trained.json("train", "t", "--recipe", copy, "--model", "bayes", "--folds", 2)
    assert result["tokenizer"] in {"rjieba", "nltk", "korean"}
    assert result["metrics"][0]["accuracy"] > 0.8


def test_a_model_carries_its_stop_words(trained):
    words = trained.file("stop.txt", "\ufeffRefund\r\n的\r\n")
    trained("train", "t", "--set", f"stop_words={words}", "--set", "subwords=0")
    words.unlink()
    assert trained.json("explain", "t", "--model", 2, "--text", "refund")["status"] == "no_evidence"


def test_folds_and_every_trial_of_a_search_are_recorded(trained):
    recipe = trained.file(
        "r.toml", "[grid]\nmax_terms = [1, 500]\nclass_weight = ['none', 'balanced']"
    )
    trained("train", "t", "--recipe", recipe, "--search", "--folds", 3)
    assert trained.count("trials") == 4
    assert json.loads(trained.value("select settings from trials where chosen"))["max_terms"] == 500
    assert trained.rows("select count(*), sum(documents) from fold_metrics where model_id = 2") == [
        (3, 300)
    ]
    built_in = trained.json("train", "t", "--search", "--folds", 2, "--set", "cost=1")["trials"]
    assert len(built_in) > 4
    assert not any("cost" in trial["settings"] for trial in built_in)
    assert trained.column("select model_id from models where in_production") == [1]


def test_balanced_weights_find_more_of_a_rare_class(mill):
    rows = [
        row for index, row in enumerate(tickets(900, noise=0.02)) if row[1] != "bug" or index < 40
    ]
    mill("load", "t", mill.csv("a.csv", rows))
    for weight in ("none", "balanced"):
        mill("train", "t", "--set", "cost=0.01", "--set", f"class_weight={weight}")
    plain, balanced = mill.column(
        "select recall from metrics where label = 'bug' order by model_id"
    )
    assert balanced > plain


def test_compare_ranks_kinds_on_the_same_rows_and_promotes_none(mill):
    mill("load", "t", mill.csv("a.csv", tickets(300, noise=0.1)))
    arguments = ("--model", "forest,linear", "--set", "trees=1", "--set", "max_depth=1")
    assert "leader" in mill("compare", "t", *arguments).out
    assert mill.rows("select kind, behind_leader from leaderboard order by rank") == [
        ("linear", False),
        ("forest", True),
    ]
    assert mill.count("leaderboard where macro_f1 between macro_f1_low and macro_f1_high") == 2
    assert mill.column(HELD.format(1) + " order by 1") == mill.column(
        HELD.format(2) + " order by 1"
    )
    assert mill.count("promotions") == 0


def hard_and_easy(count, seed):
    """A text with no word of its topic can only be guessed at."""
    chance = random.Random(seed)
    vague = [
        " ".join(chance.sample(["my", "the", "is", "why", "our", "we", "it", "help"], 5))
        for _ in range(count)
    ]
    return [
        (vague[i] if i % 4 == 0 else text, label)
        for i, (text, label) in enumerate(tickets(count, seed))
    ]


def test_confidence_is_calibrated_and_a_precision_is_kept(mill):
    mill("load", "t", mill.csv("a.csv", hard_and_easy(3000, 0)))
    mill("load", "t", mill.csv("b.csv", hard_and_easy(2000, 1)), "--split", "test")
    result = mill.json("train", "t", "--set", "precision=0.98")
    test = result["metrics"][1]
    assert test["accuracy"] < 0.9 and test["accepted_accuracy"] > 0.97 and test["accepted"] > 0.7
    assert len(result["accepted_by_class"]) == 3
    assert (
        mill.value(
            "select abs(avg(confidence - correct::int)) from evaluations where role = 'test'"
        )
        < 0.03
    )
    assert mill.count("evaluations where status = 'review' and predicted is null") == 0


def test_a_hard_task_is_not_all_sent_to_review_and_an_unreachable_precision_is_said(mill):
    mill("load", "t", mill.csv("a.csv", tickets(400, noise=0.9)))
    assert mill.json("train", "t")["metrics"][0]["accepted"] >= 0.79
    assert "cannot be reached" in mill("train", "t", "--set", "precision=0.99").err


def test_check_finds_each_kind_of_trouble(mill):
    rows = tickets(600)
    flipped = [(text, "bug") for text, label in rows[:30] if label == "billing"]
    rows = [*flipped, *rows[30:], (rows[31][0].upper(), "billing"), ("hire me", "jobs")]
    mill("load", "t", mill.csv("a.csv", rows))
    mill("load", "t", mill.csv("b.csv", rows[50:53]), "--split", "test")
    result = mill.json("check", "t")
    assert (result["conflicts"], result["overlap"]) == (2, 3)
    assert result["rare_classes"] == [{"label": "jobs", "rows": 1}]
    suspects = mill.rows(
        "select text, suggested from label_issues where issue = 'likely_wrong' order by doubt "
        "desc limit 10"
    )
    assert set(suspects) == {(text, "billing") for text, _ in flipped}
    assert "likely labelled wrong" in mill("check", "t").out


def test_a_rare_label_is_not_given_to_every_text(mill):
    rows = [
        (text, label + "|odd" * (index % 60 == 0))
        for index, (text, label) in enumerate(tickets(240))
    ]
    mill("load", "t", mill.csv("a.csv", rows), "--multi-label", "|")
    assert mill.json("train", "t")["metrics"][0]["accuracy"] > 0.9
