"""The Python API: importing it, one text at a time, and a big frame.

python benchmarks/api.py [calls]
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

from harness import ROOT, Mill, night, print_rows, run_parts, timed

sys.path.insert(0, str(ROOT))

import labelmill

FRAME_ROWS = {"thucnews": 100_000, "banking77": 100_000, "nsmc": 100_000, "sogou": 2_000}


def seconds(work: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def calls(folder: Path) -> None:
    script = f"import sys; sys.path.insert(0, {str(ROOT)!r}); import labelmill"
    importing = median(timed("-c", script).seconds for _ in range(5))
    print(f"Starting Python and importing labelmill: {importing:.2f} s")
    rows = []
    for name, count in FRAME_ROWS.items():
        mill = Mill(folder / name).load_corpus(name)
        task, texts = labelmill.Warehouse(mill.folder).task(name), mill.split("test")["text"]
        task.train()
        model = task.model()
        frames = [night(texts, count, seed).to_pandas() for seed in range(3)]
        rows.append(
            {
                "Corpus": name,
                "One text, ms": 1000 * median(seconds(model.predict, text) for text in texts[:300]),
                "Rows in a frame": f"{count:,}",
                "`predict`, s": median(seconds(model.predict, frame) for frame in frames),
                "`score`, s": median(seconds(task.score, frame) for frame in frames),
            }
        )
    print_rows(rows)


if __name__ == "__main__":
    run_parts(calls)
