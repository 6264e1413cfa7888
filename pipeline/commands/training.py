"""check, train, compare and recipes: making models."""

import shlex
import tomllib
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from pipeline.commands.display import counted, print_json, print_table, say, warn
from pipeline.commands.options import GATE_TRIPPED, AsJson, Task
from pipeline.commands.registry import show_promotion

if TYPE_CHECKING:
    from pipeline.train.training import Trained
    from warehouse.store import Warehouse

RecipeName = Annotated[
    str | None, Option("--recipe", metavar="NAME|FILE", help="A recipe's name, or a TOML file.")
]
Assignments = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change one setting. Repeatable.")
]
Folds = Annotated[
    int | None, Option(metavar="K", help="Measure on K folds instead of one hold-out.")
]


def check(warehouse: "Warehouse", task: Task, as_json: AsJson = False) -> None:
    """Find rare classes, conflicts, train/test overlap and likely wrong labels."""
    from pipeline.train import check as checking

    result = checking.check(warehouse, task)
    if as_json:
        return print_json(result)
    say(f"Of {counted(result.rows, 'training text')}:")
    say(f"  {result.conflicts:,} conflict: the same text has another label")
    say(f"  {result.overlap:,} overlap: the same text is in the test split")
    say(f"  {result.likely_wrong:,} are likely labelled wrong")
    if result.only_in_test:
        say(f"Classes only in the test split: {', '.join(result.only_in_test)}")
    if len(result.rare_classes):
        print_table(
            result.rare_classes, f"Rare classes, with fewer than {checking.RARE_BELOW} texts"
        )
    if len(result.top_suspects):
        print_table(result.top_suspects, "Most in doubt (the view label_issues has them all)")


def train(
    warehouse: "Warehouse",
    task: Task,
    model: Annotated[
        str | None,
        Option(
            metavar="KIND",
            help="linear (the default), bayes, logistic, forest, xgboost, gru, rnn or cascade.",
        ),
    ] = None,
    recipe: RecipeName = None,
    assignments: Assignments = None,
    folds: Folds = None,
    search: Annotated[
        bool, Option("--search", help="Choose settings from the recipe's grid or a built-in one.")
    ] = False,
    promote: Annotated[
        bool, Option("--promote", help="Put the model in production if it passes the gate.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Train and measure a model. A task's first goes into production."""
    from pipeline.train import recipes, training

    asked = recipes.build_recipe(recipe, model, assignments or [], folds=folds)
    asked = replace(asked, search=search or (asked.search and bool(asked.grid)))
    result = training.train(warehouse, task, asked, promote=promote)
    if as_json:
        print_json(result)
    else:
        show_trained(result)
    for note in result.notes:
        warn(note)
    if result.promotion and not result.promotion.promoted:
        raise typer.Exit(GATE_TRIPPED)


def show_trained(result: "Trained") -> None:
    say(
        f"Model {result.model_id} ({result.kind}, "
        f"on {result.tokenizer}) learnt {result.classes} classes from "
        f"{counted(result.rows, 'text')} and {counted(result.terms, 'term')} in "
        f"{result.seconds:.1f} s."
    )
    if result.trials is not None:
        print_table(result.trials, "Trials")
    if len(result.metrics):
        say()
        print_table(result.metrics)
    if result.accepted_by_class is not None and len(result.accepted_by_class):
        print_table(result.accepted_by_class, "Precision of the accepted held-out answers")
    say()
    if 0 < result.threshold <= 1:
        say(f"Answers less confident than {result.threshold:.3f} go to review.")
    if result.promotion:
        show_promotion(result.promotion)
    else:
        say(
            "It is not in production. To put it there: "
            f"labelmill promote {shlex.quote(result.task)} {result.model_id}"
        )


def compare(
    warehouse: "Warehouse",
    task: Task,
    models: Annotated[
        list[str] | None,
        Option(
            "--model",
            "--models",
            metavar="KIND",
            help="Repeat it, or use commas. Default: the kinds that need no extra.",
        ),
    ] = None,
    recipe: RecipeName = None,
    assignments: Assignments = None,
    folds: Folds = None,
    as_json: AsJson = False,
) -> None:
    """Train several kinds on the same rows, and rank them."""
    from pipeline.train import compare as comparing

    kinds = [kind.strip() for listed in models or [] for kind in listed.split(",")]
    asked = comparing.contenders(kinds, recipe, assignments or [], folds)
    result = comparing.compare(warehouse, task, asked, named=bool(kinds))
    for note in result.notes:
        warn(note)
    if as_json:
        return print_json(result)
    import polars as pl

    def interval(name: str) -> pl.Expr:
        return pl.format(
            "{} ({}-{})", *((100 * pl.col(name + end)).round(1) for end in ("", "_low", "_high"))
        ).alias(f"{name} %")

    gap = (
        pl.when(pl.col("rank") == 1)
        .then(pl.lit("leader"))
        .when("behind_leader")
        .then(pl.lit("beyond noise"))
        .otherwise(pl.lit("within noise"))
    )
    shown = result.leaderboard.select(
        "model_id",
        "kind",
        interval("macro_f1"),
        interval("accuracy"),
        gap=gap,
        test_accuracy="test_accuracy",
        train_s="training_seconds",
        texts_a_second=pl.col("texts_per_second").cast(int),
        MB=pl.col("size_bytes") / 1e6,
    )
    print_table(shown, f"On {counted(result.held_out_rows, 'held-out text')}, with 95% intervals")


def recipes(
    name: Annotated[str | None, Argument(help="The recipe to print.")] = None,
    as_json: AsJson = False,
) -> None:
    """List the recipes, or print one to copy and change."""
    from pipeline.train.recipes import RECIPES, recipe_text

    if name:
        text = recipe_text(name)
        return print_json(tomllib.loads(text)) if as_json else say(text.rstrip())
    about = {each: recipe_text(each).splitlines()[0].removeprefix("# ") for each in RECIPES}
    if as_json:
        return print_json(about)
    for each, line in about.items():
        say(f"{each:15}{line}")
