"""fastText and the scikit-learn pipeline, as the plain scripts that their users would write.

    python peers.py PEER train WORKLOAD TRAIN.parquet MODEL
    python peers.py PEER score WORKLOAD TEXTS.parquet MODEL OUTPUT.parquet

Scoring runs as one process a core, Parquet in and out, in batches of 20,000.
"""

import os
import pickle
import sys
from collections.abc import Callable
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyarrow import parquet

FASTTEXT: dict[str, dict[str, float]] = {
    "thucnews": {"dim": 16, "wordNgrams": 2, "epoch": 15, "lr": 0.5},
    "banking77": {"dim": 50, "wordNgrams": 2, "minn": 3, "maxn": 5, "epoch": 60, "lr": 1},
    "nsmc": {"dim": 16, "wordNgrams": 3, "epoch": 5, "lr": 0.1},
    "sogou": {"dim": 16, "wordNgrams": 1, "epoch": 100, "lr": 1},
    # Five epochs, for a million rows.
    "million": {"dim": 50, "wordNgrams": 2, "minn": 3, "maxn": 5, "epoch": 5, "lr": 1},
}
BATCH_ROWS = 20_000
CORES = os.cpu_count() or 1

Predict = Callable[[list[str]], tuple[Any, Any]]


def fasttext_lines(workload: str, texts: list[str]) -> list[str]:
    texts = [text.lower().replace("\n", " ") for text in texts]
    if workload == "sogou":
        return [" ".join(chinese_words(text)) for text in texts]
    if workload in {"banking77", "million"}:
        # On the whole batch at once, which is several times as quick as a regular expression.
        joined = "\n".join(texts)
        for mark in "!\"#$%&'()*+,-./:;<=>?@[]":
            joined = joined.replace(mark, f" {mark} ")
        return joined.split("\n")
    return [" ".join(text) for text in texts]


def chinese_words(text: str) -> list[str]:
    import rjieba

    words: list[str] = rjieba.cut(text)
    return words


def train_fasttext(workload: str, texts: list[str], labels: list[str], model: Path) -> None:
    import random

    import fasttext

    lines = [
        f"__label__{label} {line}\n"
        for label, line in zip(labels, fasttext_lines(workload, texts), strict=True)
    ]
    random.Random(0).shuffle(lines)
    model.with_suffix(".txt").write_text("".join(lines), encoding="utf-8")
    # With under ten threads, fastText leaves part of its matrix unset, and may stop on a NaN.
    settings = {"bucket": 500_000, "thread": max(CORES, 12), "verbose": 0, **FASTTEXT[workload]}
    fasttext.train_supervised(str(model.with_suffix(".txt")), **settings).save_model(str(model))


def load_fasttext(workload: str, model: Path) -> Predict:
    import fasttext

    loaded = fasttext.load_model(str(model))

    def predict(texts: list[str]) -> tuple[Any, Any]:
        labels, chances = loaded.predict(fasttext_lines(workload, texts))
        return [best[0][9:] for best in labels], [float(best[0]) for best in chances]

    return predict


def load_fastertext(workload: str, model: Path) -> Predict:
    """It scores fastText's models."""
    import fastertext

    loaded = fastertext.load_model(str(model))
    names = pa.array([name[9:] for _, name in sorted(loaded.get_labels().items())])

    def predict(texts: list[str]) -> tuple[Any, Any]:
        labels, chances = loaded.batch(fasttext_lines(workload, texts))
        return names.take(labels[:, 0]), chances[:, 0]

    return predict


def train_sklearn(workload: str, texts: list[str], labels: list[str], model: Path) -> None:
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline, make_union
    from sklearn.svm import LinearSVC

    characters = {"banking77": ("char_wb", (2, 5)), "nsmc": ("char", (1, 3))}
    analyzer, lengths = characters.get(workload, ("char", (1, 2)))
    segmented = (
        {} if workload in characters else {"tokenizer": chinese_words, "token_pattern": None}
    )
    features = make_union(
        TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, **segmented),
        TfidfVectorizer(analyzer=analyzer, ngram_range=lengths, sublinear_tf=True),
    )
    model.write_bytes(pickle.dumps(make_pipeline(features, LinearSVC()).fit(texts, labels)))


def load_sklearn(workload: str, model: Path) -> Predict:
    pipeline = pickle.loads(model.read_bytes())

    def predict(texts: list[str]) -> tuple[Any, Any]:
        margins = pipeline.decision_function(texts)
        if margins.ndim == 1:
            return pipeline.classes_[(margins > 0).astype(int)], abs(margins)
        return pipeline.classes_[margins.argmax(axis=1)], margins.max(axis=1)

    return predict


def score_batch(start: int) -> Any:
    labels, confidences = PREDICT(TEXTS.slice(start, SIZE).to_pylist())
    return pa.table({"predicted": labels, "confidence": confidences})


if __name__ == "__main__":
    peer, action, workload, source, model_path, *output = sys.argv[1:]
    columns = ["text", "label"] if action == "train" else ["text"]
    table = parquet.ParquetFile(source).read(columns, use_threads=False)
    if action == "train":
        train = train_fasttext if peer == "fasttext" else train_sklearn
        train(workload, table["text"].to_pylist(), table["label"].to_pylist(), Path(model_path))
    else:
        # Loaded once and then forked, so that the workers share the model and the texts.
        load = {"fasttext": load_fasttext, "fastertext": load_fastertext, "sklearn": load_sklearn}
        PREDICT = load[peer](workload, Path(model_path))
        TEXTS, SIZE = table["text"], min(BATCH_ROWS, -(-len(table) // (4 * CORES)))
        with get_context("fork").Pool(CORES) as pool:
            scored = pool.map(score_batch, range(0, len(table), SIZE), chunksize=1)
        parquet.write_table(pa.concat_tables(scored), output[0])
