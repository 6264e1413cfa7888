"""Starting from no labels, or few, through the command line. Each figure is a mean of three draws.

python benchmarks/few_labels.py [shots] [rounds] [discover]
"""

import json
from pathlib import Path
from statistics import mean
from typing import Any

import polars as pl
from harness import Mill, night, print_rows, run_parts

import labelmill

DRAWS = range(3)
THUCNEWS = "财经 房产 股票 教育 科技 社会 时政 体育 游戏 娱乐".split()


def splits(folder: Path, name: str) -> tuple[pl.DataFrame, pl.DataFrame]:
    mill = Mill(folder / name).load_corpus(name)
    names = dict(zip("0123456789", THUCNEWS, strict=True)) if name == "thucnews" else {}
    train, test = (
        mill.split(split).with_columns(pl.col("label").replace(names))
        for split in ("train", "test")
    )
    return train.with_row_index("id"), test


def give(mill: Mill, command: str, rows: pl.DataFrame, *options: str) -> Any:
    rows.write_parquet(path := mill.folder.with_suffix(".parquet"))
    return mill.json(command, "t", *options, path)


def from_names(folder: Path, train: pl.DataFrame) -> tuple[Mill, float]:
    """A model from the names and the unlabelled training texts, and the seconds that it took."""
    mill = Mill(folder)
    give(mill, "load", train.select("id", "text"), "--id", "id")
    give(mill, "classes", train.select("label").unique(), "--add")
    return mill, mill("train", "t", "--model", "cascade").seconds


def accuracy(mill: Mill, test: pl.DataFrame, model: int) -> float:
    """The test texts never enter the warehouse, so that they can neither teach nor gate."""
    model_file, texts, answers = (
        mill.folder / name for name in ("m.zip", "t.parquet", "a.parquet")
    )
    mill("export", "t", model_file, "--model", model)
    test.select("text").write_parquet(texts)
    mill("predict", model_file, texts, "--output", answers)
    return 100 * (pl.read_parquet(answers)["predicted"] == test["label"]).sum() / len(test)


def linear_accuracy(labelled: pl.DataFrame, test: pl.DataFrame) -> float:
    model = labelmill.TextClassifier().fit(labelled["text"], labelled["label"])
    return 100 * model.score(test["text"], test["label"])


def shots(folder: Path) -> None:
    rows = []
    for name in ("banking77", "clinc150", "thucnews"):
        train, test = splits(folder, name)
        start, _ = from_names(folder / "start", train)
        row = {"Corpus": name, "Names only": accuracy(start, test, 1)}
        for count in (5, 10):
            found, plain = [], []
            for draw in DRAWS:
                mill = start.copy(folder / "draw")
                shuffled = train.sample(fraction=1, shuffle=True, seed=draw)
                labelled = shuffled.group_by("label", maintain_order=True).head(count)
                give(mill, "label", labelled.select("label", doc_id="id"))
                mill("train", "t")
                found.append(accuracy(mill, test, 2))
                plain.append(linear_accuracy(labelled, test))
            row |= {f"{count} a class": mean(found), f"{count}, linear": mean(plain)}
        start.folder.rename(folder / f"{name}-done")
        rows.append(row)
    print_rows(rows, "--model cascade, on the test split:")


def rounds(folder: Path) -> None:
    rows = []
    for name in ("banking77", "clinc150"):
        whole, test = splits(folder, name)
        for draw in DRAWS:
            # The loop leaves nothing to chance, so each draw drops a twentieth of the texts.
            train = whole.sample(fraction=0.95, seed=draw)
            mill, _ = from_names(folder / f"{name}-{draw}", train)
            trainings = []
            for _ in range(5):
                mill("review", "t", "--limit", 200, "--output", path := mill.folder / "s.parquet")
                sheet = pl.read_parquet(path).select("key", id=pl.col("doc_id").cast(pl.UInt32))
                give(mill, "label", sheet.join(train, on="id").select("key", "label"))
                trainings.append(mill("train", "t", "--promote", "--json"))
            results = [json.loads(each.output) for each in trainings]
            last = [each for each in results if each["promotion"]["promoted"]][-1]
            [reported] = last["metrics"]
            rows.append(
                {
                    "Corpus": name,
                    "Test": accuracy(mill, test, last["model_id"]),
                    "Reported": "{accuracy:.1%} ({accuracy_low:.1%} to {accuracy_high:.1%})".format(
                        **reported
                    ),
                    "Promoted": sum(each["promotion"]["promoted"] for each in results),
                    "Slowest train, s": max(each.seconds for each in trainings),
                }
            )
        for count in (1000, 2000, 4000, 6000, 8000, 10000, 12000):
            if count < len(whole):
                plain = mean(linear_accuracy(whole.sample(count, seed=n), test) for n in DRAWS)
                print(f"{name}, linear on {count:,} random labels: {plain:.2f}")
    print_rows(rows, "Five rounds of 200 labels, from names only:")


def discover(folder: Path) -> None:
    train, test = splits(folder, "banking77")
    both = pl.concat([train.drop("id"), test])
    purities, false_alarms = [], 0
    for draw, hidden in enumerate(train["label"].unique().sort().sample(12, seed=0)):
        mill, others = Mill(folder / str(draw)), pl.col("label") != hidden
        give(mill, "load", train.drop("id").filter(others))
        give(mill, "load", test.filter(others).sample(950, seed=draw).select("text"))
        false_alarms += bool(mill.json("discover", "t")["topics"])
        give(mill, "load", both.filter(~others).sample(50, seed=draw).select("text"))
        mill("discover", "t")
        group = mill.frame("select text from discoveries where topic = 1")["text"]
        purities.append(group.is_in(both.filter(~others)["text"].implode()).mean() or 0)
    print("\nThe hidden class's share of the first group:", *(f"{p:.0%}" for p in sorted(purities)))
    print(f"Nights without it that had a group: {false_alarms} of 12")
    give(mill, "load", night(test["text"], 110_000))
    timing = mill("discover", "t")
    print(f"{timing.output.splitlines()[0]} {timing.seconds:.0f} s, {timing.megabytes:.0f} MB")


if __name__ == "__main__":
    run_parts(shots, rounds, discover)
