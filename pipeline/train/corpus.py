"""A task's documents in memory, with their tokens. All that training needs, and no warehouse."""

from dataclasses import replace
from functools import cached_property

import polars as pl

from pipeline.batches import in_parallel, slices
from pipeline.features.encoders.vectors import Vectors
from pipeline.models.decisions import decision_for
from pipeline.models.examples import Examples
from pipeline.models.kinds import KINDS, kind_named
from pipeline.models.labels import Labels
from pipeline.settings import Settings
from pipeline.text.cleaning import templates
from pipeline.text.scripts import main_script
from pipeline.text.tokens import tokenize, tokenizing_key
from pipeline.train.defaults import Shape, fill_in
from pipeline.train.names import name_rows
from pipeline.train.recipes import Recipe
from warehouse.errors import UserError
from warehouse.wording import command, option

_NO_CLASSES = pl.DataFrame(schema={"label": pl.String, "description": pl.String})
# Labels are few below either of these.
_FEW_IN_ALL, _FEW_A_CLASS = 2000, 50


class Corpus:
    def __init__(
        self,
        name: str,
        documents: pl.DataFrame,
        label_separator: str | None,
        declared: pl.DataFrame = _NO_CLASSES,
    ) -> None:
        """The documents have doc_key, text, text_hash, label, split and is_chosen."""
        self.name, self.test = name, documents.filter(split="test", is_chosen=False)
        written = documents.filter(pl.col("text").str.contains(r"\S"), split="train")
        # In this order, the model does not depend on how the files were cut or loaded.
        self.rows = written.sort("text_hash", "label", "doc_key")
        self.labels = Labels.found_in(self.rows["label"], label_separator)
        found = pl.DataFrame({"label": self.labels.names}, {"label": pl.String})
        self.classes = found.join(declared, on="label", how="full", coalesce=True)
        # doc_key and text. Whoever has some may put them here.
        self.unlabelled = self.rows.select("doc_key", "text").clear()
        # Tokens by doc_key, under each key of `tokenizing_key`. Those that are missing get made.
        self.tokens: dict[str, pl.DataFrame] = {}
        self.vectors = Vectors()

    @property
    def has_few_labels(self) -> bool:
        return len(self.rows) < max(_FEW_IN_ALL, _FEW_A_CLASS * len(self.classes))

    @property
    def documents(self) -> pl.DataFrame:
        """The doc_key and text of all that a model may learn from."""
        return pl.concat([self.rows.select("doc_key", "text"), self.unlabelled])

    def suits(self, kind: str) -> bool:
        return self.labels.separator is None or kind_named(kind).multi_label

    def studies_unlabelled(self, kind: str) -> bool:
        return self.has_few_labels and kind_named(kind).reads_names

    def settings(self, recipe: Recipe) -> Settings:
        """The recipe's settings, with what it leaves open chosen from the data."""
        if not self.suits(recipe.kind):
            raise UserError(
                f"A {recipe.kind} model cannot give a text several labels.\n"
                f"These kinds can: {', '.join(filter(self.suits, KINDS))}."
            )
        return fill_in(recipe.settings(), self.shape(recipe.kind))

    def shape(self, kind: str) -> Shape:
        names, texts = self._names(kind), self.rows["text"]
        unlabelled = 0
        classes = len(self._labels(names))
        if self.studies_unlabelled(kind):
            texts = pl.concat([self.documents["text"], names["text"]])
            unlabelled = len(self.unlabelled)
        measuring = len(self.rows.filter(is_chosen=False))
        size = int(texts.str.len_bytes().sum())
        return Shape(main_script(texts), len(texts), classes, size, measuring, unlabelled)

    def examples(self, settings: Settings) -> Examples:
        names = self._names(settings.model)
        decision = decision_for(self._labels(names))
        rows = self.rows.with_columns(template=self._templates, measures=~pl.col("is_chosen"))
        rows = pl.concat(
            [rows, names.with_columns(template=pl.lit(""), measures=False)], how="diagonal"
        )
        tokens = pl.concat([self._row_tokens(settings), _tokenized(names["text"], settings)])
        examples = Examples(rows, tokens, decision, settings, self.vectors)
        if not self.studies_unlabelled(settings.model):
            return examples
        tokens = _tokenized(self.unlabelled["text"], settings)
        return replace(examples, unlabelled=replace(examples, rows=self.unlabelled, tokens=tokens))

    def unseen_test_labels(self) -> list[str]:
        tested = Labels.found_in(self.test["label"], self.labels.separator)
        return tested.missing_from(self.rows["label"])

    def _names(self, kind: str) -> pl.DataFrame:
        """Among many labels a name adds nothing, unless it is all that its class has."""
        names = name_rows(self.classes)
        if not kind_named(kind).reads_names:
            return names.clear()
        if self.has_few_labels:
            return names
        return names.filter(~pl.col("label").is_in(self.labels.names))

    def _labels(self, names: pl.DataFrame) -> Labels:
        """The classes that there is something to learn from."""
        labels = replace(self.labels, names=tuple(sorted({*self.labels.names, *names["label"]})))
        if len(labels) >= 2:
            return labels
        fault = f"{self.name} has no labelled texts to train on."
        if self.labels.names:
            fault = (
                f'{self.name} has only one class, "{labels.names[0]}", and a classifier needs two.'
            )
        if len(name_rows(self.classes)["label"].unique()) >= 2:
            advice = f"To start from the classes' names, give {option('model', 'cascade')}."
        elif len(self.classes) >= 2:
            advice = (
                "The classes' names say nothing, so declare them with descriptions, or label some "
                f"texts with {command('review')}."
            )
        elif self.labels.names:
            advice = "Add texts of another class."
        else:
            advice = (
                f"Load a file that has labels, naming their column with {option('label')} if it is "
                f"not found. With none, declare the classes with {command('classes')}."
            )
        raise UserError(f"{fault}\n{advice}")

    def _row_tokens(self, settings: Settings) -> pl.DataFrame:
        key, keys = tokenizing_key(settings), self.rows.select("doc_key")
        known = self.tokens.get(key, keys.clear())
        missing = self.rows.join(known, on="doc_key", how="anti", maintain_order="left")
        fresh = _tokenized(missing["text"], settings).with_columns(missing["doc_key"])
        self.tokens[key] = pl.concat([fresh, known.select(fresh.columns)]) if len(known) else fresh
        return keys.join(self.tokens[key], on="doc_key", maintain_order="left").drop("doc_key")

    @cached_property
    def _templates(self) -> pl.Series:
        return templates(self.rows["text"])


def _tokenized(texts: pl.Series, settings: Settings) -> pl.DataFrame:
    parts = slices(texts.str.len_bytes(), 500_000) or [slice(0)]
    return pl.concat(in_parallel(lambda part: tokenize(texts[part], settings), parts))
