"""Decides which incoming rows the task has already, and which documents they replace.

A row is looked up by its id or, if it has none of its own, by `recognizing`. Either gives the key
and the state of its document: current, superseded, pruned or forgotten. The policy is all here.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from pipeline.load import replacing
from pipeline.load.options import LoadOptions
from pipeline.load.recognizing import STATES, recognize
from pipeline.load.replacing import EarlierFile
from pipeline.load.staging import Staged
from warehouse.database import Database
from warehouse.errors import UserError
from warehouse.statements import statement
from warehouse.wording import option

MAX_EDITED_SHARE = 0.05

_MATCHES = pl.Schema(
    {"position": pl.Int64(), "doc_key": pl.Int64(), "state": STATES, "same_text": pl.Boolean()}
)
# Where an id has had several texts, a row's own version may not be the one that counts most.
_OWN_KEY = pl.DataFrame(schema={"own_key": pl.Int64})
_STATE, _SAME_TEXT = pl.col("state"), pl.col("same_text")


@dataclass(frozen=True)
class Identity:
    # The rows that do not become documents: position, doc_key, and whether they are `forgotten`.
    skipped: pl.DataFrame
    # The files that this one takes the place of, and the keys of their documents.
    replaced_files: list[EarlierFile]
    replaced: pl.Series
    # The keys of the documents whose id has come with another text.
    edited: pl.Series
    # Whether this very content was read in this way before.
    is_repeat: bool


def identify(
    store: Database, task: str, staged: Staged, options: LoadOptions, first_key: int
) -> Identity:
    sheet = staged.table.reading.get("sheet")
    readings = store.rows(
        statement("load/same_file"), task=task, checksum=staged.source.checksum, sheet=sheet
    )
    earlier = [EarlierFile.of(row) for row in readings]
    read_alike = bool(readings) and _is_read_alike(readings[-1]["reading"], staged, options)
    # Scoring a file that was loaded for training or testing must not take it out of there.
    protected = options.nightly and any(row["split"] != "new" for row in readings)
    is_repeat = protected or (read_alike and not options.replace)
    may_replace = not earlier and not staged.columns.id
    if may_replace:
        replacing.refuse_changed_copy(store, task, staged, options)
    recognized = pl.DataFrame(schema=_MATCHES)
    if not staged.has_ids and not is_repeat:
        recognized = recognize(store, task, staged).with_columns(same_text=True)
    replaced_files = [] if is_repeat else earlier
    if may_replace and options.replace:
        file = replacing.file_to_replace(store, task, staged, recognized)
        replaced_files = [file] if file else []
    replaced = replacing.current_keys(store, replaced_files)

    found = [*_as_before(store, task, staged, earlier, is_repeat), recognized.select(*_MATCHES)]
    parts = [part.cast({"state": STATES}) for part in found]
    matches = pl.concat([*parts, _OWN_KEY], how="diagonal")
    matches = matches.filter(~pl.col("doc_key").is_in(replaced.implode()).fill_null(False))
    if earlier or staged.answered_as:
        matches = matches.unique("position", keep="first")
    if is_repeat and read_alike and len(matches) < staged.rows:
        # Format 1 kept no trace of what it pruned.
        missing = staged.documents.select("position").join(matches, on="position", how="anti")
        pruned = missing.with_columns(state=pl.lit("pruned", STATES), same_text=True)
        matches = pl.concat([matches, pruned], how="diagonal")
    skip = (
        _STATE.is_in(["current", "pruned"] if staged.split == "new" else ["current"]) & _SAME_TEXT
    )
    if options.append and not (earlier or staged.has_ids):
        skip = pl.lit(False)
    elif is_repeat and read_alike and not options.update:
        skip = pl.lit(True)  # It changes nothing, even if its documents have since been edited.
    skip |= _STATE == "forgotten"
    key = pl.when(_SAME_TEXT).then("doc_key").when(_STATE != "forgotten").then("own_key")
    skipped = matches.filter(skip).select("position", key, forgotten=_STATE == "forgotten")
    edits = matches.filter(~skip, _STATE == "current", ~_SAME_TEXT)
    if staged.columns.id:
        skipped = _with_duplicate_ids(staged, skipped, first_key)
    edited = _edited_keys(store, staged, options, edits)
    return Identity(skipped.sort("position"), replaced_files, replaced, edited, is_repeat)


def reading_of(staged: Staged) -> str:
    """How the file was understood. The same content, understood otherwise, supersedes itself."""
    columns = {"text": staged.columns.text, "label": staged.columns.label, "id": staged.columns.id}
    reading: dict[str, object] = {
        **staged.table.reading,
        **columns,
        "splits": sorted(staged.splits),
    }
    if staged.columns.time:
        reading["time"] = [staged.columns.time, staged.columns.day_first]
    return json.dumps(reading, ensure_ascii=False)


def _is_read_alike(earlier: str, staged: Staged, options: LoadOptions) -> bool:
    """A time column that the task has merely taken up since is no reason to read a file anew."""
    then, now = json.loads(earlier), json.loads(reading_of(staged))
    if not options.read.time and options.read.day_first is None:
        then["time"] = now["time"] = None
    return bool(then == now)


def _as_before(
    store: Database, task: str, staged: Staged, earlier: list[EarlierFile], is_repeat: bool
) -> Iterator[pl.DataFrame]:
    """The rows that are known by an id, and then those known when this content last came."""
    if staged.has_ids or earlier:  # The same content gives its rows the same ids.
        incoming = staged.documents.select("position", "id_hash", "text_hash")
        yield store.frame(statement("load/id_matches"), incoming=incoming, task=task)
    if staged.answered_as and not staged.has_ids:
        incoming = pl.concat(staged.answered_as)
        by_doc_id = store.frame(statement("load/id_matches"), incoming=incoming, task=task)
        yield by_doc_id.filter(_SAME_TEXT | (_STATE == "forgotten"))
    for file in reversed(earlier):
        if file.last_key - file.first_key + 1 == staged.rows:
            known = store.frame(statement("load/known_rows"), source_id=file.source_id)
            if staged.has_ids or not is_repeat:  # Read otherwise, its rows are new documents.
                known = known.filter(_STATE == "forgotten")
            yield known.with_columns(same_text=True)


def _with_duplicate_ids(staged: Staged, skipped: pl.DataFrame, first_key: int) -> pl.DataFrame:
    """A row that repeats another of its file shares that row's fate."""
    hashes = staged.documents.select("id_hash").to_series()
    if hashes.n_unique() == len(hashes):
        return skipped
    repeated = pl.col("id_hash").is_in(hashes.filter(hashes.is_duplicated()).unique().implode())
    columns = ("position", "line", "doc_id", "id_hash", "text_hash", "label")
    rows = pl.concat(batch.filter(repeated) for batch in staged.documents.batches(*columns))
    for column, what in (("text_hash", "texts"), ("label", "labels")):
        kinds = rows.drop_nulls(column).unique(
            ["doc_id", column], keep="first", maintain_order=True
        )
        if len(clashes := kinds.filter(pl.len().over("doc_id") > 1)):
            doc_id = clashes["doc_id"][0]
            first, second = clashes.filter(doc_id=doc_id)["line"][:2]
            raise UserError(
                f'{staged.source.name} gives the id "{doc_id}" two different {what}, on lines '
                f"{first} and {second}.\n"
                f"Mend the file, or choose a column that is unique with {option('id')}."
            )
    kept = pl.col("position").sort_by(pl.col("label").is_null(), "position").first().over("doc_id")
    copies = rows.select("position", doc_key=first_key + kept, forgotten=False).filter(
        pl.col("doc_key") != first_key + pl.col("position")
    )
    return pl.concat([skipped, copies.join(skipped, on="position", how="anti")])


def _edited_keys(
    store: Database, staged: Staged, options: LoadOptions, edits: pl.DataFrame
) -> pl.Series:
    if edits.is_empty():
        return edits["doc_key"]
    batches = staged.documents.batches("position", "line", "doc_id")
    rows = pl.concat(batch.join(edits, on="position") for batch in batches)
    stored = store.frame(statement("load/versions"), wanted=edits.select("doc_key"))
    # So far only the ids' hashes were compared, and nothing is retired on those alone.
    edited = rows.join(stored, on=["doc_key", "doc_id"]).unique("doc_key")
    labelled = edited["label"].count()
    if not options.update and (labelled or len(edited) > MAX_EDITED_SHARE * staged.rows):
        raise UserError(
            f"In {staged.source.name}, {len(edited):,} of {staged.rows:,} rows have a known id "
            f"with another text, as on line {min(edited['line'])}; {labelled:,} of those "
            f"documents are labelled.\nGive {option('update', True)} if the texts were edited, "
            f"or {option('id', '')} if the ids are used again each time."
        )
    return edited["doc_key"]
