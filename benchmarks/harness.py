"""What the benchmarks share: the corpora, the workloads, and timing a whole process."""

import json
import os
import random
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl
import psutil

ROOT = Path(__file__).resolve().parents[1]
CORPORA = Path(os.environ.get("LABELMILL_CORPORA", ROOT.parent / "shared" / "corpora"))
FILES = {
    "atis": "atis/atis.{}.w-intent.iob",
    "banking77": "banking77/{}.csv",
    "clinc150": "clinc150/{}.jsonl",
    "nsmc": "nsmc/ratings_{}.txt",
    "thucnews": "thucnews/{}.txt",
    "fraud_sms": "fraud_sms/{}.txt",
    "sogou": "sogou/{}",
    "goemotions": "goemotions/{}.tsv",
}


@dataclass(frozen=True)
class Timing:
    seconds: float
    # The most that the process and its children held at once.
    megabytes: float
    output: str = ""

    @classmethod
    def median(cls, timings: list["Timing"]) -> "Timing":
        return cls(
            median(t.seconds for t in timings),
            median(t.megabytes for t in timings),
            timings[-1].output,
        )


def timed(*command: object, python: str = sys.executable) -> Timing:
    """Run a Python script as a whole process."""
    os.sync()  # Or it would wait for what earlier ones have left unwritten.
    started, peak, done = time.perf_counter(), [0], threading.Event()
    process = psutil.Popen(
        [python, *map(str, command)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )

    def watch() -> None:
        while not done.wait(0.1):
            try:
                family = [process, *process.children(recursive=True)]
                peak.append(sum(member.memory_info().rss for member in family))
            except psutil.Error:
                return

    threading.Thread(target=watch).start()
    output, errors = process.communicate()
    seconds = time.perf_counter() - started
    done.set()
    if process.returncode not in {0, 3}:
        raise SystemExit(f"{' '.join(map(str, command))} failed:\n{errors}")
    return Timing(seconds, max(peak) / 1e6, output)


@dataclass(frozen=True)
class Mill:
    """labelmill's command line, on one warehouse."""

    folder: Path

    def __call__(self, *arguments: object) -> Timing:
        return timed(ROOT / "cli.py", "--warehouse", self.folder, *arguments)

    def json(self, *arguments: object) -> Any:
        return json.loads(self(*arguments, "--json").output)

    def frame(self, query: str) -> pl.DataFrame:
        self("sql", query, "--output", self.folder / "answer.parquet")
        return pl.read_parquet(self.folder / "answer.parquet")

    def load_corpus(self, name: str) -> "Mill":
        several = ["--multi-label", ","] if name == "goemotions" else []
        self("load", name, corpus_file(name, "train"), *several)
        self("load", name, corpus_file(name, "test"), "--split", "test")
        return self

    def split(self, name: str) -> pl.DataFrame:
        return self.frame(
            f"select text, label from documents where split = '{name}' order by doc_key"
        )

    def copy(self, folder: Path) -> "Mill":
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(self.folder, folder)
        Mill(folder)("models")  # The first command after a move rebuilds the views.
        return Mill(folder)


def corpus_file(name: str, split: str) -> Path:
    if not CORPORA.is_dir():
        raise SystemExit(f"There are no corpora in {CORPORA}. Set LABELMILL_CORPORA.")
    return CORPORA / FILES[name].format(split)


def night(texts: pl.Series, count: int, seed: int = 1) -> pl.DataFrame:
    """Each text is the first half of one given text and the second half of another."""
    pool, choose = texts.to_list(), random.Random(seed).choice
    pairs = ((choose(pool), choose(pool)) for _ in range(count))
    return pl.DataFrame({"text": [a[: len(a) // 2] + b[len(b) // 2 :] for a, b in pairs]})


def print_rows(rows: list[dict[str, Any]], title: str = "") -> None:
    """As a Markdown table."""
    headings = list(dict.fromkeys(key for row in rows for key in row))
    print(f"\n{title}\n" if title else "")
    print("| " + " | ".join(headings) + " |\n|" + "---|" * len(headings))
    for row in rows:
        cells = (row.get(key, "") for key in headings)
        print(
            "| " + " | ".join(f"{c:.2f}" if isinstance(c, float) else str(c) for c in cells) + " |",
            flush=True,
        )


def run_parts(*parts: Callable[[Path], None]) -> None:
    """Run the parts named on the command line, or all of them, each in an empty folder."""
    by_name = {part.__name__: part for part in parts}
    for name in sys.argv[1:] or by_name:
        if name not in by_name:
            raise SystemExit(f"The parts are: {', '.join(by_name)}.")
        with TemporaryDirectory() as folder:
            by_name[name](Path(folder))
