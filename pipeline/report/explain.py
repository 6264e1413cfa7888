"""Why a model gives a text its label."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from pipeline.features.texts import Texts
from pipeline.features.vocabulary import ERASED
from pipeline.models.model import Model
from pipeline.registry.stored import load_model
from pipeline.report.spans import Span, TextMap
from pipeline.summary import Summary
from pipeline.tasks import chosen_model
from warehouse.errors import UserError
from warehouse.reading import published
from warehouse.store import Store

_MOST_DELETIONS = 200
_RUNNERS_UP = 3


@dataclass(frozen=True)
class Reasons(Summary):
    label: str
    # `exact`: the terms' contributions and the bias add up to the score.
    # `deletion`: a span's weight is how far the label's lead falls without it. These do not add up.
    method: str
    score: float
    bias: float | None
    terms: pl.DataFrame | None
    spans: list[Span]


@dataclass(frozen=True)
class Explanation(Summary):
    # None for a model that is in no warehouse.
    model_id: int | None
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
    store: Store, task: str, model_id: int | None, doc_id: str | None, text: str | None
) -> Explanation:
    with published(store) as database:
        model_id = chosen_model(database, task, model_id)
        if text is None:
            query = "select text from internal.documents where task = $task and doc_id = $doc_id"
            if (text := database.value(query, task=task, doc_id=doc_id)) is None:
                raise UserError(
                    f'The task {task} has no document "{doc_id}". The view `documents` lists them.'
                )
        model = load_model(database, model_id)
    return explain_text(model, model_id, text)


def explain_text(model: Model, model_id: int | None, text: str) -> Explanation:
    texts = Texts(pl.Series([text]), model.card.settings)
    scores = model.classifier.scores(texts)
    answer = model.decide(scores, pl.Series(model.classifier.has_evidence(texts))).row(
        0, named=True
    )
    given = model.decision.classes.indicator(
        pl.Series([answer["predicted"]], dtype=pl.String)
    ).indices
    chances = {"label": model.classes, "probability": model.decision.probabilities(scores)[0]}
    others = pl.DataFrame(chances).filter(
        ~pl.int_range(pl.len()).is_in(given.tolist()), len(given) > 0
    )
    places = TextMap(text, texts.tokens.row(0, named=True), model.card.settings)
    reasons = [_reasons(model, texts, places, label, scores.values[0]) for label in map(int, given)]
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


def _reasons(
    model: Model, texts: Texts, places: TextMap, label: int, scores: np.ndarray
) -> Reasons:
    """Of merged classes, the one with the best score gives the terms."""
    name = model.classes[label]
    outputs = [number for number, each in enumerate(model.card.labels) if each == name]
    output = outputs[scores[outputs].argmax()]
    score = float(scores[output])
    if (exact := model.classifier.contributions(texts, output)) is None:
        spans = places.spans(_by_deletion(model, places, label))
        return Reasons(name, "deletion", score, None, None, spans)
    contributions, bias = exact
    terms = model.terms.select("family", "term", contribution=pl.Series(contributions))
    # A tree also reasons from terms that are absent, as an erased one always is.
    bias += float(terms.filter(family=ERASED)["contribution"].sum())
    terms = terms.filter(pl.col("contribution") != 0, pl.col("family") != ERASED)
    terms = terms.sort("contribution", descending=True)
    return Reasons(name, "exact", score, bias, terms, places.spans(places.spread(terms)))


def _by_deletion(model: Model, places: TextMap, label: int) -> np.ndarray:
    """For any kind: score the text again without each word, or each stretch of a long text."""
    text, pieces = places.text, places.pieces(_MOST_DELETIONS)
    variants = pl.Series([text, *(text[:start] + text[end:] for start, end in pieces)])
    chances = model.probabilities(variants).astype(float)
    against = model.decision.chance_against(chances, label)
    log_odds = np.log(chances[:, label] + 1e-12) - np.log(against + 1e-12)
    weights = np.zeros(len(text))
    for (start, end), without in zip(pieces, log_odds[1:], strict=True):
        weights[start:end] = (log_odds[0] - without) / (end - start)
    return weights
