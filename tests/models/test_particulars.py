"""What only some kinds promise."""

import re

import numpy as np
from mill import ROOT, require_default_encoder, tickets

from pipeline import extras
from pipeline.models import kinds, linear
from pipeline.models.decisions.decision import Scores
from pipeline.models.kind import Kind, pack, unpack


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
    require_default_encoder()
    trained("train", "t", "--model", "cascade", "--folds", 2)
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


class ByLength(Kind):
    """Reads no term: a text goes to the class whose texts are about as long."""

    def __init__(self, means):
        self.means = means

    @classmethod
    def fit(cls, examples):
        lengths = examples.rows["text"].str.len_chars().to_numpy()
        return cls(np.bincount(examples.targets, lengths) / np.bincount(examples.targets))

    def scores(self, texts):
        lengths = texts.raw.str.len_chars().to_numpy()
        return Scores(-np.abs(lengths[:, None] - self.means).astype(np.float32))

    def dump(self):
        return {"means.npy": pack(self.means)}

    @classmethod
    def load(cls, files, terms, settings):
        return cls(unpack(files["means.npy"]))


def test_a_kind_needs_no_vocabulary(mill, monkeypatch):
    monkeypatch.setattr(linear, "ByLength", ByLength, raising=False)
    monkeypatch.setitem(kinds.KINDS, "length", "linear.ByLength")
    rows = [(text * times, str(times)) for text, _ in tickets(30) for times in (1, 9)]
    mill("load", "t", mill.csv("a.csv", rows))
    assert mill.json("train", "t", "--model", "length")["terms"] == 0
    mill("score", "t", mill.csv("b.csv", [("ᚠ",), ("ᚠ" * 400,)], "text"))
    assert mill.column("select predicted from predictions order by doc_key") == ["1", "9"]
    mill("forget", "t", "--doc", mill.column("select doc_id from training_rows")[0], "--yes")
    for arguments in (
        ["verify"],
        ["report", "t"],
        ["explain", "t", "--text", "a b"],
        ["export", "t"],
    ):
        mill(*arguments)
    mill("import", "u", "model.zip")
