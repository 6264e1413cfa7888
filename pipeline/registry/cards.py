"""A stored model's card, with the names and the thresholds that hold for it now."""

from typing import Any, Self

import msgspec
from msgspec.structs import replace

from pipeline.labels.present_names import ClassHistory, Names
from pipeline.models.model import Card
from pipeline.settings import THRESHOLD_SETTINGS, Frozen
from warehouse.database import Database
from warehouse.statements import statement


class Thresholds(Frozen, frozen=True):
    """The part of a card that `threshold` changes."""

    # What was asked for, and what came of it.
    settings: dict[str, Any]
    threshold: float
    class_thresholds: dict[str, float]

    @classmethod
    def of(cls, card: Card) -> Self:
        settings = {key: getattr(card.settings, key) for key in THRESHOLD_SETTINGS}
        return cls(settings, card.calibration.threshold, card.calibration.class_thresholds)

    def put_on(self, card: Card, names: Names) -> Card:
        asked = {
            k: names.in_thresholds(v) if isinstance(v, dict) else v
            for k, v in self.settings.items()
        }
        own = names.in_thresholds(self.class_thresholds)
        calibration = replace(card.calibration, threshold=self.threshold, class_thresholds=own)
        return replace(card, settings=replace(card.settings, **asked), calibration=calibration)


def present_card(database: Database, model_id: int, as_of: int | None = None) -> Card:
    """With `as_of`, as that run found it."""
    query = "select run_id, task, card from record.model_cards where model_id = $model"
    stored_by, task, spelt = database.frame(query, model=model_id).row(0)
    card, history = msgspec.json.decode(spelt, type=Card), ClassHistory.read(database, task, as_of)
    thresholds, set_by = Thresholds.of(card), stored_by
    if later := database.rows(statement("registry/thresholds"), model_id=model_id, as_of=as_of):
        thresholds = msgspec.json.decode(later[0]["thresholds"], type=Thresholds)
        set_by = later[0]["run_id"]
    return thresholds.put_on(_renamed(card, history.names(stored_by)), history.names(set_by))


def _renamed(card: Card, names: Names) -> Card:
    if not names:
        return card
    retired = {*card.calibration.retired, *names.retired.intersection(card.labels)}
    return replace(
        card,
        labels=tuple(map(names.of, card.labels)),
        calibration=replace(card.calibration, retired=tuple(sorted(map(names.of, retired)))),
        holdout=names.in_profile(card.holdout, card.label_separator),
    )
