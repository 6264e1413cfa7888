"""Measures in bits how unlikely it is that a text stands in two files by chance."""

import polars as pl

from pipeline.load import overlaps

# Fewer rows than this say little about how common a text is.
_LEAST_SAMPLE = 200
# Shares are measured on about this many rows, which is plenty for any that counts.
MOST_SAMPLED = 200_000
_IS_REPEAT = (pl.col("text_hash") == pl.col("text_hash").shift()) & (pl.col("position").diff() == 1)


def worth_of_texts(incoming: pl.DataFrame, recent: pl.DataFrame, recent_rows: int) -> pl.DataFrame:
    """The bits of each text that is common now or was lately, and its `repeat_bits` after a copy of
    itself. Those are fewer still if it mostly comes so, as in a burst or a sorted file.
    """
    one_in = len(recent) // MOST_SAMPLED + 1
    documents = recent.filter(pl.col("doc_key").hash() % one_in == 0).unique("doc_key")
    recent_rows = max(recent_rows // one_in, len(documents), _LEAST_SAMPLE)
    sample = incoming.gather_every(len(incoming) // MOST_SAMPLED + 1)
    shares = [
        rows.group_by("text_hash").agg(share=(pl.len() - 1) / size).filter(pl.col("share") > 0)
        for rows, size in ((sample, len(sample)), (documents, recent_rows))
    ]
    repeaters = incoming.filter(_IS_REPEAT)["text_hash"].unique().implode()
    habits = (
        incoming.select("text_hash", is_repeat=_IS_REPEAT)
        .filter(pl.col("text_hash").is_in(repeaters))
        .group_by("text_hash")
        .agg(habit=pl.col("is_repeat").sum() / (pl.len() - 1))
    )
    texts = pl.concat([*shares, habits], how="diagonal").group_by("text_hash").max()
    bits = pl.min_horizontal(-pl.col("share").log(2), overlaps.MOST_BITS)
    return texts.select(
        "text_hash", bits=bits, repeat_bits=pl.min_horizontal(-pl.col("habit").log(2), bits)
    )


def with_bits(rows: pl.DataFrame, worth: pl.DataFrame) -> pl.DataFrame:
    def looked_up(name: str) -> pl.Expr:
        known = (worth["text_hash"], worth[name])
        return pl.col("text_hash").replace_strict(
            *known, default=overlaps.MOST_BITS, return_dtype=pl.Float32
        )

    bits = pl.when(_IS_REPEAT).then(looked_up("repeat_bits")).otherwise(looked_up("bits"))
    return rows.with_columns(bits=bits)
