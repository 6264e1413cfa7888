"""A model's answers in the form that the views would give them."""

from functools import partial

import polars as pl

from pipeline.models.model import Model, Wanted
from pipeline.score.layout import with_top


def shown_answers(model: Model, texts: pl.Series, top: int) -> pl.DataFrame:
    """predicted, confidence, status and the likeliest classes, for any number of texts."""
    return pl.concat(model.in_batches(partial(shown_batch, model, top), texts))


def shown_batch(model: Model, top: int, texts: pl.Series) -> pl.DataFrame:
    top = min(top, len(model.classes))
    answered = model.answer(texts, Wanted(top))
    answers = answered.answers
    if answered.top is not None:
        answers = with_top(answers.with_row_index("row"), answered.top, top, on=["row"]).drop("row")
    return as_shown(answers)


def as_shown(answers: pl.DataFrame) -> pl.DataFrame:
    figures = pl.col(pl.Float32).cast(pl.Float64).round(6, mode="half_away_from_zero")
    return answers.drop("stage").with_columns(figures, pl.col("status").cast(pl.String))
