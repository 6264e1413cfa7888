"""Any usual encoder gives the vectors that its makers meant."""

import hashlib
import json
import os
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import encoders
import numpy as np
import polars as pl
import pytest
from mill import texts

from pipeline.features.encoders.encoder import Encoder
from pipeline.features.encoders.pretrained import pretrained_files
from pipeline.features.encoders.source import Source
from pipeline.models.encoder_choice import EncoderOptions, chosen_usage
from pipeline.text.scripts import is_english
from warehouse.errors import UserError

TEXTS = pl.Series([text for (text,) in texts(200, seed=3)])


def encoder_in(folder, quantize=False, **options):
    source = Source.named(str(folder))
    usage = chosen_usage(EncoderOptions(**options), source, 128)
    return Encoder.of(pretrained_files(source, quantize=quantize), usage)


def unit(vector):
    return vector / np.linalg.norm(vector)


@pytest.mark.parametrize(
    ("name", "content", "prefix", "pool"),
    [
        ("README.md", "Nothing of note.", [], lambda states: states.mean(axis=0)),
        ("1_Pooling/config.json", '{"pooling_mode_cls_token": true}', [], lambda s: s[0]),
        ("1_Pooling/config.json", '{"pooling_mode": "lasttoken"}', [], lambda s: s[-1]),
        ("README.md", "extractor(texts, { pooling: 'cls' })", [], lambda s: s[0]),
        ("README.md", 'Start with "query: ".', ["query", "[UNK]"], lambda s: s.mean(axis=0)),
        (
            "config_sentence_transformers.json",
            '{"prompts": {"query": "help ", "Classification": "please "}}',
            ["please"],
            lambda s: s.mean(axis=0),
        ),
    ],
)
def test_it_follows_the_pooling_and_prefix_of_the_encoder(tmp_path, name, content, prefix, pool):
    encoders.onnx_folder(tmp_path, external="model.onnx_data")
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text(content)
    ids = [encoders.WORDS.index(word) for word in ("[CLS]", *prefix, "my", "refund", "[SEP]")]
    weights = encoders.onnx_weights()
    states = (weights["words"][ids] + weights["places"][: len(ids)]) @ weights["matrix"]
    [vector] = encoder_in(tmp_path).encode(pl.Series(["My refund"]))
    np.testing.assert_allclose(vector, unit(pool(states)), atol=0.005)


def test_a_converted_encoder_agrees_with_transformers_and_names_no_path(tiny_bert):
    from transformers import AutoModel, AutoTokenizer

    model, tokenizer = (each.from_pretrained(tiny_bert) for each in (AutoModel, AutoTokenizer))
    encoder = encoder_in(tiny_bert, quantize=True)
    for text, vector in zip(TEXTS[:20], encoder.encode(TEXTS[:20]), strict=True):
        states = model(**tokenizer(text, return_tensors="pt")).last_hidden_state
        np.testing.assert_allclose(vector, unit(states[0].mean(0).detach().numpy()), atol=0.01)
    assert b".py" not in encoder.files["encoder.onnx"]


def test_integer_products_do_not_depend_on_the_batch(tiny_onnx):
    plain, quantized = (encoder_in(tiny_onnx, quantize=each) for each in (False, True))
    together = quantized.encode(TEXTS)
    alone = np.vstack([quantized.encode(TEXTS[row : row + 1]) for row in range(len(TEXTS))])
    assert (alone == together).all()
    assert 0 < np.abs(together - plain.encode(TEXTS)).max() < 0.02


def test_a_text_is_cut_to_what_the_encoder_can_take(tiny_onnx):
    assert encoder_in(tiny_onnx, max_tokens=500).encode(pl.Series(["late " * 900])).shape == (1, 32)


def test_weights_outside_the_folder_are_not_read(tmp_path):
    folder = encoders.onnx_folder(tmp_path / "e", external="xxxxxxdata")
    graph = folder / "onnx/model.onnx"
    graph.write_bytes(graph.read_bytes().replace(b"xxxxxx", b"../../"))
    (folder / "onnx/xxxxxxdata").rename(tmp_path / "data")
    with pytest.raises(UserError, match=r"has no \.\./\.\./data"):
        encoder_in(folder)


@pytest.mark.parametrize(
    ("kind", "name", "content", "said"),
    [
        ("cascade", "onnx/model.onnx", None, "no model.onnx"),
        ("cascade", "onnx/model.onnx", b"<html>", "cannot be used"),
        ("cascade", "tokenizer.json", None, "no tokenizer.json"),
        ("cascade", "tokenizer.json", b"{}", "cannot be used"),
        ("cascade", "config.json", b"{", "cannot be used"),
        ("cascade", "1_Pooling/config.json", b'{"pooling_mode_max_tokens": true}', "pooling=mean"),
        ("finetuned", "README.md", b"", "no model.safetensors"),
        ("finetuned", "model.safetensors", b"half a file", "cannot be used"),
    ],
)
def test_a_faulty_encoder_is_named(trained, tiny_onnx, kind, name, content, said):
    path = shutil.copytree(tiny_onnx, trained.folder / "mine") / name
    if content is None:
        path.unlink()
    else:
        trained.file(path, content)
    assert said in trained.fails("train", "t", "--model", kind, "--set", "encoder=mine")


@pytest.mark.parametrize(
    ("sentences", "expected"),
    [
        (["Where is my card?", "top-up failed", "I can't see the fee"], True),
        (["Wo ist meine Karte?", "Die App geht nicht"], False),
        (["Di mana kartu saya?"], False),
        (["Where is my card?"] * 9 + ["我的卡在哪里"], False),
    ],
)
def test_only_english_counts_as_english(sentences, expected):
    assert is_english(pl.Series(sentences)) is expected


class Hub(BaseHTTPRequestHandler):
    """Serves a folder as every model of a hub. It may hang up halfway through the weights."""

    commit = "c0ffee" + "0" * 34

    def do_HEAD(self):
        path, folder = self.path.partition("?")[0], self.server.folder
        if "/tree/" in path:
            files = [each for each in folder.rglob("*") if each.is_file()]
            sizes = {str(each.relative_to(folder)): each.stat().st_size for each in files}
            answer = [{"type": "file", "path": k, "size": v, "oid": k} for k, v in sizes.items()]
            body = json.dumps(answer).encode()
        elif path.startswith("/api/"):
            body = json.dumps({"id": "our/tiny", "sha": self.commit}).encode()
        else:
            body = (folder / path.partition(f"{self.commit}/")[2]).read_bytes()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("X-Repo-Commit", self.commit)
        self.send_header("ETag", hashlib.sha256(body).hexdigest())
        self.end_headers()
        return body

    def do_GET(self):
        body = self.do_HEAD()
        self.wfile.write(b"" if self.server.drops and self.path.endswith("_data") else body)

    def log_message(self, *_):
        pass


def test_a_hub_model_is_pinned_and_a_dropped_download_is_a_clear_error(trained):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        hub.folder = encoders.onnx_folder(trained.folder / "served", external="model.onnx_data")
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        env = {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "HF_HOME": "cache"}

        def train(drops):
            hub.drops = drops
            options = ("--model", "cascade", "--set", "encoder=our/tiny", "--folds", 2)
            process = trained.start("train", "t", *options, env=os.environ | env)
            return process.communicate()[1], process.returncode

        error, code = train(drops=True)
        assert (code, error.count("\n")) == (1, 2), error
        assert error.startswith('Error: The encoder "our/tiny" could not be downloaded')
        assert train(drops=False) == ("", 0)
        hub.shutdown()
    pinned = trained.value("select settings ->> '$.options.encoder' from models where model_id = 2")
    assert pinned == f"our/tiny@{Hub.commit}"
