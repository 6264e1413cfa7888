"""The settings that someone chose for a task's production model, from which `train` starts."""

from pipeline.models.model import Card
from pipeline.registry.cards import present_card
from pipeline.settings import THRESHOLD_SETTINGS
from pipeline.tasks import production_model
from pipeline.text.scripts import main_script
from pipeline.train.defaults import Shape, fill_in, most_terms
from pipeline.train.recipes import Recipe, Values, as_values
from warehouse.database import Database
from warehouse.reading import published
from warehouse.statements import statement
from warehouse.store import Store


def production_choices(store: Store, task: str) -> Values:
    if not store.folder.store.exists():
        return {}
    with published(store) as database:
        if (model_id := production_model(database, task)) is None:
            return {}
        card = present_card(database, model_id)
        choices = _unusual(database, model_id, card) if card.choices is None else card.choices
    values = as_values(card.settings)  # `threshold` may have changed these since.
    thresholds = {key: values[key] for key in THRESHOLD_SETTINGS if values[key] not in (None, {})}
    return {k: v for k, v in choices.items() if k not in THRESHOLD_SETTINGS} | thresholds


def _unusual(database: Database, model_id: int, card: Card) -> Values:
    """Format 1 noted no choices. They are the settings that the defaults would not have given."""
    name = card.settings.model
    usual = Recipe({"model": name}).typed()
    texts = database.frame(statement("registry/learnt_texts"), model_id=model_id)["text"]
    size, rows = int(texts.str.len_bytes().sum()), len(texts)
    filled = as_values(
        fill_in(usual, Shape(main_script(texts), rows, len(card.labels), size, rows, 0))
    )
    # The defaults then.
    if filled["weighting"] == "damped":
        filled["weighting"] = "additive"
    filled["max_terms"] = usual.max_terms or most_terms(len(card.labels))
    # Without its texts, as after an import, there is no telling what the data would have given.
    unknown = set() if rows else {k for k, v in as_values(usual).items() if v != filled[k]}
    values = as_values(card.settings)
    chosen = {k: v for k, v in values.items() if v != filled[k] and k not in unknown}
    return chosen if name == "linear" else {"model": name} | chosen
