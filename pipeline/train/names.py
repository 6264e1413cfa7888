"""Classes' names and descriptions, as examples to learn from."""

import polars as pl


def name_rows(classes: pl.DataFrame) -> pl.DataFrame:
    """text and label, from label and description. A name such as `3` or `LABEL_3` gives no row."""
    spaced = pl.col("label").str.replace_all(r"(\p{Ll})(\p{Lu})", "$1 $2")
    words = spaced.str.replace_all(r"[\W_]+", " ").str.strip_chars()
    letters = words.str.replace_all(r"[\d\s]", "").str.to_lowercase()
    # One character can be a word, but not in an alphabet, which has both cases.
    is_word = (letters.str.len_chars() > 1) | letters.str.contains(r"\p{Lo}")
    names = classes.select("label", text=words).filter(
        classes.select(is_word & letters.is_unique()).to_series()
    )
    descriptions = classes.select("label", text="description").drop_nulls()
    return pl.concat([names, descriptions]).sort("label", "text")
