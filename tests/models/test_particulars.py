"""What only some kinds promise."""

import numpy as np
from mill import tickets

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


def test_a_network_stops_once_it_has_nothing_left_to_gain(mill):
    mill("load", "t", mill.csv("a.csv", tickets(300)))
    settings = ("embedding=16", "units=[16]", "epochs=60", "learning_rate=0.02", "batch_size=32")
    mill("train", "t", "--model", "gru", *(word for each in settings for word in ("--set", each)))
    losses = mill.column("select validation_loss from epochs order by epoch")
    assert losses[-4] - 0.001 < min(losses[-3:]) < losses[-4]
    assert len(losses) < 60


def test_a_missing_extra_gives_the_install_command(trained, monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda name: None)
    assert 'pip install ".[neural]"' in trained.fails("train", "t", "--model", "gru")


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
