"""How good the answers are, through the command line, on the real corpora.

python benchmarks/accuracy.py [defaults] [search] [trust]
"""

import random
from pathlib import Path
from typing import Any

import polars as pl
from harness import CORPORA, FILES, Mill, print_rows, run_parts
from sklearn.metrics import roc_auc_score

import labelmill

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

    strangers = clinc.frame("select text from predictions")["text"]
    model = labelmill.Warehouse(clinc.folder).task("clinc150").model()
    for times in (1, 4):
        status = model.predict([" ".join([text] * times) for text in strangers])["status"]
        print(f"Out of scope, said {times} times: {(status == 'ok').mean():.1%} accepted")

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


if __name__ == "__main__":
    run_parts(defaults, search, trust)
