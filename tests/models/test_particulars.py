"""What only some kinds promise."""

import re

import pytest
from mill import ROOT, tickets

from pipeline import extras


def test_a_network_records_its_epochs_and_stops_early(mill):
    mill("load", "t", mill.csv("a.csv", tickets(300, noise=0.6)))
    settings = ("embedding=32", "units=[32]", "epochs=60", "patience=2", "learning_rate=0.02")
    mill("train", "t", "--model", "rnn", *(word for each in settings for word in ("--set", each)))
    losses = mill.column("select validation_loss from epochs order by epoch")
    assert len(losses) < 60
    assert losses.index(min(losses)) == len(losses) - 3


def test_a_missing_extra_gives_the_install_command(trained, monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda name: None)
    assert 'pip install ".[neural]"' in trained.fails("train", "t", "--model", "gru")


def test_a_cascade_encodes_only_the_unsure_and_keeps_its_encoder(trained):
    result = trained("train", "t", "--model", "cascade", "--folds", 2, code=None)
    if "could be read" in result.err:
        pytest.skip("the default encoder could not be downloaded")
    sure = dict(
        trained.rows(
            "select stage, count(*) from evaluations where model_id = 2 and role = 'holdout' "
            "group by all"
        )
    )
    assert 0 < sure["encoder"] < sure["linear"]
    assert len(trained.value("select encoder_checksum from models where model_id = 2")) == 64
    offline = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(trained.folder / "nothing")}
    process = trained.start("score", "t", trained.night("a.csv", 30, 5), "--model", 2, env=offline)
    assert (process.communicate()[1], process.returncode) == ("", 0)

    rows = (ROOT / "pipeline/demo/tickets.csv").read_text(encoding="utf-8").splitlines()
    by_script = {
        "chinese": [row for row in rows if re.search("[一-鿿]", row)],
        "korean": [row for row in rows if re.search("[가-힣]", row)],
    }
    for task, lines in by_script.items():
        trained("load", task, trained.file(f"{task}.csv", "\n".join(lines)))
        error = trained.fails("train", task, "--model", "cascade")
        assert "multilingual" in error


def test_an_encoder_folder_without_a_model_is_named(trained):
    (trained.folder / "encoder").mkdir()
    assert "model.onnx" in trained.fails(
        "train", "t", "--model", "cascade", "--set", "encoder=encoder"
    )
