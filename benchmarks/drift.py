"""Which nights raise an alarm, with each corpus's default model.

python benchmarks/drift.py [usual] [unseen]
"""

from pathlib import Path

import polars as pl
from harness import FILES, Mill, print_rows, run_parts

import labelmill

SINGLE_LABEL = [name for name in FILES if name != "goemotions"]


def alarms(task: labelmill.Task, *parts: pl.DataFrame) -> list[str]:
    night = pl.concat(parts).select("text")
    [scored] = task.warehouse.score(task.name, night, append=True)
    return [alarm.measure for alarm in scored.alarms]


def usual(folder: Path) -> None:
    mills = {name: Mill(folder / name).load_corpus(name) for name in SINGLE_LABEL}
    tests = {name: mill.split("test") for name, mill in mills.items()}

    def night(source: str, size: int, seed: int) -> pl.DataFrame:
        return tests[source].sample(min(size, len(tests[source]) // 2), seed=seed, shuffle=True)

    rows = []
    for name, mill in mills.items():
        task = labelmill.Warehouse(mill.folder).task(name)
        task.train()
        sizes = [3, 10, 30, 100, 1000] * 4
        false = [alarms(task, night(name, size, seed)) for seed, size in enumerate(sizes)]
        missed = [
            other for other in mills if other != name and not alarms(task, night(other, 200, 0))
        ]
        rows.append(
            {
                "Corpus": name,
                "False alarms in 20 nights": ", ".join(map("+".join, filter(None, false))) or 0,
                "Other corpora missed": ", ".join(missed) or "none",
            }
        )
    print_rows(rows, "Nights of test texts:")


def unseen(folder: Path) -> None:
    """Nights of 1,000 banking77 texts, for a model that has not learnt 15 of the classes."""
    mill = Mill(folder / "corpus").load_corpus("banking77")
    train, test = mill.split("train"), mill.split("test")
    hidden = train["label"].unique().sort().sample(15, seed=0)
    is_hidden = pl.col("label").is_in(hidden.implode())
    known, strange = test.filter(~is_hidden), pl.concat([train, test]).filter(is_hidden)

    def task_named(name: str) -> labelmill.Task:
        task = labelmill.Warehouse(folder / "nights").task(name)
        task.load(train.filter(~is_hidden))
        task.train()
        return task

    def night(task: labelmill.Task, others: pl.DataFrame, count: int, seed: int) -> list[str]:
        some = others.sample(count, with_replacement=True, seed=seed)
        return alarms(task, known.sample(1000 - count, seed=seed), some)

    slide = task_named("slide")
    first = next(step for step in range(31) if night(slide, strange, 20 * step, step))
    print(f"Unseen classes that gain 2 points a night raise an alarm at {2 * first}%.")
    burst = task_named("burst")
    false = sum(bool(night(burst, strange, 0, seed)) for seed in range(5))
    found = sum(bool(night(burst, strange.filter(label=name), 140, 9)) for name in hidden)
    print(
        f"After five usual nights, with {false} alarms: {found} of 15 with 14% of one such class."
    )


if __name__ == "__main__":
    run_parts(usual, unseen)
