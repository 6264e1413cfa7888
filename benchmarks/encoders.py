"""The kinds with an encoder, through the command line, with no options.

python benchmarks/encoders.py [finetuned] [cascade] [languages] [other_language]
"""

import time
from itertools import groupby
from pathlib import Path
from typing import Any

import polars as pl
from accuracy import CALIBRATION_ERROR
from harness import FILES, Mill, print_rows, run_parts

PEER = "FacebookAI/xlm-roberta-base"
# As GoEmotions' authors group their labels.
POSITIVE = """admiration amusement approval caring desire excitement gratitude joy love optimism
    pride relief"""
NEGATIVE = """anger annoyance disappointment disapproval disgust embarrassment fear grief
    nervousness remorse sadness"""


def trained(mill: Mill, name: str, kind: str) -> dict[str, Any]:
    timing = mill("train", name, "--model", kind)
    figure = "macro_f1" if name == "goemotions" else "accuracy"
    figures = dict(mill.frame(f"select distinct role, 100 * {figure} from metrics").iter_rows())
    encoded = "select avg((stage = 'encoder')::int) from evaluations where role = 'test'"
    return {
        "Corpus": name,
        "Held out": figures["holdout"],
        "Test": figures["test"],
        "Encoded": f"{mill.frame(encoded).item():.0%}",
        "Calibration error": f"{mill.frame(CALIBRATION_ERROR).item():.3f}",
        "Train, min": f"{timing.seconds / 60:.1f}",
        "Train, GB": f"{timing.megabytes / 1000:.1f}",
    }


def scored(mill: Mill, name: str) -> dict[str, Any]:
    """The test texts, over and over, each time under a new id."""
    texts = mill.split("test")["text"]
    count = 4_000 if name == "sogou" else 50_000
    tonight = texts.sample(count, with_replacement=True, seed=0).to_frame().with_row_index("id")
    tonight.write_parquet(path := mill.folder.with_suffix(".parquet"))
    output = mill.folder.with_suffix(".out.parquet")
    ours = count / mill("score", name, path, "--id", "id", "--output", output).seconds
    theirs = peer_texts_a_second(tonight["text"].head(count // 50).to_list())
    return {"Texts a second": round(ours), "The peer": round(theirs), "Times": ours / theirs}


def peer_texts_a_second(texts: list[str]) -> float:
    """At its best: in bfloat16 or int8, never padded, and not counting its start or its tokens."""
    import torch
    from transformers import AutoModel, AutoTokenizer

    ids = AutoTokenizer.from_pretrained(PEER)(texts, truncation=True)["input_ids"]
    batches = [
        batch
        for _, alike in groupby(sorted(ids, key=len), key=len)
        for batch in torch.tensor(list(alike)).split(64)
    ]
    whole = AutoModel.from_pretrained(PEER)
    seconds = []
    for model in (torch.ao.quantization.quantize_dynamic(whole), whole.bfloat16()):
        with torch.inference_mode():
            model(input_ids=batches[0])
            started = time.perf_counter()
            for batch in batches:
                model(input_ids=batch)
        seconds.append(time.perf_counter() - started)
    return len(texts) / min(seconds)


def finetuned(folder: Path) -> None:
    mills = {name: Mill(folder / name).load_corpus(name) for name in FILES}
    rows = [trained(mill, name, "finetuned") | scored(mill, name) for name, mill in mills.items()]
    print_rows(rows, "--model finetuned:")


def cascade(folder: Path) -> None:
    rows = [trained(Mill(folder / name).load_corpus(name), name, "cascade") for name in FILES]
    print_rows(rows, "--model cascade:")


def sentiments(korean: Mill, english: Mill, split: str, size: int) -> dict[str, pl.DataFrame]:
    """As many negative as positive texts in each language, labelled as in nsmc."""
    moods = dict.fromkeys(NEGATIVE.split(), "0") | dict.fromkeys(POSITIVE.split(), "1")
    mood = pl.col("label").replace_strict(moods, default=None)
    both = {
        "Korean": korean.split(split),
        "English": english.split(split).with_columns(mood).drop_nulls(),
    }
    return {
        name: rows.group_by("label", maintain_order=True).head(size) for name, rows in both.items()
    }


def answered(mill: Mill, task: str, tests: dict[str, pl.DataFrame]) -> dict[str, str]:
    """The production model's accuracy in each language, and its mean confidence."""
    model, texts, answers = (mill.folder / name for name in ("m.zip", "t.parquet", "a.parquet"))
    mill("export", task, model)
    figures = {}
    for language, rows in tests.items():
        rows.select("text").write_parquet(texts)
        mill("predict", model, texts, "--output", answers)
        found = pl.read_parquet(answers)
        accuracy = (found["predicted"] == rows["label"]).sum() / len(rows)
        figures[language] = f"{100 * accuracy:.1f} ({100 * found['confidence'].mean():.0f})"
    return figures


def languages(folder: Path) -> None:
    mills = [Mill(folder / name).load_corpus(name) for name in ("nsmc", "goemotions")]
    rows, tests = [], sentiments(*mills, "test", 1000)
    multilingual = "encoder=sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    for language, labelled in sentiments(*mills, "train", 2500).items():
        labelled.write_parquet(folder / "train.parquet")
        for kind, *options in (("linear",), ("cascade", "--set", multilingual)):
            mill = Mill(folder / f"{language}-{kind}")
            mill("load", "t", folder / "train.parquet")
            mill("train", "t", "--model", kind, *options)
            rows.append({"Learnt": f"5,000 {language}", "Kind": kind, **answered(mill, "t", tests)})
    print_rows(rows, "Sentiment: accuracy, and in brackets the mean confidence:")


def other_language(folder: Path) -> None:
    korean, english = (Mill(folder / name).load_corpus(name) for name in ("nsmc", "goemotions"))
    korean("train", "nsmc", "--model", "finetuned")
    print_rows([answered(korean, "nsmc", sentiments(korean, english, "test", 1000))], "finetuned:")


if __name__ == "__main__":
    run_parts(finetuned, cascade, languages, other_language)
