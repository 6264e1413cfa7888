"""What the frozen and the fine-tuned cascade promise."""

import re
import subprocess
import sys

import numpy as np
import pytest
from encoders import CHINESE
from mill import ROOT, Mill, tickets

import labelmill
from pipeline import extras
from pipeline.models import encoder_choice
from pipeline.models.cascade import SecondStage
from pipeline.models.finetuning_plan import FinetuningOptions, Plan

WITHOUT_TORCH = """
import runpy, sys
sys.modules.update(torch=None, transformers=None, huggingface_hub=None, onnx=None)
sys.argv.pop(0)
sys.path.insert(0, sys.argv[0].removesuffix("cli.py"))
runpy.run_path(sys.argv[0], run_name="__main__")
"""

pytestmark = pytest.mark.xdist_group("finetuned")


@pytest.fixture(scope="module")
def tuned(tmp_path_factory, tiny_bert):
    mill = Mill(tmp_path_factory.mktemp("tuned"))
    mill("load", "t", mill.csv("train.csv", tickets(600, noise=0.05)))
    mill("load", "t", mill.csv("test.csv", tickets(200, seed=1)), "--split", "test")
    mill.said = mill("train", "t", "--model", "finetuned", "--set", f"encoder={tiny_bert}").err
    return mill


def test_it_fine_tunes_once_and_records_how(tuned):
    assert len(re.findall("for 8 epochs will take about 1 minute", tuned.said)) == 1
    losses = tuned.column("select loss from epochs order by epoch")
    assert len(losses) == 8
    assert losses[-1] < 0.9 * losses[0]
    options = tuned.value("select settings ->> 'options' from models")
    assert '"epochs":8' in options
    assert '"max_tokens":62' in options
    assert tuned.count("training_rows") == 600
    assert tuned.value("select accuracy from metrics where role = 'test' limit 1") > 0.97
    share = "select avg((stage = 'encoder')::int) from evaluations where role = 'holdout'"
    assert 0.2 < tuned.value(share) < 0.3


def test_a_single_epoch_learns_too(tuned, mill, tiny_bert):
    options = ("--model", "finetuned", "--set", f"encoder={tiny_bert}", "--set", "epochs=1")
    assert mill.copy_of(tuned).json("train", "t", *options)["metrics"][-1]["accuracy"] > 0.97


def test_another_machines_rounding_does_not_stop_it(tuned, mill, monkeypatch):
    mill.copy_of(tuned)("score", "t", mill.night("a.csv", 60, 3))
    scores = SecondStage.scores
    for shift, is_too_far in ((0.05, False), (50, True)):
        moved = np.array([shift, 0, 0], np.float32)
        monkeypatch.setattr(SecondStage, "scores", lambda *given, by=moved: scores(*given) + by)
        found = mill.json("verify", code=None)["differences"]
        assert any(each["what"] in {"model", "confidence"} for each in found) == is_too_far


def test_scoring_needs_no_torch_and_no_hub(tuned):
    command = tuned.command("score", "t", tuned.night("night.csv", 100, 5))[1:]
    process = subprocess.run([sys.executable, "-c", WITHOUT_TORCH, *command], capture_output=True)
    assert (process.stderr, process.returncode) == (b"", 0)
    assert tuned.count("predictions where stage = 'encoder'") > 0
    tuned("verify")


def test_a_text_with_no_known_term_is_answered_if_the_encoder_can_read_it(tuned):
    model = labelmill.Warehouse(tuned.root).task("t").model()
    # A known word among unknown ones must not decide.
    texts = [*CHINESE.values(), f"parcel {CHINESE['bug']}", "환불해 주세요", " "]
    answers = model.predict(texts)
    assert answers["predicted"].to_list() == [*CHINESE, "bug", None, None]
    assert answers["status"][-2:].to_list() == ["no_evidence"] * 2


def test_an_encoder_is_stored_once(tuned, mill, tiny_bert):
    mill.copy_of(tuned)
    for cost in (1, 2):
        settings = ("--set", f"encoder={tiny_bert}", "--set", f"head_cost={cost}", "--folds", 2)
        mill("train", "t", "--model", "cascade", *settings)
    with mill.store() as store:
        query = "select name, count(distinct checksum) from record.model_files group by all"
        copies = dict(store.sql(query).fetchall())
    assert (copies["encoder.words"], copies["tokenizer.json"], copies["encoder.layers"]) == (
        1,
        1,
        2,
    )


def test_an_encoder_that_cannot_read_the_texts_is_refused(mill, tiny_onnx):
    mill(
        "load",
        "t",
        mill.csv("a.csv", [(f"{n}번 {word}", word) for n in range(9) for word in ("환불", "배송")]),
    )
    error = mill.fails("train", "t", "--model", "cascade", "--set", f"encoder={tiny_onnx}")
    assert "multilingual" in error


def test_a_corpus_too_small_to_measure_still_gets_a_cascade(mill, tiny_onnx):
    mill("load", "t", mill.csv("a.csv", tickets(6)))
    mill("train", "t", "--model", "cascade", "--set", f"encoder={tiny_onnx}")
    assert mill.json("explain", "t", "--text", CHINESE["delivery"])["predicted"] == "delivery"


def test_converting_without_torch_names_the_extra(trained, tiny_bert, monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda name: name != "transformers" or None)
    for kind in ("cascade", "finetuned"):
        error = trained.fails("train", "t", "--model", kind, "--set", f"encoder={tiny_bert}")
        assert 'pip install ".[finetune]"' in error


def test_the_plan_shrinks_as_the_texts_grow():
    def plan(rows, length):
        return Plan.of(FinetuningOptions(), np.full(rows, length), 510, 384)

    assert (plan(500, 20).epochs, plan(30_000, 20).epochs, plan(200_000, 20).epochs) == (8, 2, 1)
    assert plan(500, 256).max_tokens > plan(2500, 256).max_tokens > plan(50_000, 256).max_tokens
    rows, lengths = np.arange(1000), np.random.default_rng(0).integers(1, 257, 1000)
    batches = plan(50_000, 20).batches(rows, lengths, np.random.default_rng(0))
    assert sorted(np.concatenate(batches)) == list(rows)
    assert max(len(batch) * lengths[batch].max() for batch in batches) <= 2048 + 256


def test_the_default_encoder_follows_the_language(mill, tiny_onnx, monkeypatch):
    import huggingface_hub

    repository, revision = encoder_choice.ENGLISH_ONNX.split("@")
    try:  # With the hub's own client, so that no fault of labelmill's ever skips this.
        huggingface_hub.hf_hub_download(repository, "onnx/model.onnx", revision=revision)
    except OSError:
        pytest.skip("the Hugging Face hub is out of reach")
    monkeypatch.setattr(encoder_choice, "MULTILINGUAL", str(tiny_onnx))
    rows = (ROOT / "pipeline/demo/tickets.csv").read_text(encoding="utf-8").splitlines()
    mill("load", "english", mill.file("a.csv", "\n".join(filter(str.isascii, rows))))
    chinese = [(words[:n], label) for label, words in CHINESE.items() for n in (2, 3, 4)]
    mill("load", "chinese", mill.csv("b.csv", chinese))
    for task in ("english", "chinese"):
        mill("train", task, "--model", "cascade", "--folds", 2)
    used = mill.column("select settings ->> '$.options.encoder' from models order by model_id")
    assert used == [encoder_choice.ENGLISH_ONNX, str(tiny_onnx)]
    answer = mill.json("explain", "english", "--text", "reimbursement overcharged")
    assert (answer["predicted"], answer["stage"]) == ("billing", "encoder")
