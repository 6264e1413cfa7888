"""How good the answers are, through the command line, on the real corpora.

python benchmarks/accuracy.py [defaults] [search] [trust] [drift]
"""

import random
from pathlib import Path
from typing import Any

import polars as pl
from harness import CORPORA, FILES, Mill, print_rows, run_parts
from sklearn.metrics import roc_auc_score

SINGLE_LABEL = [name for name in FILES if name != "goemotions"]
CALIBRATION_ERROR = """
    select sum(abs(gap)) / sum(n) from (
        select sum(confidence - correct::int) as gap, count(*) as n from evaluations
        where role = 'test' group by least(floor(confidence * 15), 14)
    )"""


def tested(mill: Mill, name: str, *options: str) -> dict[str, Any]:
    trained = mill.json("train", name, *options)
    figures = {
        key: 100 * value
        for key, value in trained["metrics"][-1].items()
        if isinstance(value, float)
    }
    return figures | {"seconds": trained["seconds"], "model_id": trained["model_id"]}


def defaults(folder: Path) -> None:
    rows = []
    for name in FILES:
        mill = Mill(folder / name).load_corpus(name)
        figures = tested(mill, name)
        error = mill.frame(CALIBRATION_ERROR).item()
        rows.append({"Corpus": name, **figures, "calibration error": f"{error:.3f}"})
    print_rows(rows, "train, on the test split:")


def search(folder: Path) -> None:
    rows = [
        {"Corpus": name, **tested(Mill(folder / name).load_corpus(name), name, "--search")}
        for name in SINGLE_LABEL
    ]
    print_rows(rows, "train --search, on the test split:")


def trust(folder: Path) -> None:
    banking = Mill(folder / "banking").load_corpus("banking77")
    print_rows(
        [tested(banking, "banking77", "--set", "precision=0.98")], "banking77, precision=0.98:"
    )

    clinc = Mill(folder / "clinc").load_corpus("clinc150")
    clinc("train", "clinc150")
    clinc("score", "clinc150", CORPORA / "clinc150/out_of_scope.jsonl")
    both = clinc.frame(
        "select role = 'test' as in_scope, confidence from evaluations where role <> 'holdout'"
    )
    print(
        f"\nclinc150, out-of-scope AUROC: {roc_auc_score(both['in_scope'], both['confidence']):.3f}"
    )

    rows, chance = banking.split("train").to_dicts(), random.Random(0)
    classes = sorted({row["label"] for row in rows})
    flipped = set(chance.sample(range(len(rows)), len(rows) // 20))
    for index in flipped:
        rows[index]["label"] = chance.choice([c for c in classes if c != rows[index]["label"]])
    pl.DataFrame(rows).with_row_index("id").write_parquet(folder / "flipped.parquet")
    noisy = Mill(folder / "noisy")
    noisy("load", "noisy", folder / "flipped.parquet", "--id", "id")
    noisy("check", "noisy")
    top = noisy.frame(
        f"select doc_id::int from label_issues order by doubt desc limit {len(flipped)}"
    )
    found = len(flipped & set(top.to_series())) / len(flipped)
    print(f"banking77, flipped labels among the top {len(flipped)}: {found:.1%}")


def drift(folder: Path) -> None:
    mills = {name: Mill(folder / name).load_corpus(name) for name in SINGLE_LABEL}
    texts = {name: mill.split("test").select("text") for name, mill in mills.items()}

    def alarms(task: str, source: str, size: int, seed: int) -> list[str]:
        texts[source].sample(
            min(size, len(texts[source]) // 2), seed=seed, shuffle=True
        ).write_parquet(folder / "night.parquet")
        return [
            alarm["measure"]
            for alarm in mills[task].json("score", task, folder / "night.parquet")[0]["alarms"]
        ]

    rows = []
    for task, mill in mills.items():
        mill("train", task)
        sizes = [3, 10, 30, 100, 1000] * 4
        false_alarms = sum(bool(alarms(task, task, size, seed)) for seed, size in enumerate(sizes))
        missed = [other for other in mills if other != task and not alarms(task, other, 200, 0)]
        rows.append(
            {
                "Corpus": task,
                "False alarms in 20 nights": false_alarms,
                "Other corpora missed": ", ".join(missed) or "none",
            }
        )
    print_rows(rows, "Drift:")


if __name__ == "__main__":
    run_parts(defaults, search, trust, drift)
