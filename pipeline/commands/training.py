"""check, train, compare and recipes: making models."""

import json
import shlex
import tomllib
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from pipeline.api.warehouse import Warehouse
from pipeline.commands.display import print_json, print_table, say, warn
from pipeline.commands.options import GATE_TRIPPED, AsJson, Task
from pipeline.commands.registry import show_promotion
from warehouse.errors import UserError
from warehouse.wording import counted

if TYPE_CHECKING:
    from pipeline.train.training import Trained

_FEW_ROWS = 1000

RecipeName = Annotated[
    str | None, Option("--recipe", metavar="NAME|FILE", help="A recipe's name, or a TOML file.")
]
Assignments = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change one setting. Repeatable.")
]
Folds = Annotated[
    int | None, Option(metavar="K", help="Measure on K folds instead of one hold-out.")
]


def check(warehouse: Warehouse, task: Task, as_json: AsJson = False) -> None:
    """Find rare classes, conflicts, train/test overlap and likely wrong labels."""
    result = warehouse.task(task).check()
    if as_json:
        return print_json(result)
    say(f"Of {counted(result.rows, 'training text')}:")
    say(f"  {result.conflicts:,} conflict: the same text has another label")
    say(f"  {result.overlap:,} overlap: the same text is in the test split")
    say(f"  {result.likely_wrong:,} are likely labelled wrong")
    if result.only_in_test:
        say(f"Classes only in the test split: {', '.join(result.only_in_test)}")
    if len(result.rare_classes):
        print_table(result.rare_classes, "Rare classes")
    if len(result.top_suspects):
        print_table(result.top_suspects, "Most in doubt (the view label_issues has them all)")


def train(
    warehouse: Warehouse,
    task: Task,
    model: Annotated[
        str | None,
        Option(
            metavar="KIND",
            help="linear (the default), cascade, finetuned, bayes, logistic, forest, xgboost, "
            "gru or rnn.",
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
    defaults: Annotated[
        bool,
        Option("--defaults", help="Start from the defaults, not the production model's choices."),
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Train and measure a model. A task's first goes into production."""
    settings = _settings(assignments, folds)
    result = warehouse.task(task).train(
        model, recipe=recipe, search=search, promote=promote, defaults=defaults, settings=settings
    )
    if as_json:
        print_json(result)
    else:
        show_trained(result)
    for note in result.notes:
        warn(note)
    if result.promotion and not result.promotion.promoted:
        raise typer.Exit(GATE_TRIPPED)


def show_trained(result: "Trained") -> None:
    studied = f", {result.unlabelled:,} unlabelled ones" if result.unlabelled else ""
    say(
        f"Model {result.model_id} ({result.kind}, "
        f"on {result.tokenizer}) learnt {result.classes} classes from "
        f"{counted(result.rows, 'text')}{studied} and {counted(result.terms, 'term')} in "
        f"{result.seconds:.1f} s."
    )
    if result.trials is not None:
        print_table(result.trials, "Trials")
    if len(result.metrics):
        say()
        print_table(result.metrics.drop("accuracy_low", "accuracy_high"))
    for row in result.metrics.to_dicts():
        if row["documents"] < _FEW_ROWS:
            say(
                f"On so few rows, the {row['role']} accuracy may truly be "
                f"{row['accuracy_low']:.2f} to {row['accuracy_high']:.2f} (95% interval)."
            )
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
    warehouse: Warehouse,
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
    result = warehouse.task(task).compare(
        models, recipe=recipe, settings=_settings(assignments, folds)
    )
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
    if name:
        text = Warehouse.recipe(name)
        return print_json(tomllib.loads(text)) if as_json else say(text.rstrip())
    about = Warehouse.recipes()
    if as_json:
        return print_json(about)
    for each, line in about.items():
        say(f"{each:15}{line}")


def _settings(assignments: list[str] | None, folds: int | None) -> dict[str, Any]:
    """A value is JSON, or else plain text."""
    values = {}
    for assignment in assignments or []:
        key, equals, text = assignment.partition("=")
        if not equals:
            raise UserError(f'--set takes KEY=VALUE, such as tokenizer=words, not "{assignment}".')
        try:
            values[key.strip()] = json.loads({"True": "true", "False": "false"}.get(text, text))
        except ValueError:
            values[key.strip()] = text
    return values if folds is None else values | {"folds": folds}
