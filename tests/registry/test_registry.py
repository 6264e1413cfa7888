import shlex
import zipfile

import polars as pl
import pytest
from mill import tickets

from pipeline.registry.promotion import Evidence
from pipeline.train.significance import Estimate

WEAK = ("--set", "max_terms=3", "--set", "subwords=0")
PRODUCTION = "select model_id from models where in_production"


def test_only_a_first_model_goes_into_production_by_itself(trained):
    trained("train", "t", "--set", "cost=0.9")
    assert trained.value(PRODUCTION) == 1
    trained("promote", "t", 2)
    assert trained.value(PRODUCTION) == 2


def test_a_worse_model_is_stopped_unless_forced_with_a_reason(trained):
    assert "worse" in trained("train", "t", *WEAK, "--promote", code=3).out
    trained("promote", "t", 2, code=3)
    trained("promote", "t", 2, "--force", code=2)
    assert trained.value(PRODUCTION) == 1
    trained("promote", "t", 2, "--force", "--reason", "smaller")
    assert trained.rows(
        "select model_id, previous_model_id, action, reason from promotions order by run_id"
    ) == [
        (1, None, "first", None),
        (2, 1, "force", "smaller"),
    ]


def test_too_few_shared_rows_stop_a_promotion(mill):
    mill("load", "t", mill.csv("a.csv", tickets(20)))
    mill("train", "t")
    assert "to tell" in mill("train", "t", "--promote", code=3).out


def test_rollback_walks_back_and_its_command_rescores_the_bad_answers(trained):
    trained("score", "t", trained.night("before.csv", 10, 2))
    trained("train", "t", "--set", "cost=0.9", "--promote")
    trained("train", "t", *WEAK)
    trained("promote", "t", "--force", "--reason", "a mistake")
    trained("score", "t", trained.night("bad.csv", 20, 3))
    rescore = shlex.split(trained("rollback", "t").out.splitlines()[-1])[1:]
    trained(*rescore)
    trained(*rescore)
    assert trained.rows("select model_id, count(*) from predictions group by all order by 1") == [
        (1, 10),
        (2, 20),
    ]
    assert trained.count("prediction_history") == 50
    assert trained.json("rollback", "t")["model_id"] == 1
    assert "no earlier" in trained.fails("rollback", "t")
    then = (
        "select model_id from promotions, "
        "(select min(scored_at) as t from prediction_history where model_id = 3)"
    )
    assert (
        trained.value(f"{then} where t >= promoted_at and t < coalesce(replaced_at, 'infinity')")
        == 3
    )


def test_an_export_holds_no_more_of_a_text_than_its_terms(mill):
    """A text of one or two words is a term, and so is there whole, as the manual says."""
    short = [("wyvern", "bug"), ("gryphon kraken", "bug"), ("basilisk chimera manticore", "bug")]
    mill("load", "t", mill.csv("a.csv", [*tickets(60), *short]))
    mill("train", "t")
    mill("export", "t", "model.zip")
    with zipfile.ZipFile("model.zip") as file:
        terms = pl.read_parquet(file.read("vocabulary.parquet"))["term"]
        content = "\n".join(
            [*terms, *(file.read(name).decode("latin-1") for name in file.namelist())]
        )
    found = [text for text, _ in [*tickets(60), *short] if text in content]
    assert found == ["wyvern", "gryphon kraken"]


def test_a_damaged_export_is_refused(trained):
    trained("export", "t", "model.zip")
    with zipfile.ZipFile("model.zip") as good, zipfile.ZipFile("altered.zip", "w") as altered:
        for name in good.namelist():
            altered.writestr(name, good.read(name).replace(b"billing", b"willing"))
    assert "damaged" in trained.fails("import", "t", "altered.zip")
    assert "damaged" in trained.fails("import", "t", trained.file("no.zip", "hello"))
    assert not trained.json("import", "t", "model.zip")["in_production"]
    trained("promote", "t", 2)


def test_another_tasks_model_is_refused(trained):
    trained("load", "u", trained.csv("u.csv", tickets(9)))
    assert "has no model 1" in trained.fails("promote", "u", 1)


def test_a_model_keeps_its_evaluations_when_its_training_file_is_replaced(trained):
    before = trained.count("errors")
    trained(
        "load",
        "t",
        trained.csv("more.csv", [*tickets(300, noise=0.1), *tickets(9, 5)]),
        "--replace",
    )
    assert (
        trained.count("errors semi join documents using (doc_key)")
        == trained.count("errors")
        == before
    )
    assert trained.json("train", "t", "--promote")["promotion"]["evidence"]["rows"] == 390


def test_an_imported_model_is_not_judged_on_training_rows(trained, prepared):
    trained("export", "t", "model.zip")
    trained("import", "t", "model.zip")
    trained("score", "t", prepared["trained"].folder / "train.csv", "--model", 2)
    evidence = trained.json("promote", "t", 2)["evidence"]
    assert (evidence["rows"], evidence["gain"]["value"]) == (90, 0)


@pytest.mark.parametrize(("losses", "is_worse"), [(1, False), (3, False), (9, True)])
def test_a_row_or_two_is_noise(losses, is_worse):
    evidence = Evidence(90, 0.1, 0.1, gain=Estimate(-0.02, -0.03, -0.01), lost_rows=losses)
    assert bool(evidence.objection) == is_worse


def test_the_gate_counts_the_rows_that_only_production_gets_right(trained):
    evidence = trained.json("train", "t", *WEAK, "--promote", code=None)["promotion"]["evidence"]
    lost = """
        evaluations as old join evaluations as new using (doc_key)
        where old.model_id = 1 and new.model_id = 2 and old.correct and not new.correct
    """
    assert evidence["lost_rows"] == trained.count(lost) > 6
