"""labelmill and its peers side by side: whole processes, in turns, medians.

python benchmarks/speed.py [--rounds 3] [--fastertext PYTHON] [WORKLOAD ...]
"""

import argparse
import shutil
import sys
from collections import defaultdict
from importlib.util import find_spec
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl
from harness import Mill, Timing, corpus_file, night, print_rows, timed

WORKLOADS = {"thucnews": 1_000_000, "banking77": 1_000_000, "nsmc": 1_000_000, "sogou": 20_000}
PEER_SCRIPT = Path(__file__).with_name("peers.py")
# Each of ours, and what it is compared with.
RATIOS = {
    "`score FILE`, against fastText": ("score", "score fasttext"),
    "against fastertext": ("score", "score fastertext"),
    "against scikit-learn": ("score", "score sklearn"),
    "`predict`, against fastText": ("predict", "score fasttext"),
    "Loaded documents, against fastText": ("loaded", "score fasttext"),
    "`load` + `train`, against scikit-learn": ("train", "train sklearn"),
}


class Workload:
    def __init__(self, name: str, folder: Path, pythons: dict[str, str]) -> None:
        """`pythons` has the interpreter of each peer."""
        self.name, self.folder, self.pythons = name, folder, pythons
        self.base = Mill(folder / "base").load_corpus(name)
        self.base.split("train").write_parquet(folder / "train.parquet")
        self.truth = self.base.split("test")
        self.truth.write_parquet(folder / "test.parquet")
        texts = night(self.truth["text"], WORKLOADS[name])
        texts.write_csv(folder / "no_ids.csv")
        texts.with_row_index("id").write_csv(folder / "ids.csv")
        texts.with_row_index("id").write_parquet(folder / "ids.parquet")
        self.accuracy = {"labelmill": self.base.json("train", name)["metrics"][-1]["accuracy"]}
        self.base("export", name, folder / "model.zip")

    def peer(self, peer: str, action: str, source: str, *output: Path) -> Timing:
        model = self.folder / peer.replace("fastertext", "fasttext")
        arguments = (peer, action, self.name, self.folder / source, model, *output)
        return timed(PEER_SCRIPT, *arguments, python=self.pythons[peer])

    def train(self) -> dict[str, Timing]:
        shutil.rmtree(self.folder / "fresh", ignore_errors=True)
        mill = Mill(self.folder / "fresh")
        steps = [mill("load", "t", corpus_file(self.name, "train")), mill("train", "t")]
        return {
            "train": Timing(sum(s.seconds for s in steps), max(s.megabytes for s in steps)),
            "train fasttext": self.peer("fasttext", "train", "train.parquet"),
            "train sklearn": self.peer("sklearn", "train", "train.parquet"),
        }

    def score(self, peers: list[str]) -> dict[str, Timing]:
        folder, out = self.folder, self.folder / "out.parquet"

        def nightly(file: str, *options: str) -> Timing:
            mill, output = self.base.copy(folder / "night"), out.with_suffix(Path(file).suffix)
            return mill("score", self.name, folder / file, "--output", output, *options)

        timings = {"score": nightly("ids.parquet", "--id", "id")}
        timings |= {f"score {p}": self.peer(p, "score", "ids.parquet", out) for p in peers}
        timings |= {"csv": nightly("ids.csv", "--id", "id"), "csv, no ids": nightly("no_ids.csv")}
        mill = self.base.copy(folder / "night")
        mill("load", self.name, folder / "ids.parquet")
        timings["loaded"] = mill("score", self.name)
        model = folder / "model.zip"
        timings["predict"] = mill("predict", model, folder / "ids.parquet", "--output", out)
        return timings

    def measure(self, rounds: int) -> dict[str, Timing]:
        timings = defaultdict(list)
        for number in range(rounds):
            # scikit-learn takes longer to score than all the rest, so it does that once.
            peers = [peer for peer in self.pythons if peer != "sklearn" or not number]
            for name, timing in (self.train() | self.score(peers)).items():
                timings[name].append(timing)
        for peer in self.pythons:
            self.peer(peer, "score", "test.parquet", out := self.folder / "out.parquet")
            self.accuracy[peer] = (pl.read_parquet(out)["predicted"] == self.truth["label"]).mean()
        return {name: Timing.median(each) for name, each in timings.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=list(WORKLOADS))
    parser.add_argument("--rounds", type=int, default=3)
    here = sys.executable if find_spec("fastertext") else None
    parser.add_argument(
        "--fastertext", default=here, required=not here, help="A Python, from 3.12, that has it."
    )
    arguments = parser.parse_args()
    pythons = {
        "fasttext": sys.executable,
        "fastertext": arguments.fastertext,
        "sklearn": sys.executable,
    }
    seconds: dict[str, dict[str, Any]] = defaultdict(dict)
    ratios: dict[str, dict[str, float]] = defaultdict(dict)
    for name in arguments.workloads:
        with TemporaryDirectory() as folder:
            workload = Workload(name, Path(folder), pythons)
            timings = workload.measure(arguments.rounds)
        for step, timing in timings.items():
            seconds[step][name] = f"{timing.seconds:.2f} ({timing.megabytes:,.0f})"
        for tool, accuracy in workload.accuracy.items():
            seconds[f"accuracy {tool}"][name] = 100 * accuracy
        for title, (ours, theirs) in RATIOS.items():
            ratios[title][name] = timings[theirs].seconds / timings[ours].seconds
    print_rows([{"Step": step, **row} for step, row in seconds.items()], "Seconds (MB):")
    print_rows(
        [
            {"Step": title, **row, "Geometric mean": geometric_mean(row.values())}
            for title, row in ratios.items()
        ],
        "How many times as fast labelmill is:",
    )


if __name__ == "__main__":
    main()
