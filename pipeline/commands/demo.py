"""demo: the whole job on a small built-in corpus."""

import shlex

import typer

from pipeline.api.warehouse import Warehouse
from pipeline.commands.display import print_table, say
from pipeline.commands.loading import show_loaded
from pipeline.commands.options import named_folder
from pipeline.commands.scoring import show_scored
from pipeline.commands.training import show_trained

_QUERY = "select text, predicted, confidence, status from predictions where task = 'demo'"


def demo(context: typer.Context, warehouse: Warehouse) -> None:
    """Load, train, score and query a small corpus in three languages."""
    say("Support messages in English, Chinese and Korean, model-written and model-labelled.")
    load, trained, scored = warehouse.demo()
    say("\n$ labelmill load demo tickets.csv")
    show_loaded(*load.files)
    say("\n$ labelmill train demo")
    show_trained(trained)
    say("\n$ labelmill score demo tonight.csv")
    show_scored(scored)
    say(f'\n$ labelmill sql "{_QUERY}"')
    print_table(warehouse.sql(_QUERY))

    folder = named_folder(context)
    labelmill = "labelmill" + (f" --warehouse {shlex.quote(str(folder))}" if folder else "")
    say("\nTry next:")
    say(f'  {labelmill} explain demo --text "I was charged twice"')
    say(f'  {labelmill} sql "select label, predicted, text from errors"')
    say(f"  {labelmill} report demo")
    say(f"  {labelmill} load my-task my-file.csv")
