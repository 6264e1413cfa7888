import random

import pytest


@pytest.mark.parametrize("kind", ["linear", "forest"])
def test_character_ngrams_merge_into_spans_of_the_text(mill, kind):
    chance, filler = random.Random(0), "我们今天已经这个那边还是就是因为所以"
    rows = [
        ("".join(chance.sample(filler, 4)) + word + "".join(chance.sample(filler, 4)), label)
        for word, label in [("申请退款", "账单"), ("快递包裹", "物流")] * 60
    ]
    mill("load", "t", mill.csv("a.csv", rows))
    mill("train", "t", "--model", kind)
    explanation = mill.json("explain", "t", "--text", "我们今天申请退款，就是这个")
    best = max(explanation["reasons"][0]["spans"], key=lambda span: span["weight"])
    assert best["text"] == explanation["text"][best["start"] : best["end"]] == "申请退款"


def test_a_stored_document_is_marked_in_its_text(trained):
    trained(
        "score",
        "t",
        trained.csv("a.csv", [("7", "The parcel [bold]is late, what a crash")], "id,text"),
        "--id",
        "id",
    )
    shown = trained("explain", "t", "--doc", "7").out
    assert all(part in shown for part in ("[+parcel]", "[-crash]", "Runners-up"))
    assert "no document" in trained.fails("explain", "t", "--doc", "8")
    assert "No evidence" in trained("explain", "t", "--text", "").out
