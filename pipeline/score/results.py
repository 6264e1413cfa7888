"""What `score` gives out: each input row, as it came, beside its stored answer."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import polars as pl

from pipeline.batches import slices
from pipeline.read.names import ANSWER_COLUMNS, json_pointer
from pipeline.read.table import BLOCK_BYTES
from pipeline.score.frontier import Frontier
from pipeline.score.layout import common_schema, conformed, side_by_side, with_top
from pipeline.score.selection import span_of
from warehouse.database import Database
from warehouse.statements import statement

if TYPE_CHECKING:
    from pipeline.load.loading import RowKeys


@dataclass(frozen=True)
class Results:
    store: Database
    frontier: Frontier
    shadow_model: int | None
    top: int

    def of_files(self, files: list["RowKeys"]) -> Iterator[pl.DataFrame]:
        spools = [(file, file.originals) for file in files if file.originals]
        schema = common_schema(each for _, spool in spools for each in spool.schemas)
        for file, spool in spools:
            start = 0
            for rows in spool.batches():
                yield self._beside_answers(conformed(rows, schema), file.keys(start, len(rows)))
                start += len(rows)
        self.frontier.wait_for()  # The output must not appear unless the run succeeds.

    def of_stored(self, documents: pl.DataFrame) -> Iterator[pl.DataFrame]:
        """The documents have doc_key, text_bytes and source_id."""
        sources = documents.select(pl.col("source_id").unique())
        names = self.store.column(statement("scoring/extra_columns"), used=sources)
        pointers = list(map(json_pointer, names))
        for part in slices(documents["text_bytes"], BLOCK_BYTES) or [slice(0)]:
            wanted = documents[part].select("doc_key")
            rows = self.store.frame(
                statement("scoring/documents"), wanted=wanted, pointers=pointers
            )
            others = {
                name: rows["extra"].list.get(i, null_on_oob=True) for i, name in enumerate(names)
            }
            columns = side_by_side(pl.DataFrame(others), rows.select("text"))
            yield self._beside_answers(columns, rows["doc_key"])

    def of_frame(self, frame: "RowKeys", height: int) -> pl.DataFrame:
        """Only the answers, but one for every row: the status tells why any is missing."""
        lines = pl.int_range(1, height + 1, eager=True)
        is_rejected = lines.is_in(frame.rejected_lines.implode())
        keys = pl.repeat(None, height, dtype=pl.Int64, eager=True)
        keys.scatter((~is_rejected).arg_true(), frame.keys(0, height - len(frame.rejected_lines)))
        why = pl.when(is_rejected).then(pl.lit("rejected")).otherwise(pl.lit("erased"))
        return self._answers(keys).with_columns(pl.col("status").fill_null(why))

    def _beside_answers(self, rows: pl.DataFrame, keys: pl.Series) -> pl.DataFrame:
        """Rows that `forget` or `prune` erased have no answer, and are left out."""
        answers = self._answers(keys)
        return side_by_side(rows, answers).filter(answers["status"].is_not_null())

    def _answers(self, keys: pl.Series) -> pl.DataFrame:
        wanted, span = keys.to_frame("doc_key"), span_of(keys)
        fetch = partial(
            self.store.frame, statement("scoring/results"), shadow_model=self.shadow_model, **span
        )
        self.frontier.wait_for(math.inf if self.top else span["last"])
        found = fetch()
        if found["doc_key"].n_unique() < keys.drop_nulls().n_unique():
            self.frontier.wait_for()  # Documents that were not pending are answered last.
            found = fetch()
        if found["run_id"].n_unique() > 1:
            found = found.sort("run_id").unique("doc_key", keep="last")
        answers = wanted
        for part in (found, self.store.frame(statement("scoring/ids"), **span)):
            if part["doc_key"].equals(keys):  # As it is for a file of new rows.
                answers = answers.hstack(part.drop("doc_key"))
            else:
                answers = answers.join(part, on="doc_key", how="left", maintain_order="left")
        answers = answers.select("doc_key", *ANSWER_COLUMNS)
        if self.top:
            top = self.store.frame(statement("scoring/stored_scores"), wanted=wanted, top=self.top)
            answers = with_top(answers, top, self.top, on=["doc_key", "model_id"])
        return answers.drop("doc_key")
