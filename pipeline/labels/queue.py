"""Which documents go on a review sheet, and why."""

from dataclasses import dataclass, replace
from datetime import datetime

import polars as pl

from pipeline.features.encoders.vectors import Vectors
from pipeline.labels.choosing import BREADTH, varied, with_answers
from pipeline.labels.unlabelled import sample, stored_vectors, unlabelled, with_texts
from pipeline.models.labels import Labels
from pipeline.models.model import Model
from pipeline.registry.stored import load_model
from pipeline.tasks import label_separator, production_model
from warehouse.database import Database
from warehouse.statements import statement

_RANDOM_SHARE = 0.15
# Doubtful labels get at least this share, if there are so many.
_SUSPECT_SHARE = 0.2
# One text in eight is kept for the random draws. Drawn from what the choosing has left over, they
# would be easier than the usual.
_IS_RESERVED = pl.col("text_hash") % 8 == 0
_SHOWN = ("doc_key", "reason", "predicted", "second", "third", "confidence", "copies")


@dataclass(frozen=True)
class Scope:
    limit: int
    since: datetime | None = None
    label: str | None = None
    topic: int | None = None

    @property
    def is_narrowed(self) -> bool:
        return self.label is not None or self.topic is not None


def pick(database: Database, task: str, scope: Scope) -> pl.DataFrame:
    """The columns of `_SHOWN`, in the sheet's order."""
    model_id = production_model(database, task)
    model = None if model_id is None else load_model(database, model_id)
    most = 0 if scope.is_narrowed or scope.since else scope.limit
    retired = database.frame(statement("labels/retired_texts"), task=task, most=most)
    first = with_answers(retired, model).with_columns(reason=pl.lit("retired")).select(_SHOWN)
    if len(first) == scope.limit:
        return first
    pool = unlabelled(database, task, scope.since)
    pool = pool.join(retired, on="text_hash", how="anti", maintain_order="left")
    answers = database.frame(statement("labels/standing_answers"), wanted=pool.select("doc_key"))
    pool = pool.join(answers, on="doc_key", how="left", maintain_order="left")
    pool = pool.with_columns(is_current=pl.col("model_id").eq(model_id or 0).fill_null(False))
    rest = _worth_a_look(
        database, task, replace(scope, limit=scope.limit - len(first)), pool, model
    )
    return pl.concat([first, rest], how="vertical_relaxed")


def _worth_a_look(
    database: Database, task: str, scope: Scope, pool: pl.DataFrame, model: Model | None
) -> pl.DataFrame:
    # A share of one class, or of one group, would say nothing about the whole.
    draws = 0 if scope.is_narrowed else round(_RANDOM_SHARE * min(scope.limit, len(pool)))
    drawn = with_answers(_drawn(database, task, pool, draws), model).with_columns(
        reason=pl.lit("random")
    )
    room = scope.limit - len(drawn)
    suspects = _suspects(database, task, scope)
    count = room - min(len(suspects), round(_SUSPECT_SHARE * room))
    pool = pool.join(drawn, on="doc_key", how="anti", maintain_order="left")
    candidates = _candidates(database, task, scope, pool, model)
    if len(unreserved := candidates.filter(~_IS_RESERVED)) >= 2 * count:
        candidates = unreserved
    chosen = varied(candidates.head(3 * BREADTH * count + 2000), count, model)
    chosen = pl.concat([chosen.select(_SHOWN), suspects.head(room - len(chosen)).select(_SHOWN)])
    # Mixed in, so that a sheet that is left half done has its share of them too.
    place = (pl.int_range(pl.len()) + 0.5) / pl.len()
    parts = [part.select(*_SHOWN, place=place) for part in (chosen, drawn)]
    return pl.concat(parts).sort("place", maintain_order=True).drop("place")


def _drawn(database: Database, task: str, pool: pl.DataFrame, count: int) -> pl.DataFrame:
    """First from the texts that came since the last draw, so that new nights get measured."""
    last = database.value(statement("labels/last_draw"), task=task)
    reserved = pool.filter(_IS_RESERVED).sort(pl.col("run_id") < last, maintain_order=True)
    return with_texts(database, reserved.head(count))


def _suspects(database: Database, task: str, scope: Scope) -> pl.DataFrame:
    found = database.frame(
        statement("labels/doubtful_labels"),
        task=task,
        since=scope.since and scope.since.isoformat(),
        label=scope.label,
        most=scope.limit if scope.topic is None else 0,
    )
    # The model has learnt these labels, so its own first answer would only repeat them.
    return with_answers(found, None).with_columns(predicted="suggested")


def _candidates(
    database: Database, task: str, scope: Scope, pool: pl.DataFrame, model: Model | None
) -> pl.DataFrame:
    """With the production model's answers, scored before or not. The least sure come first."""
    if scope.topic is None:
        pool = pool.filter(pl.col("is_unsure").fill_null(True))
    else:
        group = database.frame(statement("labels/topic_texts"), task=task, topic=scope.topic)
        pool = pool.join(group, on="text_hash", how="semi", maintain_order="left")
    labels = Labels(separator=label_separator(database, task))

    def of_the_class(rows: pl.DataFrame, column: str) -> pl.DataFrame:
        if scope.label is None:
            return rows
        return rows.filter(labels.lists(rows[column]).list.contains(scope.label))

    is_current = pl.col("is_current")
    scored = of_the_class(pool.filter(is_current), "answer").sort("sureness", maintain_order=True)
    parts = (pool.filter(~is_current), scored.head(max(2 * BREADTH * scope.limit, 2000)))
    texts = with_texts(database, pl.concat(map(sample, parts)))
    if model and (encoder := model.classifier.encoder):
        vectors = Vectors()
        vectors.add(stored_vectors(database, texts))
        vectors.attach(encoder)
    reasons = pl.col("status").replace("ok", "low_confidence").fill_null("typical")
    tiers = pl.col("status").replace_strict({"review": 0, "no_evidence": 1}, default=2)
    answered = of_the_class(with_answers(texts, model), "predicted")
    return answered.with_columns(reason=reasons).sort(tiers, "lead", maintain_order=True)
