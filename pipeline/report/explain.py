"""Why a model gives a text its label."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from pipeline.models.model import Model
from pipeline.models.storage import load_model
from pipeline.report.spans import Span, TextMap
from pipeline.tasks import chosen_model
from warehouse.errors import UserError
from warehouse.reading import published
from warehouse.store import Warehouse

_MOST_DELETIONS = 200
_RUNNERS_UP = 3


@dataclass(frozen=True)
class Reasons:
    label: str
    # `exact`: the terms' contributions and the bias add up to the score.
    # `deletion`: a span's weight is how far the label's lead falls without it. These do not add up.
    method: str
    score: float
    bias: float | None
    terms: pl.DataFrame | None
    spans: list[Span]


@dataclass(frozen=True)
class Explanation:
    model_id: int
    kind: str
    # As the model reads it, after cleaning. The spans' places refer to this.
    text: str
    predicted: str | None
    confidence: float
    status: str
    stage: str
    runners_up: pl.DataFrame
    # One for each label that was given.
    reasons: list[Reasons]


def explain(
    warehouse: Warehouse, task: str, model_id: int | None, doc_id: str | None, text: str | None
) -> Explanation:
    with published(warehouse) as database:
        model_id = chosen_model(database, task, model_id)
        if text is None:
            query = "select text from internal.documents where task = $task and doc_id = $doc_id"
            if (text := database.value(query, task=task, doc_id=doc_id)) is None:
                raise UserError(
                    f'The task {task} has no document "{doc_id}". The view `documents` lists them.'
                )
        model = load_model(database, model_id)
    texts = pl.Series([text])
    bag = model.bag(texts)
    scores = model.classifier.scores(texts, bag)
    answer = model.decide(scores, pl.Series(bag.has_evidence)).row(0, named=True)
    given = model.labels.indicator(pl.Series([answer["predicted"]], dtype=pl.String)).indices
    chances = pl.DataFrame(
        {"label": model.card.labels, "probability": model.card.decision.probabilities(scores)[0]}
    )
    others = (
        chances.filter(~pl.int_range(pl.len()).is_in(given.tolist()))
        if len(given)
        else chances.clear()
    )
    places = TextMap(text, bag.tokens.row(0, named=True), model.card.settings)
    reasons = []
    for label in map(int, given):
        score = float(scores.values[0, label])
        if exact := model.classifier.contributions(bag, label):
            terms = model.vocabulary.terms.select(
                "family", "term", contribution=pl.Series(exact[0])
            )
            # A tree also reasons from terms that are absent, which have no place in the text.
            terms = terms.filter(pl.col("contribution") != 0).sort("contribution", descending=True)
            found = Reasons(
                model.card.labels[label],
                "exact",
                score,
                exact[1],
                terms,
                places.spans(places.spread(terms)),
            )
        else:
            found = Reasons(
                model.card.labels[label],
                "deletion",
                score,
                None,
                None,
                places.spans(_by_deletion(model, places, label)),
            )
        reasons.append(found)
    return Explanation(
        model_id=model_id,
        kind=model.card.settings.model,
        text=places.text,
        predicted=answer["predicted"],
        confidence=answer["confidence"],
        status=answer["status"],
        stage=answer["stage"] or model.stages[0],
        runners_up=others.sort("probability", descending=True).head(_RUNNERS_UP),
        reasons=reasons,
    )


def _by_deletion(model: Model, places: TextMap, label: int) -> np.ndarray:
    """For any kind: score the text again without each word, or each stretch of a long text."""
    text, pieces = places.text, places.pieces(_MOST_DELETIONS)
    variants = pl.Series([text, *(text[:start] + text[end:] for start, end in pieces)])
    chances = model.card.decision.probabilities(model.scores(variants)).astype(float)
    against = (
        1 - chances[:, label]
        if model.labels.separator
        else np.delete(chances, label, 1).sum(axis=1)
    )
    log_odds = np.log(chances[:, label] + 1e-12) - np.log(against + 1e-12)
    weights = np.zeros(len(text))
    for (start, end), without in zip(pieces, log_odds[1:], strict=True):
        weights[start:end] = (log_odds[0] - without) / (end - start)
    return weights
