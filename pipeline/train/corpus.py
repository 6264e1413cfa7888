"""A task's labelled documents, with their tokens."""

import polars as pl

from pipeline.batches import in_parallel, slices
from pipeline.models.examples import Examples
from pipeline.models.kinds import KINDS, kind_named
from pipeline.models.labels import Labels
from pipeline.settings import Settings, TextSettings
from pipeline.tasks import label_separator, require_task
from pipeline.text.cleaning import clean
from pipeline.text.scripts import main_script
from pipeline.text.tokens import tokenize, tokenizing_key
from pipeline.train.defaults import Shape, fill_in
from pipeline.train.recipes import Recipe
from warehouse.errors import UserError
from warehouse.runs import Run

_LINK = r"https?://\S+|www\.\S+"


class Corpus:
    def __init__(self, run: Run) -> None:
        assert run.task
        require_task(run.store, run.task)
        self.run = run
        rows = run.store.frame("training/labelled_documents.sql", task=run.task)
        self.test = rows.filter(split="test")
        written = rows.filter(pl.col("text").str.contains(r"\S"), split="train")
        # In this order, the model does not depend on how the files were cut or loaded.
        self.rows = written.with_columns(template=_templates(written["text"])).sort(
            "text_hash", "label", "doc_key"
        )
        self.labels = Labels.found_in(self.rows["label"], label_separator(run.store, run.task))
        if self.rows.is_empty():
            raise UserError(
                f"The task {run.task} has no labelled texts to train on.\nLoad a file that has "
                "labels, naming their column with --label if `load` does not find it."
            )
        if len(self.labels) < 2:
            raise UserError(
                f'The task {run.task} has only one class, "{self.labels.names[0]}", and a '
                "classifier needs two.\nLoad texts of another class."
            )
        texts = self.rows["text"]
        self.shape = Shape(
            main_script(texts), len(texts), len(self.labels), int(texts.str.len_bytes().sum())
        )

    def settings(self, recipe: Recipe) -> Settings:
        """The recipe's settings, with what it leaves open chosen from the data."""
        settings, kind = recipe.settings(), kind_named(recipe.kind)
        if self.labels.separator and not kind.multi_label:
            able = [name for name in KINDS if kind_named(name).multi_label]
            raise UserError(
                f"A {recipe.kind} model cannot give a text several labels.\n"
                f"These kinds can: {', '.join(able)}."
            )
        return fill_in(settings, self.shape)

    def examples(self, settings: Settings, *, keep: bool = True) -> Examples:
        """The training rows. Their tokens are stored, and reused under the same settings."""
        key = tokenizing_key(settings)
        stored = self.run.store.frame(
            "training/stored_tokens.sql", wanted=self.rows.select("doc_key"), key=key
        )
        missing = self.rows.join(stored, on="doc_key", how="anti", maintain_order="left")
        texts = missing["text"]
        parts = slices(texts.str.len_bytes(), 500_000) or [slice(0)]
        fresh = pl.concat(in_parallel(lambda part: tokenize(texts[part], settings), parts))
        keyed = fresh.with_columns(missing["doc_key"])
        if keep:
            self.run.append("token_lines", keyed, tokenizing=key)
        known = pl.concat([stored.select(keyed.columns), keyed])
        tokens = self.rows.select("doc_key").join(known, on="doc_key", maintain_order="left")
        return Examples(self.rows, tokens.drop("doc_key"), self.labels)

    def unseen_test_labels(self) -> list[str]:
        tested = Labels.found_in(self.test["label"], self.labels.separator)
        return tested.missing_from(self.rows["label"])


def _templates(texts: pl.Series) -> pl.Series:
    """What copies of one message share, whatever their numbers and links."""
    return clean(texts.str.replace_all(_LINK, "0"), TextSettings(digits="mask"))
