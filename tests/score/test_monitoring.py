import random

from mill import texts, tickets


def alarms(mill, name, rows, header="text", code=0):
    [result] = mill.json("score", "t", mill.csv(name, rows, header), "--fail-on-drift", code=code)
    return {alarm["measure"] for alarm in result["alarms"]}


def test_usual_nights_are_quiet_and_one_from_elsewhere_is_not(trained):
    pool = texts(5000, 2)
    for night, size in enumerate([1, 4, 15, 60, 400] * 4):
        assert not alarms(trained, f"{night}.csv", random.Random(night).sample(pool, size))
    recipes = [(f"simmer the onions with {n} cloves of garlic until golden",) for n in range(100)]
    assert "unknown_terms" in alarms(trained, "recipes.csv", recipes, code=3)
    assert "no_evidence" in alarms(trained, "runes.csv", [("ᚠᚢᚦ",)] * 100, code=3)
    assert "no_evidence" in trained("drift", "t", "--fail-on-drift", code=3).out
    assert "no_evidence" in trained("status").out
    assert not alarms(trained, "usual.csv", texts(200, 3))


def test_a_new_mix_alarms_until_a_person_accepts_it(trained):
    bugs = [(text,) for text, label in tickets(2700, 2) if label == "bug"]
    assert alarms(trained, "a.csv", bugs[:300], code=3) == {"label_mix"}
    assert alarms(trained, "b.csv", bugs[300:600], code=3) == {"label_mix"}
    trained("drift", "t", "--accept", trained.value("select max(run_id) from drift"))
    trained("drift", "t", "--fail-on-drift")
    assert not alarms(trained, "c.csv", bugs[600:])


def test_accuracy_appears_when_labels_arrive(trained):
    rows = [(index, *row) for index, row in enumerate(tickets(90, 2))]
    trained(
        "score",
        "t",
        trained.csv("a.csv", [row[:2] for row in rows], "doc_id,text"),
        "--id",
        "doc_id",
    )
    assert trained.count("drift where measure = 'accuracy'") == 0
    trained("label", "t", trained.csv("truth.csv", rows, "doc_id,text,label"))
    assert trained.value("select value from drift where measure = 'accuracy'") > 0.9
    wrong = [(f"b{index}", text, "bug") for index, (text, _) in enumerate(tickets(90, 3))]
    assert alarms(trained, "b.csv", wrong, "doc_id,text,label", code=3) == {"accuracy"}
