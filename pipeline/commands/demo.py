"""demo: the whole job on a small built-in corpus."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from pipeline.commands.display import print_table, say
from pipeline.commands.options import named_folder
from pipeline.load.options import LoadOptions
from pipeline.score.request import ScoreRequest

if TYPE_CHECKING:
    from warehouse.store import Warehouse

_CORPUS = Path(__file__).parents[1] / "demo"
_TASK = "demo"
_QUERY = "select text, predicted, confidence, status from predictions where task = 'demo'"


def demo(context: typer.Context, warehouse: "Warehouse") -> None:
    """Load, train, score and query a small corpus in three languages."""
    import polars as pl

    from pipeline.commands.loading import show_loaded
    from pipeline.commands.scoring import show_scored
    from pipeline.commands.training import show_trained
    from pipeline.load.loading import load
    from pipeline.score.scoring import score
    from pipeline.train.recipes import Recipe
    from pipeline.train.training import train
    from warehouse.reading import ask

    say("Support messages in English, Chinese and Korean, model-written and model-labelled.")
    say(f"\n$ labelmill load {_TASK} tickets.csv")
    show_loaded(*load(warehouse, _TASK, [_CORPUS / "tickets.csv"], LoadOptions()))
    say(f"\n$ labelmill train {_TASK}")
    show_trained(train(warehouse, _TASK, Recipe()))
    say(f"\n$ labelmill score {_TASK} tonight.csv")
    request = ScoreRequest([_CORPUS / "tonight.csv"])
    show_scored(score(warehouse, _TASK, request)[0], request)
    say(f'\n$ labelmill sql "{_QUERY}"')
    print_table(pl.concat(ask(warehouse, _QUERY)))

    folder = named_folder(context)
    labelmill = "labelmill" + (f" --warehouse {shlex.quote(str(folder))}" if folder else "")
    say("\nTry next:")
    say(f'  {labelmill} explain {_TASK} --text "I was charged twice"')
    say(f'  {labelmill} sql "select label, predicted, text from errors"')
    say(f"  {labelmill} report {_TASK}")
    say(f"  {labelmill} load my-task my-file.csv")
