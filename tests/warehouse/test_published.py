"""The folder, and the copy that people read."""

import grp
import os
import shutil
import stat
import subprocess
import sys

import duckdb
import pytest
from mill import Mill

from warehouse import migrations, publishing, reading, views


def snapshot(folder):
    files = (path for path in folder.rglob("*") if path.suffix in {".duckdb", ".parquet"})
    return {path: path.read_bytes() for path in files}


def test_every_view_has_a_task_and_comments_and_can_be_read(trained):
    shown = "where database_name = 'query' and schema_name = 'main'"
    assert trained.rows(f"select view_name from duckdb_views() {shown} and comment is null") == []
    assert (
        trained.rows(f"select table_name from duckdb_columns() {shown} and comment is null") == []
    )
    for view in trained.column(f"select view_name from duckdb_views() {shown}"):
        assert set(trained.column(f"select distinct task from {view}")) <= {"t"}


@pytest.mark.parametrize(
    "query",
    [
        "delete from record.answers",
        "create table x as select 1",
        "select 1; select 2",
        "copy (select 1) to '{root}/published/000001/run_ends.parquet'",
        "with x as (copy (select 1) to '{root}/published/000001/run_ends.parquet') select 1",
        "attach '{root}/store.duckdb'",
        "from read_blob('{root}/store.duckdb')",
        "set enable_external_access = true",
    ],
)
def test_sql_cannot_change_anything(trained, query):
    trained("status")
    before = snapshot(trained.root)
    trained.fails("sql", query.format(root=trained.root))
    assert snapshot(trained.root) == before


def test_a_moved_folder_works_and_a_copy_reads_its_own_files(trained, tmp_path):
    trained("status")
    (tmp_path / "it's [1] label=x").mkdir()
    copy = Mill(tmp_path / "it's [1] label=x").copy_of(trained)
    trained("score", "t", trained.night("a.csv", 5, 2))
    assert (copy.count("predictions"), trained.count("predictions")) == (0, 5)
    assert sorted(copy.column("select distinct label from documents")) == [
        "billing",
        "bug",
        "delivery",
    ]


def test_all_that_is_published_can_be_rebuilt_from_the_store(trained):
    backup = (trained.root / "store.duckdb").read_bytes()
    trained("score", "t", trained.night("a.csv", 5, 2))
    before = trained.rows("from predictions order by doc_key")
    shutil.rmtree(trained.root / "published")
    (trained.root / "query.duckdb").write_bytes(b"damaged")
    assert trained.rows("from predictions order by doc_key") == before
    (trained.root / "store.duckdb").write_bytes(backup)
    trained("score", "t", trained.night("b.csv", 3, 3))
    assert trained.count("predictions") == 3


@pytest.fixture
def next_format(tmp_path, monkeypatch):
    """Turns this labelmill into one with a further migration."""
    released = migrations.MIGRATIONS

    def upgrade(text):
        (tmp_path / "next.sql").write_text(text)
        monkeypatch.setattr(migrations, "MIGRATIONS", [*released, tmp_path / "next.sql"])
        for module in (migrations, publishing, reading, views):
            monkeypatch.setattr(module, "FORMAT_VERSION", len(released) + 1)

    return upgrade


def test_a_migration_is_whole_or_not_at_all_and_an_older_labelmill_then_refuses(
    trained, next_format
):
    add = (
        "alter table record.answers add column note varchar; "
        "create table record.more (run_id integer);"
    )
    next_format(add + "select error('cut short');")
    with pytest.raises(duckdb.Error, match="cut short"):
        trained("score")
    next_format(add)
    assert trained.count("documents") == 390
    assert trained.count("record.more") == trained.count("record.answers where note is null") == 0
    before = snapshot(trained.root)
    for arguments in (["status"], ["score"], ["train", "t"]):
        process = trained.start(*arguments)
        assert "newer labelmill" in process.communicate()[1]
    assert snapshot(trained.root) == before


def test_a_new_folder_is_private_until_it_is_shared(mill):
    def group_may_read(path):
        return bool(path.stat().st_mode & stat.S_IRGRP)

    mill("demo")
    assert stat.S_IMODE(mill.root.stat().st_mode) == 0o700
    groups = grp.getgrall() if os.geteuid() == 0 else [grp.getgrgid(os.getgid())]
    mill("share", "--group", groups[-1].gr_name)
    mill("score", "demo", mill.night("a.csv", 3, 2), "--output", "out.csv")
    shared = [mill.root, mill.root / "query.duckdb", *(mill.root / "published").rglob("*")]
    assert all(group_may_read(path) and path.stat().st_gid == groups[-1].gr_gid for path in shared)
    assert not group_may_read(mill.root / "store.duckdb")
    assert not mill.root.stat().st_mode & stat.S_IRWXO
    assert (mill.folder / "out.csv").stat().st_mode == (mill.folder / "a.csv").stat().st_mode


@pytest.mark.parametrize("version", ["1.4", "1.5"])
def test_older_duckdb_clients_can_read_every_view(trained, tmp_path, version):
    install = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "-q",
        "--target",
        tmp_path / "old",
        f"duckdb=={version}.*",
    ]
    if subprocess.run(install, capture_output=True).returncode:
        pytest.skip(f"DuckDB {version} could not be downloaded")
    trained("score", "t", trained.night("a.csv", 5, 2))
    script = """if True:
        import duckdb, sys
        client = duckdb.connect(sys.argv[1], read_only=True)
        for (view,) in client.sql("show tables").fetchall():
            client.execute(f"create or replace temp table everything as from {view}")
        print(duckdb.__version__[:3], *client.sql("select count(*) from predictions").fetchone())
    """
    old = subprocess.run(
        [sys.executable, "-c", script, trained.root / "query.duckdb"],
        env={"PYTHONPATH": str(tmp_path / "old")},
        capture_output=True,
        text=True,
    )
    assert old.stdout.split() == [version, "5"], old.stderr


@pytest.mark.parametrize("name", ["scratch", "published"])
def test_a_new_warehouse_never_clears_out_what_it_finds(mill, name):
    mine = mill.file(f"warehouse/{name}/2026/notes.txt", "keep me")
    assert name in mill.fails("demo")
    assert mine.exists()
