"""The kinds with an encoder, through the command line, with no options.

python benchmarks/encoders.py [finetuned] [cascade] [languages]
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


def sentiments(folder: Path) -> dict[str, pl.DataFrame]:
    """As many negative as positive texts, in two languages, labelled as in nsmc."""
    korean = Mill(folder / "korean").load_corpus("nsmc")
    english = Mill(folder / "english").load_corpus("goemotions")
    moods = dict.fromkeys(NEGATIVE.split(), "0") | dict.fromkeys(POSITIVE.split(), "1")
    mood = pl.col("label").replace_strict(moods, default=None)
    found = {}
    for split, size in (("train", 5000), ("test", 1000)):
        for language, rows in (
            ("Korean", korean.split(split)),
            ("English", english.split(split).with_columns(mood).drop_nulls()),
        ):
            found[f"{language} {split}"] = rows.group_by("label", maintain_order=True).head(size)
    return found


def languages(folder: Path) -> None:
    rows, data = [], sentiments(folder)
    for name, frame in data.items():
        frame.write_parquet(folder / f"{name}.parquet")
    multilingual = "encoder=sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    for own, other in (("Korean", "English"), ("English", "Korean")):
        for kind in ("linear", "cascade", "finetuned"):
            mill = Mill(folder / f"{own}-{kind}")
            mill("load", "t", folder / f"{own} train.parquet")
            mill("load", "t", folder / f"{own} test.parquet", "--split", "test")
            options = ["--set", multilingual] if own == "English" and kind != "linear" else []
            mill("train", "t", "--model", kind, *options)
            mill("score", "t", folder / f"{other} test.parquet")
            figures = mill.frame(
                """select role, avg(100 * correct::int), avg(100 * confidence) from evaluations
                where role <> 'holdout' group by all order by role desc"""
            )
            (_, at_home, _), (_, abroad, confidence) = figures.iter_rows()
            shown = {"Its own": at_home, "The other": abroad, "Confidence there": confidence}
            rows.append({"Trained on": own, "Kind": kind, **shown})
    print_rows(rows, "Sentiment, in the language that was learnt and in the other:")


if __name__ == "__main__":
    run_parts(finetuned, cascade, languages)
