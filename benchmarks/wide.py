"""Every command and every kind, on inputs of several shapes, to find what is slow.

python benchmarks/wide.py [commands] [kinds] [repeats]
"""

import sys
import time
from pathlib import Path
from typing import Any

import polars as pl
from harness import ROOT, Mill, night, print_rows, run_parts

sys.path.insert(0, str(ROOT))


def shapes(folder: Path) -> dict[str, pl.DataFrame]:
    def rows(corpus: str) -> pl.DataFrame:
        return Mill(folder / corpus).load_corpus(corpus).split("train")

    usual = rows("fraud_sms")
    tenfold = [
        night(c["text"], 10 * len(c)).with_columns(label=pl.lit(c["label"][0]))
        for c in usual.partition_by("label")
    ]
    return {
        "100 rows": usual.sample(100, seed=0),
        "fraud_sms": usual,
        "ten times that": pl.concat(tenfold),
        "long texts": rows("sogou"),
        "150 classes": rows("clinc150"),
    }


def commands(folder: Path) -> None:
    table: dict[str, dict[str, Any]] = {}
    for shape, rows in shapes(folder).items():
        mill, train, tonight = Mill(folder / shape), folder / "train.csv", folder / "tonight.csv"
        rows.write_csv(train)
        night(rows["text"], len(rows)).write_csv(tonight)
        for arguments in (
            ("load", "t", train),
            ("check", "t"),
            ("train", "t"),
            ("score", "t", tonight, "--output", folder / "out.csv"),
            ("sql", "select label, predicted, count(*) from errors group by all"),
            ("status",),
            ("models",),
            ("drift",),
            ("report", "t", "--output", folder / "report.html"),
            ("explain", "t", "--text", rows["text"][0].replace("\0", "")),
            ("review", "t", "--output", folder / f"{shape}.csv"),
            ("label", "t", folder / f"{shape}.csv"),
            ("classes", "t"),
            ("compare", "t"),
            ("threshold", "t"),
            ("discover", "t"),
            ("verify",),
            ("share", "--group", folder.group()),
            ("backup", folder / f"{shape} backup"),
            ("export", "t", folder / "model.zip"),
            ("predict", folder / "model.zip", tonight, "--output", folder / "out.csv"),
            ("import", "t", folder / "model.zip"),
            ("promote", "t", "--force", "--reason", "timing"),
            ("rollback", "t"),
            ("prune", "--before", "2999-01-01", "--yes"),
            ("forget", "t", "--source", train, "--yes"),
        ):
            table.setdefault(arguments[0], {"Command": arguments[0]})[shape] = mill(
                *arguments
            ).seconds
    print_rows(list(table.values()), "Seconds:")


def kinds(folder: Path) -> None:
    from pipeline.models.kinds import KINDS

    kinds = [kind for kind in KINDS if kind not in {"cascade", "finetuned"}]  # See encoders.py.
    table: dict[str, dict[str, Any]] = {kind: {"Kind": kind} for kind in kinds}
    for shape, rows in shapes(folder).items():
        mill = Mill(folder / shape)
        rows.write_parquet(folder / "train.parquet")
        night(rows["text"], len(rows)).write_parquet(folder / "tonight.parquet")
        mill("load", "t", folder / "train.parquet")
        mill("load", "t", folder / "tonight.parquet")
        for kind, cells in table.items():
            started = time.perf_counter()
            model = mill.json("train", "t", "--model", kind)
            seconds = time.perf_counter() - started
            scoring = mill("score", "t", "--model", model["model_id"]).seconds
            cells[shape] = (
                f"{seconds:.1f} / {scoring:.1f} / {100 * model['metrics'][0]['accuracy']:.1f}"
            )
            print(shape, kind, cells[shape], file=sys.stderr)
    print_rows(
        list(table.values()), "Seconds to train / to score as many texts / held-out accuracy:"
    )


def repeats(folder: Path) -> None:
    from pipeline.settings import TextSettings
    from pipeline.text.tokens import TOKENIZERS, tokenize

    rows = []
    for name in TOKENIZERS:
        row: dict[str, Any] = {"Tokenizer": name}
        thorough = {
            "html": "remove",
            "punctuation": "remove",
            "digits": "mask",
            "stop_words": ("a", "的"),
        }
        both = [TextSettings(tokenizer=name), TextSettings(tokenizer=name, **thorough)]
        tokenize(pl.Series(["warm up 中国"]), both[0])
        for piece in ("中国", "7", "<", "<a ", "&", "가", "e\u0301", "\u0301"):
            seconds = []
            for megabytes in (1, 2):
                text, started = (
                    pl.Series([piece * (megabytes * 10**6 // len(piece.encode()))]),
                    time.perf_counter(),
                )
                for settings in both:
                    tokenize(text, settings)
                seconds.append(f"{time.perf_counter() - started:.2f}")
            row[f"`{piece}`"] = " / ".join(seconds)
        rows.append(row)
    print_rows(
        rows, "Seconds for 1 / 2 MB of one repeated piece, with no cleaning step and then with all:"
    )


if __name__ == "__main__":
    run_parts(commands, kinds, repeats)
