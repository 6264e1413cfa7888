"""From texts with no labels to a model, by class names, sheets and retraining."""

import re
import zipfile

import polars as pl
import pytest
from mill import TOPICS, read_csv, texts, tickets, traces

import labelmill
from pipeline.features.encoders.encoder import Encoder
from pipeline.train.names import name_rows

TICKETS = tickets(900, seed=7)
TRUTH = dict(TICKETS)
DESCRIPTIONS = [("billing", "invoice refund"), ("bug", "crash error"), ("delivery", "late parcel")]


@pytest.fixture
def bare(mill):
    """The task `t`, with texts and nothing else."""
    mill("load", "t", mill.csv("texts.csv", [(text,) for text, _ in TICKETS], "text"))
    return mill


@pytest.fixture
def named(bare, tiny_onnx):
    bare("classes", "t", "--add", bare.csv("classes.csv", DESCRIPTIONS, "label,description"))
    bare.said = bare("train", "t", "--model", "cascade", "--set", f"encoder={tiny_onnx}").err
    return bare


def label_a_sheet(mill, *options, truth=TRUTH.get):
    mill("review", "t", *options)
    rows = read_csv(mill.folder / "review.csv")
    filled = [(row["key"], truth(row["text"])) for row in rows]
    mill.labelled = mill.json(
        "label", "t", mill.csv("back.csv", filled, "key,label"), "--new-classes"
    )
    return rows


def test_names_alone_give_a_model_that_says_it_is_not_measured(named):
    assert "could not be measured" in named.said
    named("score", "t")
    answers = named.rows("select text, predicted, status, stage from predictions")
    assert sum(TRUTH[text] == predicted for text, predicted, *_ in answers) > 0.95 * len(answers)
    assert {tuple(rest) for _, _, *rest in answers} == {("review", "encoder")}
    assert [named.count(view) for view in ("label_history", "training_rows", "metrics")] == [0] * 3
    named("verify")
    named("report", "t")


def test_the_loop_needs_no_score_or_force_and_measures_only_by_random_rows(named, monkeypatch):
    drawn, encoded = set(), []
    encode = Encoder._encode
    monkeypatch.setattr(Encoder, "_encode", lambda e, some: encoded.extend(some) or encode(e, some))
    for _ in range(3):
        rows = label_a_sheet(named, "--limit", 80)
        assert len(rows) == 80
        drawn |= {row["doc_id"] for row in rows if row["reason"] == "random"}
        result = named.json("train", "t", "--promote")
        assert (result["kind"], result["promotion"]["promoted"]) == ("cascade", True)
        held = f"select doc_id from evaluations where model_id = {result['model_id']}"
        assert set(named.column(held)) == drawn
    assert (len(drawn), result["rows"]) == (36, 240)
    assert result["metrics"][0]["accuracy_low"] < 0.95 < result["metrics"][0]["accuracy_high"]
    # Only the texts by which a model's speed is measured are encoded anew.
    assert len(set(encoded) & TRUTH.keys()) < 0.6 * len(TRUTH)
    named("report", "t")
    assert 'id="learning"' in (named.folder / "report.html").read_text()


def test_a_forgotten_unlabelled_text_leaves_no_term_or_vector(bare, tiny_onnx):
    rows = [(n, f"late parcel of zornak {'box ' * n}") for n in range(3)]
    bare("load", "t", bare.csv("more.csv", rows, "id,text"), "--id", "id")
    task = labelmill.Warehouse(bare.root).task("t")
    task.classes(dict(DESCRIPTIONS))
    task.train("cascade", encoder=tiny_onnx)
    assert bare.count("vocabulary where term = 'zornak'") == 1
    vectors = bare.count("record.document_vectors")
    bare("forget", "t", "--source", "more.csv", "--yes")
    assert (traces(bare, "zornak"), bare.count("record.document_vectors")) == ([], vectors - 3)


def test_pruning_the_unlabelled_texts_leaves_the_model_as_it_is(named):
    checksum = named.value("select checksum from models")
    named("prune", "--before", "2999-01-01", "--yes")
    assert (named.count("documents"), named.value("select checksum from models")) == (0, checksum)


def test_each_refusal_on_the_way_leads_on(bare, tiny_onnx):
    assert "labelmill classes" in bare.fails("train", "t")
    bare("classes", "t", "--add", bare.file("numbers.csv", "label\n0\n1\n2\n"))
    assert "descriptions" in bare.fails("train", "t", "--model", "cascade")
    described = [(number, about) for number, (_, about) in enumerate(DESCRIPTIONS)]
    bare("classes", "t", "--add", bare.csv("described.csv", described, "label,description"))
    assert "--model cascade" in bare.fails("train", "t")
    bare("train", "t", "--model", "cascade", "--set", f"encoder={tiny_onnx}")
    assert bare.json("explain", "t", "--text", "the screen is blank")["predicted"] == "1"


def test_only_names_that_say_something_are_learnt_from():
    names = ["card_arrival", "lostCard", "体育", "书", "0", "A", "LABEL_1", "LABEL_2"]
    classes = pl.DataFrame({"label": names}).with_columns(description=pl.lit(None, pl.String))
    assert set(name_rows(classes)["text"]) == {"card arrival", "lost Card", "体育", "书"}


@pytest.mark.parametrize(
    "content",
    [
        "label\nbilling\ncard_lost\n",
        "billing\ncard_lost\n",
        "Name,Notes\n card_lost ,x\nbilling,\n",
    ],
)
def test_classes_are_declared_before_any_text(mill, content):
    listed = mill.json("classes", "t", "--add", mill.file("classes.csv", content))
    assert [(row["label"], row["documents"]) for row in listed] == [
        ("billing", 0),
        ("card_lost", 0),
    ]
    mill("load", "t", mill.csv("a.csv", [("a b", "billing;bug")]), "--multi-label", ";")
    assert mill.column("select documents from classes order by label") == [1, 1, 0]


def test_declared_classes_keep_another_column_from_passing_for_labels(mill):
    labelmill.Warehouse(mill.root).task("t").classes(list(TOPICS))
    rows = [(text, f"shop {n % 4}") for n, (text, _) in enumerate(TICKETS)]
    mill("load", "t", mill.csv("a.csv", rows, "text,shop"))
    assert mill.count("documents where label is null") == len(rows)


def test_a_first_class_is_never_lost_as_a_header(mill):
    path = mill.file("classes.txt", "card_lost\ncard_found\n")
    assert "--no-header" in mill.fails("classes", "t", "--add", path)
    assert len(mill.json("classes", "t", "--add", path, "--no-header")) == 2


def test_the_loop_needs_no_encoder(bare):
    rows = label_a_sheet(bare, "--limit", 30)
    assert {TRUTH[row["text"]] for row in rows} == set(TOPICS)
    assert {row["reason"] for row in rows} == {"typical", "random"}
    assert "--model cascade" in bare("train", "t").err
    rows = label_a_sheet(bare, "--limit", 60)
    assert all({row["predicted"], row["second"], row["third"]} == set(TOPICS) for row in rows)
    assert "95% interval" in bare("train", "t", "--promote").out


def test_a_wrong_label_from_a_sheet_is_doubted_and_comes_back_on_the_next(bare):
    [first, *_] = label_a_sheet(bare, "--limit", 200)
    wrong = next(label for label in TOPICS if label != TRUTH[first["text"]])
    bare("label", "t", bare.csv("slip.csv", [(first["key"], wrong)], "key,label"))
    bare("check", "t")
    doubted = [row for row in label_a_sheet(bare, "--limit", 20) if row["current_label"]]
    assert [(row["doc_id"], row["reason"]) for row in doubted] == [
        (first["doc_id"], "likely_wrong")
    ]


def test_a_burst_takes_one_row_and_one_label_serves_its_copies(trained):
    spam = [("why is my order not spam",)] * 60
    variants = [(f"we still help the order again today please {n}",) for n in range(60)]
    night = trained.csv("night.csv", spam + variants + texts(200, 3), "text")
    trained("score", "t", night)
    rows = label_a_sheet(
        trained, "--limit", 50, truth=lambda text: "bug" if "spam" in text else None
    )
    assert [row["copies"] for row in rows if "spam" in row["text"]] == ["60"]
    assert (
        sum(bool(re.search(r"\d", row["text"])) for row in rows if row["reason"] != "random") == 1
    )
    assert trained.labelled["copies"] == 59
    assert trained.count("predictions where label = 'bug'") == 60
    assert trained.json("train", "t")["rows"] == 301


def test_the_random_share_gives_monitoring_its_accuracy(trained):
    trained("score", "t", trained.csv("night.csv", [(text,) for text in TRUTH], "text"))
    label_a_sheet(trained, "--limit", 200)
    assert trained.value("select value from drift where measure = 'accuracy'") > 0.9
    assert trained.count("evaluations where role = 'production' and not reviewed") == 30


def test_a_sheet_is_narrowed_and_gets_other_columns(trained):
    rows = [(text, f"2027-01-0{1 + n % 2}", f"shop {n}", n) for n, text in enumerate(TRUTH)]
    trained(
        "load", "t", trained.csv("a.csv", rows, "text,day,shop,key"), "--time", "day", "--label", ""
    )
    options = ("--class", "bug", "--since", "2027-01-02", "--columns", "Shop,key", "--limit", 20)
    sheet = label_a_sheet(trained, *options)
    assert [row["predicted"] for row in sheet] == ["bug"] * 20
    assert all(int(row["key (input)"]) % 2 and row["shop"].startswith("shop") for row in sheet)
    assert "labelmill classes t" in trained.fails("review", "t", "--class", "bugs")
    assert "shop" in trained.fails("review", "t", "--columns", "store")


def test_a_workbook_has_a_drop_down_keeps_text_as_text_and_comes_back(trained):
    trained("load", "t", trained.csv("a.csv", [("=1+1 crash",), ("http://a.example/why",)], "text"))
    trained("review", "t", "--output", "review.xlsx")
    with zipfile.ZipFile("review.xlsx") as book:
        parts = {name: book.read(name).decode() for name in book.namelist()}
    page = parts["xl/worksheets/sheet1.xml"]
    assert "classes!$A$1:$A$3" in page
    assert "<f>" not in page and "hyperlink" not in page
    assert set(pl.read_excel("review.xlsx")["text"]) == {"=1+1 crash", "http://a.example/why"}
    bug = re.findall("<t>(.*?)</t>", parts["xl/sharedStrings.xml"]).index("bug")
    page = re.sub('<c r="C2"[^>]*/>', f'<c r="C2" t="s"><v>{bug}</v></c>', page)
    with zipfile.ZipFile("review.xlsx", "w") as book:
        for name, content in (parts | {"xl/worksheets/sheet1.xml": page}).items():
            book.writestr(name, content)
    assert "would be lost" in trained.fails("review", "t", "--output", "review.xlsx")
    assert trained.json("label", "t", "review.xlsx")["changed"] == 1


def test_training_starts_from_the_choices_for_the_production_model(trained):
    words = trained.file("stop.txt", "please\n")
    options = ("--set", "precision=0.85", "--set", f"stop_words={words}", "--set", "cost=0.5")
    trained("train", "t", *options, "--promote")
    words.unlink()
    assert "stop_words, precision=0.85." in trained("train", "t", "--model", "bayes").err
    trained("train", "t", "--defaults")
    chosen = "select settings ->> 'precision', settings ->> 'stop_words' from models"
    assert trained.rows(f"{chosen} order by model_id")[2:] == [("0.85", '["please"]'), (None, "[]")]
