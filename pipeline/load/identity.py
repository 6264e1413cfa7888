"""Decides which incoming rows the task has already, and which documents they replace.

It fills two temporary tables: `settled`, the rows that will not become documents, each with its
outcome; and `retired`, the documents that this file supersedes.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from pipeline.load.options import LoadOptions
from pipeline.load.staging import Staged
from warehouse.errors import UserError
from warehouse.runs import Run

MAX_CHANGED_SHARE = 0.05


@dataclass(frozen=True)
class Identity:
    known: int
    forgotten: int
    # Known ids that came with another text.
    updated: int
    # Documents of an earlier load that this one takes the place of.
    replaced: int
    # Known documents that came with another label, which a load never changes.
    other_labels: int


def resolve(
    run: Run, staged: Staged, options: LoadOptions, reading: str, first_key: int
) -> Identity:
    store, has_ids = run.store, bool(staged.columns.id)
    sheet = staged.table.reading.get("sheet")
    earlier = store.rows(
        "load/same_file.sql", task=run.task, checksum=staged.source.checksum, sheet=sheet
    )
    same = bool(earlier) and earlier[-1]["reading"] == reading
    # Scoring a file that was loaded for training or testing must not take it out of there.
    protected = options.nightly and any(source["split"] != "new" for source in earlier)
    store.execute("load/start_identity.sql")
    if has_ids:
        _refuse_two_texts_for_an_id(run, staged)
    repeated = []
    if not has_ids and (not earlier or options.replace):
        repeated = _repeated_sources(run, staged, options)
    ranges = pl.DataFrame(repeated + earlier, {"first_key": pl.Int64, "last_key": pl.Int64})
    run.execute("load/settle_forgotten.sql", has_ids=has_ids, copied=ranges)
    if earlier and not protected and (not same or options.replace):
        _retire(run, earlier)
    if options.replace:
        _retire(run, repeated)
    replaced = store.value("select count(*) from retired")
    updated = 0
    if has_ids or earlier or staged.table.reading["format"] == "folder":
        candidates = store.frame("load/known_keys.sql", task=run.task)
        keys = candidates.to_series()
        run.execute(
            "load/find_twins.sql",
            candidates=candidates,
            first=keys.min() or 1,
            last=keys.max() or 0,
        )
        if same and not options.replace and not options.update:
            run.execute("load/settle_same_file.sql")
        run.execute("load/settle_known.sql")
        updated = _update(run, staged, options)
    if has_ids:
        run.execute("load/settle_doubles.sql", first_key=first_key)
    outcomes = dict(store.frame("select outcome, count(*) from settled group by all").iter_rows())
    forgotten = outcomes.pop("forgotten", 0)
    return Identity(
        sum(outcomes.values()), forgotten, updated, replaced, outcomes.get("relabelled", 0)
    )


def _retire(run: Run, sources: list[dict[str, Any]]) -> None:
    for source in sources:
        run.execute("load/retire_source.sql", **source)


def _refuse_two_texts_for_an_id(run: Run, staged: Staged) -> None:
    run.execute("load/find_doubles.sql")
    if clash := run.store.rows("from doubles where what is not null order by second limit 1"):
        raise UserError(
            '{name} gives the id "{doc_id}" two different {what}, on lines {first} and {second}.\n'
            "Mend the file, or choose a column that is unique with --id.".format(
                name=staged.source.name, **clash[0]
            )
        )


def _repeated_sources(run: Run, staged: Staged, options: LoadOptions) -> list[dict[str, Any]]:
    """The earlier files that this one is a changed copy of. The user must say what to do then."""
    candidates = run.store.rows(
        "load/similar_sources.sql",
        task=run.task,
        split=main_split(staged),
        name=Path(staged.source.name).name,
        checksum=staged.source.checksum,
        rows=staged.rows,
    )
    repeated = []
    for source in candidates:
        if options.replace and source["path"] == staged.source.name:
            repeated.append(source)
        elif run.store.value("load/is_repeat.sql", **source):
            if not (options.replace or options.append):
                raise UserError(
                    f"{staged.source.name} mostly repeats {source['path']}, as run "
                    f"{source['run']} loaded it, and its rows have no ids to be known by.\n"
                    "Give --replace if it takes that file's place, or --append if its rows are "
                    "further documents."
                )
            repeated.append(source)
    return repeated


def _update(run: Run, staged: Staged, options: LoadOptions) -> int:
    """Retire the documents whose id has come with another text."""
    changed, labelled, example = run.store.frame("load/changed_texts.sql").row(0)
    if not options.update and (labelled or changed > MAX_CHANGED_SHARE * staged.rows):
        raise UserError(
            f"In {staged.source.name}, {changed:,} of {staged.rows:,} rows have a known id with "
            f"another text, as on line {example}; {labelled:,} of those documents are labelled.\n"
            "Give --update if the texts were edited, "
            'or --id "" if the ids are used again each time.'
        )
    run.execute("load/retire_changed.sql")
    return int(changed)


def main_split(staged: Staged) -> str:
    return max(staged.splits, default="new")
