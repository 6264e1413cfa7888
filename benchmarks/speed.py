"""labelmill, fastText and scikit-learn side by side: whole processes, in turns, medians.

python benchmarks/speed.py [--rounds 3] [WORKLOAD ...]
"""

import argparse
import shutil
from collections import defaultdict
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl
from harness import Mill, Timing, corpus_file, night, print_rows, timed

WORKLOADS = {"thucnews": 1_000_000, "banking77": 1_000_000, "nsmc": 1_000_000, "sogou": 20_000}
PEERS = ("fasttext", "sklearn")
PEER_SCRIPT = Path(__file__).with_name("peers.py")


def measure(workload: str, rounds: int, folder: Path) -> tuple[dict[str, Timing], dict[str, float]]:
    base = Mill(folder / "base").load_corpus(workload)
    train, test, tonight, out = (
        folder / f"{name}.parquet" for name in ("train", "test", "tonight", "out")
    )
    base.split("train").write_parquet(train)
    truth = base.split("test")
    truth.write_parquet(test)
    night(truth["text"], WORKLOADS[workload]).write_parquet(tonight)
    accuracy = {"labelmill": base.json("train", workload)["metrics"][-1]["accuracy"]}
    timings = defaultdict(list)
    for _ in range(rounds):
        shutil.rmtree(folder / "fresh", ignore_errors=True)
        fresh = Mill(folder / "fresh")
        steps = [fresh("load", workload, corpus_file(workload, "train")), fresh("train", workload)]
        timings["train labelmill"].append(
            Timing(sum(s.seconds for s in steps), max(s.megabytes for s in steps))
        )
        for peer in PEERS:
            timings[f"train {peer}"].append(
                timed(PEER_SCRIPT, peer, "train", workload, train, folder / peer)
            )
        mill = base.copy(folder / "night")
        timings["load labelmill"].append(mill("load", workload, tonight))
        timings["score labelmill"].append(mill("score", workload))
        for peer in PEERS:
            timings[f"score {peer}"].append(
                timed(PEER_SCRIPT, peer, "score", workload, tonight, folder / peer, out)
            )
    for peer in PEERS:
        timed(PEER_SCRIPT, peer, "score", workload, test, folder / peer, out)
        accuracy[peer] = (pl.read_parquet(out)["predicted"] == truth["label"]).mean()
    return {name: Timing.median(each) for name, each in timings.items()}, accuracy


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=list(WORKLOADS))
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    rows: list[dict[str, Any]] = []
    ratios: list[dict[str, Any]] = []
    for workload in arguments.workloads:
        with TemporaryDirectory() as folder:
            timings, accuracy = measure(workload, arguments.rounds, Path(folder))
        rows += [
            {
                "Workload": workload,
                "Tool": tool,
                "Test accuracy": 100 * accuracy[tool],
                "Train, s": timings[f"train {tool}"].seconds,
                "Score, s": timings[f"score {tool}"].seconds,
                "Score, MB": round(timings[f"score {tool}"].megabytes),
            }
            for tool in accuracy
        ]
        seconds = {name: timing.seconds for name, timing in timings.items()}
        score, load = seconds["score labelmill"], seconds["load labelmill"]
        ratios.append(
            {
                "Workload": workload,
                "score, against fastText": seconds["score fasttext"] / score,
                "load + score, against fastText": seconds["score fasttext"] / (load + score),
                "score, against scikit-learn": seconds["score sklearn"] / score,
                "load + train, against scikit-learn": seconds["train sklearn"]
                / seconds["train labelmill"],
            }
        )
    means = {key: geometric_mean(row[key] for row in ratios) for key in list(ratios[0])[1:]}
    print_rows(rows)
    print_rows(
        [*ratios, {"Workload": "geometric mean", **means}], "How many times as fast labelmill is:"
    )


if __name__ == "__main__":
    main()
