"""What `score` gives out: each input row, as it came, beside its answer."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import polars as pl

from pipeline.batches import slices
from pipeline.read.names import ANSWER_COLUMNS, json_pointer
from pipeline.read.table import BLOCK_BYTES
from pipeline.score.frontier import Frontier
from pipeline.score.layout import common_schema, conformed, side_by_side, with_top
from pipeline.score.selection import span_of
from pipeline.score.showing import as_shown
from warehouse.database import Database
from warehouse.statements import statement

if TYPE_CHECKING:
    from pipeline.load.loading import RowKeys


@dataclass
class Results:
    store: Database
    frontier: Frontier
    model_id: int
    shadow_model: int | None
    top: int
    # Whether an earlier model, which kept fewer classes, gave some of the answers.
    lacks_ranks: bool = False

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
        answers = wanted = keys.to_frame("doc_key")
        distinct = keys.drop_nulls().unique().sort()
        ids = self.store.frame(statement("scoring/ids"), **span_of(distinct))
        for part in (self._found(distinct), ids):
            if part["doc_key"].equals(keys):  # As it is for a file of new rows.
                answers = answers.hstack(part.drop("doc_key"))
            else:
                answers = answers.join(part, on="doc_key", how="left", maintain_order="left")
        answers = answers.select("doc_key", *ANSWER_COLUMNS)
        if self.top:
            top = self.store.frame(statement("scoring/stored_scores"), wanted=wanted, top=self.top)
            answers = with_top(answers, top, self.top, on=["doc_key", "model_id"])
            self.lacks_ranks |= answers[f"label_{self.top}"].count() < answers["predicted"].count()
        return answers.drop("doc_key")

    def _found(self, keys: pl.Series) -> pl.DataFrame:
        """The answers to some rising keys. Those just given need not be read back."""
        if keys.is_empty() or self.top:
            self.frontier.wait_for()
            return self._stored(keys)
        within = pl.col("doc_key").is_between(keys[0], keys[-1])
        latest = [part.filter(within) for part in self.frontier.wait_for(keys[-1])]
        parts = [
            as_shown(part).with_columns(model_id=self.model_id) for part in latest if len(part)
        ]
        if parts and (found := pl.concat(parts))["doc_key"].equals(keys):
            return found
        for part in parts:
            keys = keys.filter(~keys.is_in(part["doc_key"].implode()))
        if len(stored := self._stored(keys)) < len(keys):
            self.frontier.wait_for()  # Documents that were not pending are answered last.
            stored = self._stored(keys)
        return pl.concat([stored, *parts], how="diagonal")

    def _stored(self, keys: pl.Series) -> pl.DataFrame:
        results = statement("scoring/results")
        found = self.store.frame(results, shadow_model=self.shadow_model, **span_of(keys))
        if found["run_id"].n_unique() > 1:
            found = found.sort("run_id").unique("doc_key", keep="last")
        return found.drop("run_id")
