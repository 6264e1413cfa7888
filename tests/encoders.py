"""Builds tiny encoders, which know the words of `tickets` in English and in Chinese."""

import json

import numpy as np
from mill import FILLER, TOPICS

CHINESE = dict(zip(TOPICS, ("账单退款费", "崩溃错误卡", "快递包裹运"), strict=True))
SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
WORDS = [*SPECIAL, *" ".join(TOPICS.values()).split(), *FILLER, *"".join(CHINESE.values()), "query"]
WORDS += [f"[unused{number}]" for number in range(40)]
WIDTH = 32


def word_vectors():
    """The words of one topic are close together, in either language."""
    chance = np.random.default_rng(0)
    vectors = chance.normal(0, 0.3, (len(WORDS), WIDTH))
    for topic, words in TOPICS.items():
        rows = [WORDS.index(word) for word in (*words.split(), *CHINESE[topic])]
        vectors[rows] += chance.normal(0, 1, WIDTH)
    return vectors.astype(np.float32)


def bert(folder):
    """As safetensors. Its one layer is random."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    torch.manual_seed(0)
    sizes = {"hidden_size": WIDTH, "intermediate_size": 64, "max_position_embeddings": 64}
    config = BertConfig(vocab_size=len(WORDS), num_hidden_layers=1, num_attention_heads=2, **sizes)
    model = BertModel(config)
    model.get_input_embeddings().weight.data = torch.tensor(word_vectors())
    model.save_pretrained(folder)
    BertTokenizer({word: id_ for id_, word in enumerate(WORDS)}).save_pretrained(folder)
    return folder


def onnx_folder(folder, external=None):
    """A token's vector is (its word's + its position's) times a matrix."""
    import onnx
    from onnx.helper import make_node, make_tensor_value_info
    from tokenizers import BertWordPieceTokenizer

    (folder / "onnx").mkdir(parents=True)
    tensors = [onnx.numpy_helper.from_array(value, name) for name, value in onnx_weights().items()]
    nodes = [
        make_node("Gather", ["words", "input_ids"], ["a"]),
        make_node("Gather", ["places", "position_ids"], ["b"]),
        make_node("Add", ["a", "b"], ["c"]),
        make_node("MatMul", ["c", "matrix"], ["states"]),
    ]
    inputs = [
        make_tensor_value_info("input_ids", onnx.TensorProto.INT64, ["n", "t"]),
        make_tensor_value_info("position_ids", onnx.TensorProto.INT32, ["n", "t"]),
    ]
    output = make_tensor_value_info("states", onnx.TensorProto.FLOAT, ["n", "t", WIDTH])
    graph = onnx.helper.make_graph(nodes, "tiny", inputs, [output], tensors)
    versions = {"ir_version": 8, "opset_imports": [onnx.helper.make_opsetid("", 14)]}
    onnx.save(
        onnx.helper.make_model(graph, **versions),
        folder / "onnx/model.onnx",
        save_as_external_data=bool(external),
        location=external,
    )
    tokenizer = BertWordPieceTokenizer({word: id_ for id_, word in enumerate(WORDS)})
    tokenizer.save(str(folder / "tokenizer.json"))
    (folder / "config.json").write_text(json.dumps({"max_position_embeddings": 50}))
    return folder


def onnx_weights():
    chance = np.random.default_rng(1)
    places, matrix = (
        chance.normal(0, 0.2, (rows, WIDTH)).astype(np.float32) for rows in (50, WIDTH)
    )
    return {"words": word_vectors(), "places": places, "matrix": matrix}
