"""Big files, big warehouses and many runs.

python benchmarks/scale.py [big_file] [millions] [history] [many_runs] [copies]
    [big_training] [many_classes]
"""

import random
import sys
import uuid
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import polars as pl
from harness import ROOT, Mill, Timing, night, print_rows, run_parts, timed

BARE = """
import duckdb, sys
with duckdb.connect(sys.argv[1]) as bare:
    bare.execute("create table documents as from read_csv(?)", [sys.argv[2]])
"""


def report(title: str, timings: dict[str, Timing]) -> None:
    print_rows(
        [
            {"Step": step, "Seconds": t.seconds, "MB": round(t.megabytes)}
            for step, t in timings.items()
        ],
        title,
    )


def trained(folder: Path) -> tuple[Mill, pl.Series]:
    mill = Mill(folder / "base").load_corpus("thucnews")
    mill("train", "thucnews")
    return mill, mill.split("test")["text"]


def with_ids(texts: pl.Series, count: int, seed: int, path: Path) -> Path:
    ids = pl.Series("id", [uuid.uuid4().hex for _ in range(count)])
    night(texts, count, seed).with_columns(ids).write_parquet(path)
    return path


def fill(mill: Mill, texts: pl.Series, folder: Path) -> None:
    """Score ten million texts with random ids."""
    for seed in range(10):
        path = with_ids(texts, 1_000_000, seed, folder / "past.parquet")
        mill("score", "thucnews", path, "--id", "id")


def big_file(folder: Path) -> None:
    rows = Mill(folder / "base").load_corpus("banking77").split("train")
    path = folder / "big.csv"
    with path.open("wb") as file:
        while file.tell() < 2e9:
            part = night(rows["text"], 500_000, file.tell())
            part = part.with_columns(rows["label"].sample(len(part), with_replacement=True))
            part.write_csv(file, include_header=not file.tell())
    timings = {
        "DuckDB's create table as": timed("-c", BARE, folder / "bare.duckdb", path),
        "load": Mill(folder / "big")("load", "big", path),
    }
    report("A 2 GB CSV of short texts:", timings)


def millions(folder: Path) -> None:
    mill, texts = trained(folder)
    night(texts, 5_000_000).write_csv(folder / "texts.csv")
    timing = mill("score", "thucnews", folder / "texts.csv", "--output", folder / "scored.csv")
    report("Five million short texts:", {"score FILE --output": timing})


def history(folder: Path) -> None:
    empty, texts = trained(folder)
    full = empty.copy(folder / "full")
    fill(full, texts, folder)
    nights: dict[str, list[Timing]] = {"none": [], "10 million": []}
    for seed in range(10, 15):
        tonight = with_ids(texts, 100_000, seed, folder / "tonight.parquet")
        for mill, timings in zip(
            (empty.copy(folder / "fresh"), full), nights.values(), strict=True
        ):
            timings.append(mill("score", "thucnews", tonight, "--id", "id"))
    doc_id, run_id = (
        pl.read_parquet(tonight)["id"][0],
        full.frame("select max(run_id) from runs").item(),
    )
    report(
        "With 10 million documents stored:",
        {
            **{f"a night of 100,000, with {n} stored": Timing.median(t) for n, t in nights.items()},
            "one run's predictions": full(
                "sql",
                f"select predicted, count(*) from predictions where run_id = {run_id} group by all",
            ),
            "one document": full("sql", f"from predictions where doc_id = '{doc_id}'"),
            "errors": full("sql", "select label, predicted, count(*) from errors group by all"),
            "status": full("status"),
            "review": full("review", "thucnews", "--output", folder / "review.csv"),
            "100 new texts": full("score", "thucnews", with_ids(texts, 100, 0, tonight)),
            "train": full("train", "thucnews"),
        },
    )


def many_runs(folder: Path) -> None:
    mill, texts = trained(folder)
    fill(mill, texts, folder)
    sys.path.insert(0, str(ROOT))
    import cli

    tonight = folder / "tonight.parquet"
    with (folder / "log").open("w") as log, redirect_stdout(log), redirect_stderr(log):
        for seed in range(1000):  # In this process, to spare as many starts.
            with_ids(texts, 1000, seed, tonight)
            cli.run(
                ["--warehouse", str(mill.folder), "score", "thucnews", str(tonight), "--id", "id"]
            )
    by_class = "select predicted, count(*) from predictions where run_id = {} group by all".format
    last = "(select max(run_id) from predictions)"
    report(
        "After ten million texts and then 1,000 nights of 1,000:",
        {
            "status": mill("status"),
            "last night's predictions": mill("sql", by_class(last)),
            "the same, by the run's number": mill(
                "sql", by_class(mill.frame(f"select {last}").item())
            ),
            "review": mill("review", "thucnews", "--output", folder / "review.csv"),
            "verify": mill("verify"),
            "100 new texts": mill("score", "thucnews", with_ids(texts, 100, 0, tonight)),
        },
    )


def copies(folder: Path) -> None:
    mill, _ = trained(folder)
    rows = mill.split("train")
    rows = pl.concat([rows, rows[[0] * 4000]])
    rows.write_csv(path := folder / "copies.csv")
    mill("load", "t", path)
    mill("train", "t")
    rows[1:].write_csv(path)
    mill("load", "t", path, "--replace")
    timing = mill("sql", "select count(*) from evaluations where task = 't'")
    report("After a file with 4,000 copies of one text is replaced:", {"evaluations": timing})


def big_training(folder: Path) -> None:
    rows = Mill(folder / "base").load_corpus("banking77").split("train")
    mixed = (
        night(each["text"], 100 * len(each)).with_columns(label=pl.lit(each["label"][0]))
        for each in rows.partition_by("label")
    )
    pl.concat(mixed).write_parquet(path := folder / "big.parquet")
    mill, peers = Mill(folder / "big"), ROOT / "benchmarks" / "peers.py"
    timings = {"load": mill("load", "big", path), "train": mill("train", "big")}
    timings["fastText"] = timed(peers, "fasttext", "train", "million", path, folder / "peer")
    report("A million training rows in 77 classes, made from banking77:", timings)


def many_classes(folder: Path) -> None:
    """Each class has three words, and each of its texts two of those among four others."""
    texts = Mill(folder / "base").load_corpus("goemotions").split("train")["text"]
    words = texts.str.to_lowercase().str.extract_all("[a-z]{4,}").explode().drop_nulls()
    common, distinct, chance = words.to_list(), words.unique().sort().to_list(), random.Random(0)
    rows = [
        (" ".join([*chance.sample(own, 2), *chance.sample(common, 4)]), f"class {number}")
        for number, own in enumerate(chance.sample(distinct, 3) for _ in range(9000))
        for _ in range(3)
    ]
    pl.DataFrame(rows, ["text", "label"], orient="row").write_parquet(folder / "many.parquet")
    mill = Mill(folder / "many")
    timings = {"load": mill("load", "t", folder / "many.parquet"), "train": mill("train", "t")}
    night(pl.Series([text for text, _ in rows]), len(rows)).write_csv(folder / "tonight.csv")
    timings["score as many"] = mill("score", "t", folder / "tonight.csv")
    report("27,000 rows in 9,000 classes:", timings)
    print(timings["train"].output)


if __name__ == "__main__":
    run_parts(big_file, millions, history, many_runs, copies, big_training, many_classes)
