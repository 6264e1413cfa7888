"""Labelled documents in memory, with their tokens. All that training needs, and no warehouse."""

from functools import cached_property

import polars as pl

from pipeline.batches import in_parallel, slices
from pipeline.features.encoders.vectors import Vectors
from pipeline.models.decisions import decision_for
from pipeline.models.examples import Examples
from pipeline.models.kinds import KINDS, kind_named
from pipeline.models.labels import Labels
from pipeline.settings import Settings, TextSettings
from pipeline.text.cleaning import clean
from pipeline.text.scripts import main_script
from pipeline.text.tokens import tokenize, tokenizing_key
from pipeline.train.defaults import Shape, fill_in
from pipeline.train.recipes import Recipe
from warehouse.errors import UserError
from warehouse.wording import option

_LINK = r"https?://\S+|www\.\S+"


class Corpus:
    def __init__(self, name: str, documents: pl.DataFrame, label_separator: str | None) -> None:
        """The documents have doc_key, text, text_hash, label and split."""
        self.test = documents.filter(split="test")
        written = documents.filter(pl.col("text").str.contains(r"\S"), split="train")
        # In this order, the model does not depend on how the files were cut or loaded.
        self.rows = written.sort("text_hash", "label", "doc_key")
        self.labels = Labels.found_in(self.rows["label"], label_separator)
        self.decision = decision_for(self.labels)
        # Tokens by doc_key, under each key of `tokenizing_key`. Those that are missing get made.
        self.tokens: dict[str, pl.DataFrame] = {}
        self.vectors = Vectors()
        if self.rows.is_empty():
            raise UserError(
                f"{name} has no labelled texts to train on.\nLoad a file that has labels, "
                f"naming their column with {option('label')} if it is not found."
            )
        if len(self.labels) < 2:
            raise UserError(
                f'{name} has only one class, "{self.labels.names[0]}", and a classifier needs two.'
                "\nAdd texts of another class."
            )
        texts = self.rows["text"]
        self.shape = Shape(
            main_script(texts), len(texts), len(self.labels), int(texts.str.len_bytes().sum())
        )

    def suits(self, kind: str) -> bool:
        return self.decision.is_exclusive or kind_named(kind).multi_label

    def settings(self, recipe: Recipe) -> Settings:
        """The recipe's settings, with what it leaves open chosen from the data."""
        if not self.suits(recipe.kind):
            raise UserError(
                f"A {recipe.kind} model cannot give a text several labels.\n"
                f"These kinds can: {', '.join(filter(self.suits, KINDS))}."
            )
        return fill_in(recipe.settings(), self.shape)

    def examples(self, settings: Settings) -> Examples:
        key, keys = tokenizing_key(settings), self.rows.select("doc_key")
        known = self.tokens.get(key, keys.clear())
        missing = self.rows.join(known, on="doc_key", how="anti", maintain_order="left")
        texts = missing["text"]
        parts = slices(texts.str.len_bytes(), 500_000) or [slice(0)]
        fresh = pl.concat(in_parallel(lambda part: tokenize(texts[part], settings), parts))
        fresh = fresh.with_columns(missing["doc_key"])
        self.tokens[key] = pl.concat([fresh, known.select(fresh.columns)]) if len(known) else fresh
        tokens = keys.join(self.tokens[key], on="doc_key", maintain_order="left").drop("doc_key")
        rows = self.rows.with_columns(template=self._templates)
        return Examples(rows, tokens, self.decision, settings, self.vectors)

    def unseen_test_labels(self) -> list[str]:
        tested = Labels.found_in(self.test["label"], self.labels.separator)
        return tested.missing_from(self.rows["label"])

    @cached_property
    def _templates(self) -> pl.Series:
        """What copies of one message share, whatever their numbers and links."""
        return clean(self.rows["text"].str.replace_all(_LINK, "0"), TextSettings(digits="mask"))
