"""`discover`: finds new kinds of text in recent nights, and records them."""

from dataclasses import dataclass
from datetime import datetime

import polars as pl

from pipeline.labels.grouping import new_groups
from pipeline.labels.unlabelled import unlabelled, with_texts
from pipeline.summary import Summary
from pipeline.tasks import require_task, still_stored
from warehouse.errors import UserError
from warehouse.reading import published
from warehouse.statements import statement
from warehouse.store import Store
from warehouse.wording import command

_NIGHTS = 7
_MOST_RECENT, _MOST_LABELLED = 100_000, 50_000


@dataclass(frozen=True)
class Topic(Summary):
    topic: int
    size: int
    terms: list[str]
    examples: list[str]


@dataclass(frozen=True)
class Discovery(Summary):
    task: str
    # How many distinct texts were looked at.
    texts: int
    topics: list[Topic]


def discover(store: Store, task: str, since: datetime | None) -> Discovery:
    with store.long_run("discover", task) as start:
        with published(store) as database:
            require_task(database, task)
            recent = unlabelled(database, task, since)
            if since is None:
                recent = recent.filter(pl.col("run_id").rank("dense", descending=True) <= _NIGHTS)
            recent = with_texts(database, recent.head(_MOST_RECENT))
            known = database.frame(statement("labels/known_texts"), task=task, most=_MOST_LABELLED)
        if known.is_empty():
            raise UserError(
                f"{task} has no labelled texts, so none can be told to be new.\n"
                f"Label some first, with {command('review', task)}."
            )
        members = new_groups(recent["text"], known["text"])
        members = members.with_columns(recent["doc_key"].gather(members["row"])).drop("row")
        with store.committing(start) as writer, writer.run(start) as run:
            run.add("discoveries", task=task)
            run.append("discovered", still_stored(run.store, members))
            rows = run.store.rows(statement("labels/topics"), task=task)
            run.counts["topics"] = len(rows)
    return Discovery(task, len(recent), [Topic(**row) for row in rows])
