"""The threshold changes without training, on the record, and outlives retraining."""

import pytest
from mill import read_csv, tickets

import labelmill


def tonight(mill, seed):
    mill("score", "t", mill.night(f"{seed}.csv", 90, seed), "--output", "out.csv")
    return read_csv(mill.folder / "out.csv")


def passes(rows, threshold):
    return all((float(row["confidence"]) >= threshold) == (row["status"] == "ok") for row in rows)


def test_without_a_value_it_only_shows_the_trade_off(trained):
    runs, steps = trained.count("runs"), trained.json("threshold", "t")["trade_off"]
    assert trained.count("runs") == runs
    for step in (steps[0], next(each for each in steps if each["threshold"] == 0.9)):
        accepted = f"confidence >= {step['threshold']}"
        [expected] = trained.rows(
            f"select avg(({accepted})::int), avg(correct::int) filter ({accepted}) "
            "from evaluations where role = 'holdout'"
        )
        assert (step["accepted"], step["precision"]) == pytest.approx(expected)


def test_it_is_set_recorded_exported_and_rolled_back(trained):
    usual = trained.value("select threshold from models")
    tonight(trained, 2)
    trained("threshold", "t", 0.95, "--reason", "audit")
    rows = tonight(trained, 3)
    assert passes(rows, 0.95) and not passes(rows, usual)
    assert trained.column(
        "select distinct threshold from classes union select threshold from models"
    ) == [0.95]
    assert trained.value("select reason from promotions where action = 'threshold'") == "audit"
    trained("export", "t")
    assert labelmill.load_model("model.zip").threshold == 0.95
    trained("train", "t", "--defaults", "--promote")
    trained("rollback", "t")
    assert passes(tonight(trained, 4), 0.95)
    assert "earlier thresholds" in trained("rollback", "t").out
    assert passes(tonight(trained, 5), usual)
    for run_id in trained.column("select distinct run_id from predictions"):
        trained("verify", run_id)


def test_by_precision_it_is_what_training_would_have_chosen(trained):
    by_training = trained.json("train", "t", "--set", "precision=0.9")["threshold"]
    result = trained.json("threshold", "t", "--precision", 0.9)
    assert result["threshold"] == pytest.approx(by_training, abs=1e-6)
    assert "at most" in trained.fails("threshold", "t", "--precision", 0.9999)
    assert trained.json("threshold", "t")["threshold"] == result["threshold"]
    assert "precision=0.9" in trained("train", "t").err
    assert "precision" not in trained("train", "t", "--set", "threshold=0.7").err


def test_a_class_has_its_own_through_renaming_and_retraining(trained):
    usual = trained.value("select threshold from models")
    trained("threshold", "t", 1, "--class", "bug")
    trained("classes", "t", "--rename", "bug", "fault")
    for seed in (2, 3):
        rows = tonight(trained, seed)
        assert {row["status"] for row in rows if row["predicted"] == "fault"} == {"review"}
        assert passes([row for row in rows if row["predicted"] != "fault"], usual)
        assert trained.column("select label from classes where threshold = 1") == ["fault"]
        trained("train", "t", "--promote")
    trained("threshold", "t", "--class", "fault", "--reset")
    assert passes(tonight(trained, 4), usual)


@pytest.mark.parametrize("arguments", [[98], [0.5, "--precision", 0.9], ["--precision", 0]])
def test_nonsense_is_refused(trained, arguments):
    trained("threshold", "t", *arguments, code=2)


def test_the_gate_refuses_a_model_that_sends_far_more_to_review(trained):
    said = trained("train", "t", "--set", "precision=0.9999", "--promote", code=3).out
    assert "100% of the texts to review" in said


def test_models_are_shown_on_the_same_rows(trained):
    trained("load", "t", trained.csv("noisy.csv", tickets(300, 7, noise=0.6)))
    trained("train", "t")
    own = "select distinct accuracy from metrics where role = 'holdout' order by model_id"
    first, second = trained.column(own)
    assert first - second > 0.1
    for _ in range(2):
        old, new = trained.json("models", "t")
        assert old["holdout_rows"] == new["holdout_rows"] == 300
        assert old["holdout_accuracy"] == pytest.approx(first)
        assert new["holdout_accuracy"] > second + 0.05
        trained("promote", "t", 2, "--force", "--reason", "to compare")


def test_repeating_a_text_does_not_raise_its_confidence(trained):
    model = labelmill.Warehouse(trained.root).task("t").model()
    vague = ["what is the weather like today", "my box is slow", "please help"]
    once, often = (model.predict([" ".join([t] * n) for t in vague])["confidence"] for n in (1, 8))
    assert (often - once).max() < 0.03
