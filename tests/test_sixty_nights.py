"""Two months of ordinary use, held against a plain Python model of what should be there."""

import random
import shutil
import signal
from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta

import pytest
from mill import Mill, read_csv, signalled, tickets, traces

import labelmill

STOCK = ["ok", "thanks", "ok", "好的"]
# Where a command is killed: before its commit, or after it and before it has published.
KILLS = [("warehouse.runs:Run.finish", False), ("warehouse.publishing._publish_run", True)]


@dataclass(eq=False)
class Message:
    """What someone really wrote. Exports may bring it any number of times."""

    number: int
    time: str
    text: str
    topic: str
    name: str | None
    doc_id: str | None = None
    label: str | None = None
    erased: bool = False


class Months:
    def __init__(self, mill, columns, order, seed):
        self.mill, self.columns, self.chance = mill, columns, random.Random(seed)
        self.order = order
        self.warehouse = labelmill.Warehouse(mill.root)
        self.days, self.forgotten_names = [], []

    @property
    def kept(self):
        return [each for day in self.days for each in day if not each.erased]

    def new_day(self):
        start = datetime(2027, 1, 1) + timedelta(days=len(self.days))
        day, first = [], sum(map(len, self.days))
        for index, (text, topic) in enumerate(tickets(self.chance.randint(25, 40), 1000 + first)):
            name = None
            if self.chance.random() < 0.4:
                text = self.chance.choice(STOCK)
            elif self.chance.random() < 0.3:
                name = "".join(self.chance.choices("qxzjv", k=12))
                text += f" from {name}"
            day.append(
                Message(first + index, str(start + timedelta(minutes=index)), text, topic, name)
            )
        self.days.append(day)
        return day

    def score(self, messages, kill=None):
        rows = [[getattr(each, column) for column in self.columns] for each in messages]
        path = self.mill.csv("tonight.csv", rows, ",".join(self.columns))
        ids = ["--id", "number"] if "number" in self.columns else []
        arguments = ["score", "t", path, "--output", "out.csv", *ids]
        if kill:
            signalled(self.mill, kill, 1, signal.SIGKILL, *arguments)
        self.mill(*arguments)
        written = read_csv(self.mill.folder / "out.csv")
        for message, row in zip(
            [each for each in messages if not each.erased], written, strict=True
        ):
            assert row["text"] == message.text
            assert message.doc_id in {None, row["doc_id"]}
            message.doc_id = row["doc_id"]

    def night(self):
        today = self.new_day()
        everything = [each for day in self.days for each in day]
        deliveries = [
            [today],
            [today, today],
            [today[:-1], today],
            [today[:15], today],
            [[each for day in self.days[-2:] for each in day]],
            [[each for day in self.days[-7:] for each in day]],
            [everything],
        ]
        kill = self.chance.choice(["warehouse.runs:Run.commit", *dict(KILLS), *[None] * 17])
        for messages in self.chance.choice(deliveries):
            self.score(messages[:: self.order], kill)

    def label(self):
        chosen = self.chance.sample(self.kept, 8)
        self.mill(
            "label",
            "t",
            self.mill.csv("fix.csv", [(m.doc_id, m.topic) for m in chosen], "doc_id,label"),
        )
        for message in chosen:
            message.label = message.topic

    def retrain(self):
        self.mill("train", "t")
        self.mill("promote", "t", "--force", "--reason", "it is newer")
        if self.chance.random() < 0.5:
            self.mill("score", "t", "--rescore")

    def forget(self):
        named = [each for each in self.kept if each.name]
        message = self.chance.choice([each for each in named if each.label] or named)
        chosen = [message, self.chance.choice(self.kept)]
        arguments = ["forget", "t", "--yes", *(f"--doc={each.doc_id}" for each in chosen)]
        if self.chance.random() < 0.4:
            place, is_committed = self.chance.choice(KILLS)
            signalled(self.mill, place, 1, signal.SIGKILL, *arguments)
            assert self.mill.count(f"documents where doc_id = '{message.doc_id}'") != is_committed
        self.mill(*arguments)
        for each in chosen:
            each.erased = True
        self.forgotten_names.append(message.name)

    def prune(self):
        self.mill("prune", "--before", "2999-01-01", "--yes")
        for message in self.kept:
            message.erased = message.label is None

    def restore(self):
        copy = Mill(self.mill.folder / "backup")
        self.mill("backup", copy.root)
        shutil.rmtree(self.mill.root)
        self.mill.copy_of(copy)

    def check(self):
        found = self.warehouse.sql(
            "select doc_id, d.text, d.label, split, p.status is not null from documents as d "
            "left join predictions as p using (doc_id) where d.run_id > 3"
        )
        expected = [
            (m.doc_id, m.text, m.label, "train" if m.label else "new", True) for m in self.kept
        ]
        assert Counter(found.rows()) == Counter(expected)


@pytest.mark.parametrize(
    ("columns", "order", "nights"),
    [(["text"], 1, 60), (["time", "text"], -1, 20), (["number", "text"], 1, 20)],
    ids=["texts alone", "times, newest first", "ids"],
)
def test_nothing_is_lost_doubled_or_leaked(trained, columns, order, nights):
    months = Months(trained, columns, order, seed=len("".join(columns)))
    chores = (
        [months.label] * 3 + [months.forget] * 2 + [months.retrain, months.restore, months.prune]
    )
    chores = (chores + [None] * 12) * (nights // 20)
    months.chance.shuffle(chores)
    for chore in chores:
        months.night()
        if chore:
            chore()
        months.check()
    assert [name for name in months.forgotten_names if traces(trained, name)] == []
    for run_id in trained.column("select distinct run_id from predictions order by 1")[::6]:
        trained("verify", run_id)
