"""Classes get renamed, merged and retired, and everything speaks of them as they are now."""

import random

import polars as pl
import pytest
from mill import read_csv, texts, tickets

import labelmill
from pipeline.labels.present_names import Change, ClassHistory

VIEWS = """documents document_versions predictions prediction_history prediction_scores evaluations
errors confusion metrics classes training_rows label_issues
review_queue disagreements drift""".split()


@pytest.fixture
def used(trained):
    trained("score", "t", trained.night("a.csv", 90, 2), "--top", 3)
    trained("check", "t")
    return trained


def mentions(mill, name):
    warehouse = labelmill.Warehouse(mill.root)
    queries = {view: f"from {view}" for view in VIEWS} | {"models": "select labels from models"}
    return [view for view, query in queries.items() if name in warehouse.sql(query).write_ndjson()]


def accuracy(mill, role="test"):
    return mill.value(
        f"select distinct accuracy from metrics where model_id = 1 and role = '{role}'"
    )


def test_a_rename_shows_everywhere_at_once(used):
    before = accuracy(used)
    assert len(mentions(used, "billing")) > 12
    used("classes", "t", "--rename", "billing", "money")
    assert mentions(used, "billing") == []
    assert accuracy(used) == before
    for name in ("a.csv", used.night("b.csv", 30, 3)):
        used("score", "t", name, "--output", "out.csv", "--top", 3, "--fail-on-drift")
        written = (used.folder / "out.csv").read_text()
        assert "money" in written and "billing" not in written
    used("export", "t")
    model = labelmill.load_model("model.zip")
    assert model.classes == ["bug", "delivery", "money"]
    assert model.predict_proba("invoice refund fee").argmax() == 2
    assert [each.label for each in model.explain("invoice refund fee").reasons] == ["money"]
    used("report", "t")
    assert "billing" not in (used.folder / "report.html").read_text()
    for run_id in used.column("select distinct run_id from predictions"):
        used("verify", run_id)
    assert used.count("label_history where label = 'billing'") > 0


def test_files_and_models_with_an_old_name_come_in_under_the_new_one(used):
    used("export", "t", "old.zip")
    used("classes", "t", "--rename", "billing", "money")
    assert "billing as money" in used("load", "t", used.csv("more.csv", tickets(30, 5))).err
    doc_id = used.value("select min(doc_id) from predictions")
    used("label", "t", used.csv("fix.csv", [(doc_id, "billing")], "doc_id,label"))
    used("classes", "t", "--add", used.csv("c.csv", [("billing", "fees")], "label,description"))
    used("import", "t", "old.zip")
    used("score", "t", "--model", 2)
    assert mentions(used, "billing") == []
    assert used.value("select description from classes where label = 'money'") == "fees"


def test_a_merge_adds_the_chances_up_and_keeps_the_gate_honest(used):
    text, task = "invoice crash", labelmill.Warehouse(used.root).task("t")
    billing, bug, delivery = task.model().predict_proba(text)[0]
    before = accuracy(used)
    used("classes", "t", "--rename", "billing", "bug")
    assert mentions(used, "billing") == []
    assert accuracy(used) >= before
    assert task.model().predict_proba(text)[0] == pytest.approx([billing + bug, delivery])
    assert task.model().predict(text)["confidence"][0] == pytest.approx(billing + bug, abs=1e-5)
    sums = "select count(*), round(sum(probability), 3) from prediction_scores group by doc_key"
    assert set(used.rows(sums)) == {(2, 1.0)}
    worse = used.json("train", "t", "--set", "max_terms=2", "--promote", code=3)
    assert worse["promotion"]["evidence"]["gain"]["high"] < 0


@pytest.mark.parametrize("change", [["--rename", "billing", "bug"], ["--retire", "billing"]])
def test_a_merge_or_a_retirement_can_be_undone(used, change):
    state = (
        "select doc_id, d.label, predicted from documents d left join predictions using (doc_id)"
    )
    before = sorted(used.rows(state))
    advice = used("classes", "t", *change).out
    used("label", "t", "--undo", advice.split("--undo ")[1].split()[0])
    assert sorted(used.rows(state)) == before
    assert used.json("explain", "t", "--text", "invoice refund fee")["status"] == "ok"


def test_a_class_is_split_by_retiring_it(used):
    size = used.count("documents where label = 'billing'")
    used("classes", "t", "--retire", "billing")
    assert used.column("select label from classes order by 1") == ["bug", "delivery"]
    assert used.count("documents where label is null and split <> 'new'") == size
    assert used.column(f"select distinct reason from review_queue where rank <= {size}") == [
        "retired"
    ]
    assert used.count("metrics where label = 'billing'") == 0
    used("score", "t", used.night("b.csv", 60, 3), "--output", "out.csv")
    answers = read_csv(used.folder / "out.csv")
    assert {row["status"] for row in answers if row["predicted"] == "billing"} == {"review"}
    assert "do not count: billing" in used("load", "t", used.csv("more.csv", tickets(9, 5))).err

    used("review", "t", "--limit", size + 20)
    sheet = read_csv(used.folder / "review.csv")
    retired = [row for row in sheet if row["reason"] == "retired"]
    assert sheet[: size + 3] == retired
    labels = [(row["key"], "refunds" if "refund" in row["text"] else "charges") for row in retired]
    used("label", "t", used.csv("back.csv", labels, "key,label"), "--new-classes")
    assert used.count("review_queue where reason = 'retired'") == 0
    assert used.count("documents where split = 'test' and label is not null") == 90
    assert used.json("train", "t", "--promote")["classes"] == 4
    assert used.count("evaluations where model_id = 2 and role = 'holdout' and label = 'charges'")


def test_a_retired_name_comes_back_only_when_asked_for_and_without_its_texts(used):
    used("classes", "t", "--retire", "billing")
    fix = used.csv(
        "fix.csv", [(used.value("select min(doc_id) from predictions"), "billing")], "doc_id,label"
    )
    assert "(retired)" in used.fails("label", "t", fix)
    used("label", "t", fix, "--new-classes")
    assert used.value("select documents from classes where label = 'billing'") == 1


def test_a_retired_class_is_not_mixed_up_with_the_next_of_its_name(used):
    used("score", "t", used.csv("b.csv", tickets(9, 4)))
    used("threshold", "t", 1, "--class", "billing")
    used("classes", "t", "--retire", "billing")
    retiring, waiting = (
        used.value("select run_id from class_history"),
        "review_queue where reason = 'retired'",
    )
    before = used.count(waiting)
    used("prune", "--before", "2999-01-01", "--yes")
    assert used.count(waiting) == before
    assert "would mix" in used.fails("classes", "t", "--rename", "bug", "billing")
    used("train", "t", "--promote")
    used("classes", "t", "--rename", "bug", "billing")
    assert used.count("classes where threshold = 1") == 0
    assert "name to another" in used.fails("label", "t", "--undo", retiring)


def test_both_work_with_several_labels(mill):
    pairs = zip(tickets(300, 1), random.Random(0).sample(tickets(300, 2), 300), strict=True)
    rows = [(f"{a} {b}", f"{x};{y}") for (a, x), (b, y) in pairs]
    mill("load", "t", mill.csv("a.csv", rows), "--multi-label", ";")
    mill("train", "t")
    mill("score", "t", mill.csv("b.csv", [(f"{text} ok",) for text, _ in rows[:60]], "text"))
    before = accuracy(mill, "holdout")
    assert "stands between" in mill.fails("classes", "t", "--rename", "billing", "a;b")

    def sets(column, view):
        return set(mill.column(f"select distinct {column} from {view} where {column} is not null"))

    def tonight(seed):
        night = [(f"{text} n{seed}",) for text, _ in rows[:60]]
        mill("score", "t", mill.csv(f"{seed}.csv", night, "text"))
        mill("verify")
        return sets("predicted", "predictions")

    mill("classes", "t", "--rename", "billing", "money")
    assert accuracy(mill, "holdout") == before
    assert "bug;money" in tonight(1) and mentions(mill, "billing") == []
    mill("classes", "t", "--rename", "delivery", "money")
    assert tonight(2) == sets("label", "documents") == {"bug", "money", "bug;money"}
    size = mill.count("documents where label like '%bug%'")
    mill("classes", "t", "--retire", "bug")
    assert sets("label", "documents") == {"money"}
    assert "bug;money" not in tonight(3)
    assert mill.count("review_queue where reason = 'retired'") == size
    assert mill.count("errors where label = 'money' and predicted like '%money%'") == 0


def test_relabelling_a_whole_class_points_to_renaming(trained):
    ids = trained.column("select doc_id from documents where label = 'bug'")
    before, fix = (
        accuracy(trained),
        trained.csv("fix.csv", [(i, "fault") for i in ids], "doc_id,label"),
    )
    assert "--rename" in trained("label", "t", fix, "--new-classes").err
    trained("classes", "t", "--rename", "bug", "fault")
    assert accuracy(trained) == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--rename", "biling", "x"], 'Did you mean "billing"'),
        (["--rename", "bug", " "], "a name that is new"),
        (["--retire", "nothing"], "has no class"),
    ],
)
def test_a_mistake_changes_nothing(trained, arguments, message):
    assert message in trained.fails("classes", "t", *arguments)
    assert trained.count("class_history") == 0


def test_a_rename_during_training_reaches_the_new_model(trained, monkeypatch):
    from pipeline.train import training

    task, learn = labelmill.Warehouse(trained.root).task("t"), training.learn

    def renaming(*arguments):
        task.classes(rename={"bug": "fault"})
        return learn(*arguments)

    monkeypatch.setattr(training, "learn", renaming)
    assert task.train(promote=True).promotion.promoted
    assert "fault" in task.score(pl.DataFrame({"text": [t for (t,) in texts(9, 2)]}))["predicted"]
    assert mentions(trained, '"bug"') == []


@pytest.mark.parametrize("seed", range(30))
def test_names_follow_their_classes_through_any_changes(seed):
    """Held against rows that are really rewritten at each change."""
    chance, present, changes, rows = random.Random(seed), set("abc"), [], []
    for run_id in range(1, 40, 2):
        rows += [[run_id, name, name] for name in sorted(present)]
        old, new = chance.choice(sorted(present)), chance.choice([*"abcdef", None])
        if new == old or (new is None and len(present) == 1):
            continue
        changes.append(Change(run_id + 1, "rename" if new else "retire", old, new))
        present = present - {old} | {new} - {None}
        rows = [[run, stored, new if now == old else now] for run, stored, now in rows]
    history = ClassHistory(changes)
    for run_id, stored, now in rows:
        names = history.names(run_id)
        assert (None if stored in names.retired else names.of(stored)) == now
