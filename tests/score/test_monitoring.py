import random

import pytest
from mill import texts, tickets

from pipeline.models.profile import Profile
from pipeline.score.drift import HOLDOUT, Anchor, judge


def alarms(mill, name, rows, header="text", code=0):
    [result] = mill.json("score", "t", mill.csv(name, rows, header), "--fail-on-drift", code=code)
    return {alarm["measure"] for alarm in result["alarms"]}


def test_usual_nights_are_quiet_and_one_from_elsewhere_is_not(trained):
    pool = texts(5000, 2)
    for night, size in enumerate([1, 4, 15, 60, 400] * 2):
        assert not alarms(trained, f"{night}.csv", random.Random(night).sample(pool, size))
    recipes = [(f"simmer the onions with {n} cloves of garlic until golden",) for n in range(100)]
    assert "unknown_terms" in alarms(trained, "recipes.csv", recipes, code=3)
    assert "no_evidence" in alarms(trained, "runes.csv", [("ᚠᚢᚦ",)] * 100, code=3)
    assert "no_evidence" in trained("drift", "t", "--fail-on-drift", code=3).out
    assert "no_evidence" in trained("status").out
    assert not alarms(trained, "usual.csv", texts(200, 3), code=3)


def test_a_new_mix_alarms_until_a_person_accepts_it(trained):
    bugs = [(text,) for text, label in tickets(2700, 2) if label == "bug"]
    assert alarms(trained, "a.csv", bugs[:300], code=3) >= {"label_mix"}
    assert alarms(trained, "b.csv", bugs[300:600], code=3) >= {"label_mix"}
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


def only(topic, count, seed):
    return [(text,) for text, label in tickets(3 * count, seed) if label == topic]


def test_an_accepted_night_stays_normal_beside_the_usual_ones(trained):
    assert not alarms(trained, "monday.csv", texts(300, 2))
    assert alarms(trained, "saturday.csv", only("bug", 200, 3), code=3)
    saturday = trained.value("select max(run_id) from drift")
    assert alarms(trained, "sunday.csv", only("bug", 200, 4), code=3)
    trained("drift", "t", "--accept", saturday, "--fail-on-drift")
    for week in (5, 6):
        assert not alarms(trained, f"{week}a.csv", texts(300, week))
        assert not alarms(trained, f"{week}b.csv", only("bug", 200, 10 + week))
        trained("train", "t", "--promote")
    assert alarms(trained, "odd.csv", only("billing", 200, 7), code=3)


@pytest.mark.parametrize("answer", ["accept", "dismiss", "train"])
def test_late_labels_trip_the_gate_until_someone_answers(trained, answer):
    rows = [(index, text, "bug") for index, (text, _) in enumerate(tickets(120, 2))]
    trained(
        "score", "t", trained.csv("a.csv", [r[:2] for r in rows], "doc_id,text"), "--id", "doc_id"
    )
    night = trained.value("select max(run_id) from drift")
    truth = trained.csv("truth.csv", rows[:100], "doc_id,text,label")
    assert "accuracy is 0.3" in trained("label", "t", truth).err
    later = trained.csv(
        "b.csv", [(f"b{n}", t) for n, (t,) in enumerate(texts(90, 3))], "doc_id,text"
    )
    for command in (["drift", "t"], ["score", "t", later], ["score", "t", later]):
        assert f"--accept {night}" in trained(*command, "--fail-on-drift", code=3).err
    if answer == "train":
        trained("train", "t")
        trained("promote", "t", "--force", "--reason", "it is newer")
    else:
        trained("drift", "t", f"--{answer}", night)
    trained("label", "t", trained.csv("rest.csv", rows[100:], "doc_id,text,label"))
    trained("score", "t", later, "--fail-on-drift")
    if answer == "train":
        trained("rollback", "t")
        trained("drift", "t", "--fail-on-drift", code=3)


def test_undone_labels_take_their_alarm_along(trained):
    trained("score", "t", trained.night("a.csv", 90, 2))
    wrong = [(doc_id, "bug") for doc_id in trained.column("select doc_id from predictions")]
    run_id = trained.json("label", "t", trained.csv("b.csv", wrong, "doc_id,label"))["run_id"]
    trained("drift", "t", "--fail-on-drift", code=3)
    trained("label", "t", "--undo", run_id)
    trained("drift", "t", "--fail-on-drift")
    assert trained.count("drift where measure = 'accuracy'") == 0


def test_a_dismissed_night_is_not_normal(trained):
    for seed in (2, 3):
        assert alarms(trained, f"{seed}.csv", only("bug", 200, seed), code=3)
        night = trained.value("select max(run_id) from drift")
        trained("drift", "t", "--dismiss", night, "--fail-on-drift")


def test_with_dates_each_day_is_a_night(trained):
    days = {day: only("bug", 150, day) if day == 6 else texts(150, day) for day in range(2, 9)}
    rows = [(f"2027-03-0{day} 10:00", text) for day in days for (text,) in days[day]]
    week = trained.csv("week.csv", random.Random(0).sample(rows, len(rows)), "at,text")
    assert (
        "2027-03-06" in trained("score", "t", week, "--time", "at", "--fail-on-drift", code=3).err
    )
    rest = [("2027-03-08 23:00", text) for (text,) in texts(50, 9)]
    trained("score", "t", trained.csv("rest.csv", rest, "at,text"))
    nights = [
        (n["day"][-1], n["volume"], bool(n["alarms"])) for n in trained.json("drift", "t")["nights"]
    ]
    assert nights == [(str(day), 200 if day == 8 else 150, day == 6) for day in days]
    late = trained.csv("late.csv", [("2027-03-01", t) for (t,) in only("bug", 150, 1)], "at,text")
    trained("score", "t", late)
    trained("drift", "t", "--dismiss", "2027-03-01", "--fail-on-drift", code=3)
    trained("drift", "t", "--accept", "2027-03-06", "--fail-on-drift")


def night(confidence=0.9, **counts):
    labels = dict.fromkeys(map(str, range(50)), 20) | counts
    size = sum(labels.values())
    return Profile(size, 0, 0, size * confidence, size * (confidence**2 + 0.03), labels=labels)


def test_a_slow_slide_alarms_although_each_night_is_like_the_last():
    recent, alarming = [], []
    for step in range(30):
        tonight = night(0.9 - 0.003 * step)
        verdict = judge(tonight, [Anchor(HOLDOUT, night(), recent[-14:])])
        alarming.append(verdict.anchor_id is None)
        recent += [] if alarming[-1] else [tonight]
    assert not any(alarming[:10]) and all(alarming[22:])


def test_one_class_that_swells_is_named():
    verdict = judge(night(**{"7": 90}), [Anchor(HOLDOUT, night(), [night()] * 5)])
    assert [(m.measure, m.label) for m in verdict.measures if m.alarm] == [("class_share", "7")]


def test_a_tiny_accepted_night_excuses_no_large_one():
    tiny = Profile(2, 0, 0, 1.8, 1.62, labels={"1": 1, "2": 1})
    anchors = [Anchor(HOLDOUT, night(), []), Anchor(5, tiny, [])]
    assert judge(night(0.6), anchors).anchor_id is None
