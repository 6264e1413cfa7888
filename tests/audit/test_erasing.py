import duckdb
import pytest
from mill import read_csv, texts

SECRET = "zqxjkv"
PRIVATE = (
    f"{SECRET}@example.org",
    f"refund the card of {SECRET} who lives at home",
    f"phone {SECRET}",
)


def traces(mill):
    """Where the secret is: in any file's bytes, or in any table once it is decompressed."""
    files = [path for path in mill.root.rglob("*") if path.is_file()]
    found = [path.name for path in files if SECRET.encode() in path.read_bytes()]
    with mill.store() as store:
        tables = [
            f"record.{name}"
            for (name,) in store.sql(
                "select table_name from duckdb_tables() where schema_name = 'record'"
            ).fetchall()
        ]
        for table in tables + [f"'{path}'" for path in files if path.suffix == ".parquet"]:
            if store.sql(f"from {table} t where t::varchar like '%{SECRET}%'").fetchall():
                found.append(table)
    return found


@pytest.fixture
def private(trained):
    others = [(str(index), text, "") for index, (text,) in enumerate(texts(30, 2))]
    header = "ref,text,note"
    path = trained.csv("private.csv", [*others, PRIVATE, (*PRIVATE, "a field too many")], header)
    trained("score", "t", path, "--id", "ref", "--keep-tokens", "--max-rejects", 1)
    trained(
        "score",
        "t",
        trained.csv("edit.csv", [(PRIVATE[0], f"now {SECRET} says crash", "")], header),
        "--update",
    )
    trained.fails(
        "score",
        "t",
        trained.csv("clash.csv", [(PRIVATE[0], "a", ""), (PRIVATE[0], "b", "")], header),
    )
    trained("label", "t", trained.csv("fix.csv", [(PRIVATE[0], "bug")], "doc_id,label"))
    assert traces(trained)
    return trained


@pytest.mark.parametrize(
    ("chosen", "left"),
    [(("--doc", PRIVATE[0]), 30), (("--source", "private.csv"), 0), (("--run", 4), 0)],
)
def test_forget_leaves_no_trace_and_the_file_cannot_bring_it_back(private, chosen, left):
    assert "--yes" in private.fails("forget", "t", *chosen)
    assert private.count("predictions") == 31
    private("forget", "t", *chosen, "--yes")
    assert traces(private) == []
    private("verify", 4)
    private("score", "t", "private.csv", "--output", "out.csv", "--max-rejects", 1)
    assert len(read_csv(private.folder / "out.csv")) == private.count("predictions") == left
    assert traces(private) == []
    assert private.count("erasures where table_name = 'answers'") == 1


def test_a_forgotten_text_stays_out_of_a_file_that_was_saved_again(trained):
    rows = [*texts(5, 2), PRIVATE[1:2]]
    trained("score", "t", trained.csv("a.csv", rows, "text"))
    doc_id = trained.value(f"select doc_id from documents where text like '%{SECRET}%'")
    trained("forget", "t", "--doc", doc_id, "--yes")
    again = trained.json("score", "t", trained.csv("a.csv", rows, "Text"), "--replace")
    assert again[0]["files"][0]["forgotten"] == 1
    assert traces(trained) == []


def test_an_unknown_id_erases_nothing(private):
    assert "not in t" in private.fails("forget", "t", "--doc", "1", "--doc", "nobody", "--yes")
    assert private.count("predictions") == 31


def test_an_open_client_sees_the_erasure(private):
    with duckdb.connect(private.root / "query.duckdb", read_only=True) as client:
        assert client.sql("select count(*) from predictions").fetchall() == [(31,)]
        private.start("forget", "t", "--doc", PRIVATE[0], "--yes").communicate()
        assert client.sql("select count(*) from predictions").fetchall() == [(30,)]


def test_prune_drops_old_unlabelled_texts_and_unused_models_and_shrinks(trained):
    def size():
        return sum(path.stat().st_size for path in trained.root.rglob("*") if path.is_file())

    trained("score", "t", trained.night("big.csv", 40_000, 2))
    trained("score", "t", trained.csv("labelled.csv", [("late parcel", "bug")]))
    trained("train", "t", "--set", "digits=mask")
    assert "nothing" in trained("prune", "--before", "2001-01-01").out
    trained.fails("prune", "--before", "2999-01-01")
    before, runs = size(), trained.count("runs")
    trained("prune", "--before", "2999-01-01", "--yes")
    assert size() < 0.8 * before
    assert (trained.count("documents"), trained.count("prediction_history")) == (391, 1)
    assert (trained.count("runs"), trained.count("sources"), trained.count("promotions")) == (
        runs + 1,
        4,
        1,
    )
    assert trained.column("select model_id from models") == [1]
    trained("verify", 4)
    assert trained.json("score", "t", "big.csv")[0]["scored"] == 0
    assert trained.json("score", "t", trained.night("next.csv", 7, 3))[0]["scored"] == 7
    assert trained.json("train", "t")["model_id"] == 3


def test_a_short_text_stays_out_of_its_own_file_but_not_of_others(trained):
    rows = [*texts(9, 2), (SECRET,)]
    trained("score", "t", trained.csv("a.csv", rows, "text"))
    trained(
        "forget",
        "t",
        "--doc",
        trained.value(f"select doc_id from documents where text = '{SECRET}'"),
        "--yes",
    )
    trained("score", "t", trained.csv("a.csv", [*rows, ("one more",)], "text"), "--replace")
    assert traces(trained) == []
    assert trained.json("score", "t", trained.csv("b.csv", [(SECRET,)], "text"))[0]["scored"] == 1


def test_a_source_is_one_file_and_never_its_namesakes(trained):
    for seed, day in enumerate(("monday", "tuesday"), 2):
        (trained.folder / day).mkdir()
        trained("score", "t", trained.night(f"{day}/tonight.csv", seed, seed))
    assert "could be" in trained.fails("forget", "t", "--source", "tonight.csv", "--yes")
    trained.fails("forget", "t", "--source", "monday/tonight.csv", "--run", 99, "--yes")
    assert trained.json("forget", "t", "--source", "monday/tonight.csv", "--yes")["documents"] == 2
