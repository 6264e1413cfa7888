"""The table of model kinds."""

from importlib import import_module

from pipeline.models.kind import Kind
from warehouse.errors import UserError

KINDS = {
    "linear": "linear.Linear",
    "bayes": "linear.Bayes",
    "logistic": "linear.Logistic",
    "forest": "forest.Forest",
    "xgboost": "boosting.Boosting",
    "gru": "networks.Gru",
    "rnn": "networks.Rnn",
    "cascade": "frozen.FrozenCascade",
    "finetuned": "finetuned.Finetuned",
}


def kind_named(name: str) -> type[Kind]:
    if name not in KINDS:
        raise UserError(f'There is no model kind "{name}". The kinds are: {", ".join(KINDS)}.')
    module, kind = KINDS[name].split(".")
    found: type[Kind] = getattr(import_module(f".{module}", __package__), kind)
    return found
