"""The four recipes on their corpora, and the networks beside plain Keras scripts.

python benchmarks/recipes.py [fraud_gru] [intent_forest] [sentiment_rnn] [news_xgboost]
"""

import json
from pathlib import Path

from harness import Mill, night, print_rows, run_parts, timed

PLAIN = Path(__file__).with_name("plain_networks.py")


def measure(folder: Path, recipe: str, corpus: str, texts: int, network: str | None = None) -> None:
    mill = Mill(folder / "warehouse").load_corpus(corpus)
    trained = mill.json("train", corpus, "--recipe", recipe)
    tonight = night(mill.split("test")["text"], texts)
    tonight.write_parquet(folder / "tonight.parquet")
    mill("load", corpus, folder / "tonight.parquet")
    speed = texts / mill("score", corpus).seconds
    row = {
        "Recipe": recipe,
        **{f"{each['role']} accuracy": 100 * each["accuracy"] for each in trained["metrics"]},
        "Train, s": trained["seconds"],
        "Texts a second": round(speed),
    }
    if network:
        mill.split("train").write_parquet(folder / "train.parquet")
        tonight.head(texts // 10).write_parquet(folder / "tenth.parquet")
        plain = json.loads(
            timed(PLAIN, network, folder / "train.parquet", folder / "tenth.parquet").output
        )
        epoch, epochs = mill.frame("select median(seconds), count(*) from epochs").row(0)
        # The script learns from every row and the recipe from fewer, so they compare by row.
        share = trained["rows"] / len(mill.split("train"))
        row |= {
            "Epochs": epochs,
            "Epoch, s": epoch,
            "Script's epoch, s": plain["epoch"],
            "Training ratio, by row": plain["epoch"] * share * 0.9 / epoch,
            "Script's texts a second": round(plain["speed"]),
            "Scoring ratio": speed / plain["speed"],
        }
    print_rows([row])


def fraud_gru(folder: Path) -> None:
    measure(folder, "fraud-gru", "fraud_sms", 300_000, "gru")


def intent_forest(folder: Path) -> None:
    measure(folder, "intent-forest", "atis", 100_000)


def sentiment_rnn(folder: Path) -> None:
    measure(folder, "sentiment-rnn", "nsmc", 1_000_000, "rnn")


def news_xgboost(folder: Path) -> None:
    measure(folder, "news-xgboost", "sogou", 20_000)


if __name__ == "__main__":
    run_parts(fraud_gru, intent_forest, sentiment_rnn, news_xgboost)
