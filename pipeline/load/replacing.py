"""Which earlier file an incoming one takes the place of, and which rows succeed its documents."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from pipeline.load.options import LoadOptions
from pipeline.load.overlaps import pair_up
from pipeline.load.staging import Staged
from warehouse.database import Database
from warehouse.errors import UserError
from warehouse.statements import statement
from warehouse.wording import option

# A labelled file that holds this share of an earlier one's texts is probably a corrected copy.
_COPY_SHARE = 0.8


@dataclass(frozen=True)
class EarlierFile:
    source_id: int
    run_id: int
    path: str
    # The keys of the documents that it loaded lie between these.
    first_key: int
    last_key: int

    @classmethod
    def of(cls, row: dict[str, Any]) -> "EarlierFile":
        return cls(**{name: row[name] for name in cls.__dataclass_fields__})

    def __str__(self) -> str:
        return f"{self.path}, as run {self.run_id} loaded it"


def file_to_replace(
    store: Database, task: str, staged: Staged, recognized: pl.DataFrame
) -> EarlierFile | None:
    """The one that has most of its rows, else one with like texts, else the last at its path."""
    if staged.split == "new" and len(recognized):
        query = "from record.sources where source_id = $source_id"
        return EarlierFile.of(store.rows(query, source_id=recognized["source_id"].mode().max())[0])
    files = _resemblance(store, task, staged)
    copies = [file for file in files if _is_copied(file)]
    alike = [f for f in files if 2 * f["shared_texts"] > min(f["documents"], staged.rows)]
    namesakes = [file for file in files if file["path"] == staged.source.name]
    chosen = copies or alike or namesakes
    return EarlierFile.of(chosen[0]) if chosen else None


def refuse_changed_copy(store: Database, task: str, staged: Staged, options: LoadOptions) -> None:
    """Only the user knows whether a labelled file corrects an earlier one, or adds to it."""
    if staged.split == "new" or options.replace or options.append:
        return
    for file in _resemblance(store, task, staged):
        if _is_copied(file):
            raise UserError(
                f"{staged.source.name} mostly repeats {EarlierFile.of(file)}, and its rows have no "
                f"ids to be known by.\nGive {option('replace', True)} if it takes that file's "
                f"place, or {option('append', True)} if its rows are further documents."
            )


def current_keys(store: Database, files: list[EarlierFile]) -> pl.Series:
    """Of the documents that these files loaded."""
    query = "select doc_key from internal.documents where doc_key between $first and $last"
    keys = [store.frame(query, first=f.first_key, last=f.last_key).to_series() for f in files]
    return pl.concat([pl.Series("doc_key", dtype=pl.Int64), *keys])


def successors(retired: pl.DataFrame, incoming: pl.DataFrame) -> pl.DataFrame:
    """The key of each retired document that has come again, and its position among the new rows."""
    pairs = pl.DataFrame(schema={"doc_key": pl.Int64, "position": pl.Int64})
    for alike_in in (["text_hash", "id_hash"], ["text_hash", "extra_hash"], ["text_hash"]):
        old = retired.join(pairs, on="doc_key", how="anti", maintain_order="left")
        new = incoming.join(pairs, on="position", how="anti", maintain_order="left")
        pairs = pl.concat([pairs, pair_up(old, new, alike_in).select(pairs.columns)])
    return pairs


def _is_copied(file: dict[str, Any]) -> bool:
    return bool(file["shared_texts"] >= max(_COPY_SHARE * file["documents"], 3))


def _resemblance(store: Database, task: str, staged: Staged) -> list[dict[str, Any]]:
    incoming = staged.documents.select("text_hash")
    return store.rows(
        statement("load/resemblance"), incoming=incoming, task=task, split=staged.split
    )
