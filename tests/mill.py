"""Drives the real command line against a real warehouse, and makes small corpora for it."""

import csv
import io
import json
import random
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple

import duckdb

import cli
from warehouse.folder import Folder
from warehouse.manifest import stray_files

ROOT = Path(__file__).parents[1]
TOPICS = {
    "billing": "invoice refund charged payment price fee bill card",
    "bug": "crash error freeze blank screen button broken slow",
    "delivery": "parcel courier shipped tracking address late package box",
}
FILLER = "my the is please again today not why still our very help we it order".split()


def tickets(count, seed=0, noise=0.0):
    """Made-up (text, label) rows that any model can learn, but for a share of wrong labels."""
    chance, rows = random.Random(seed), []
    for index in range(count):
        label = list(TOPICS)[index % len(TOPICS)]
        words = chance.sample(TOPICS[label].split(), 3) + chance.sample(
            FILLER, chance.randint(2, 6)
        )
        chance.shuffle(words)
        rows.append(
            (" ".join(words), chance.choice(list(TOPICS)) if chance.random() < noise else label)
        )
    return rows


def texts(count, seed):
    return [(text,) for text, _ in tickets(count, seed)]


class Result(NamedTuple):
    code: int
    out: str
    err: str


class Mill:
    def __init__(self, folder, empty=None):
        """With an `empty` one to copy, the first load is spared making a warehouse."""
        self.folder, self.root, self.empty = folder, folder / "warehouse", empty

    def __call__(self, *arguments, code=0):
        is_load = arguments[:1] == ("load",) and "--dry-run" not in arguments
        if self.empty and is_load and not self.root.exists():
            self.copy_of(self.empty)
        out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
        with redirect_stdout(out), redirect_stderr(err):
            ended = cli.run(["--warehouse", str(self.root), *map(str, arguments)])
        result = Result(ended, out.buffer.getvalue().decode(), err.buffer.getvalue().decode())
        assert code is None or result.code == code, result
        return result

    def command(self, *arguments):
        return [
            sys.executable,
            str(ROOT / "cli.py"),
            "--warehouse",
            str(self.root),
            *map(str, arguments),
        ]

    def start(self, *arguments, **options):
        """As a process of its own."""
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(self.command(*arguments), **pipes, **options)

    def json(self, *arguments, code=0):
        return json.loads(self(*arguments, "--json", code=code).out)

    def fails(self, *arguments):
        return self(*arguments, code=1).err

    def rows(self, query):
        return [tuple(row.values()) for row in self.json("sql", query)]

    def column(self, query):
        return [row[0] for row in self.rows(query)]

    def value(self, query):
        [(value,)] = self.rows(query)
        return value

    def count(self, view):
        return self.value(f"select count(*) from {view}")

    def csv(self, name, rows, header="text,label"):
        with (self.folder / name).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([header.split(","), *rows] if header else rows)
        return self.folder / name

    def file(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def night(self, name, count, seed):
        return self.csv(name, texts(count, seed), "text")

    def copy_of(self, other):
        shutil.copytree(other.root, self.root)
        return self

    @contextmanager
    def store(self):
        """The store itself, as someone who tampers with it would open it."""
        with duckdb.connect(self.root / "store.duckdb") as connection:
            yield connection


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


# Runs the real command line, and sends itself a signal at the nth call of one of its functions.
SIGNALLED = """
import os, pkgutil, sys
sys.path.insert(0, sys.argv.pop(1))
place, nth, number = sys.argv.pop(1), [int(sys.argv.pop(1))], int(sys.argv.pop(1))
import cli
from pipeline import batches
from pipeline.score import answering
answering.CHUNK_ROWS = batches._LEAST_BATCH_BYTES = 1
owner, _, name = place.rpartition(".")
real = getattr(pkgutil.resolve_name(owner), name)
def signalling(*arguments, **keywords):
    nth[0] -= 1
    if not nth[0]:
        os.kill(os.getpid(), number)
    return real(*arguments, **keywords)
setattr(pkgutil.resolve_name(owner), name, signalling)
cli.main()
"""


def signalled(mill, place, nth, number, *arguments, code=130):
    command = [sys.executable, "-c", SIGNALLED, str(ROOT), place, str(nth), str(int(number))]
    process = subprocess.run(
        [*command, *mill.command(*arguments)[2:]], capture_output=True, text=True
    )
    assert process.returncode == (-number if number == signal.SIGKILL else code), process.stderr
    assert "Traceback" not in process.stderr


def traces(mill, secret):
    """Where a secret is: in any file's bytes, or in any table once it is decompressed.

    A short one is looked for only in text, since compressed bytes and weights spell it by chance.
    """
    is_long = len(secret.encode()) > 4
    files = [path for path in mill.root.rglob("*") if path.is_file() and is_long]
    found = [path.name for path in files if secret.encode() in path.read_bytes().lower()]
    with mill.store() as store:
        tables = store.sql(
            "select table_name, list(column_name) from duckdb_columns() "
            f"where schema_name = 'record' and (data_type != 'BLOB' or {is_long}) group by all"
        )
        for name, columns in tables.fetchall():
            published = f"read_parquet('{mill.root}/published/*/{name}.parquet')"
            both = f"from record.{name} union all from {published}"
            rows = f"select columns({columns}) from ({both})"
            if store.execute(f"from ({rows}) t where t::varchar ilike '%{secret}%'").fetchall():
                found.append(name)
        found += map(str, stray_files(Folder(mill.root)))
    return found
