import os
from contextlib import contextmanager
from pathlib import Path

import duckdb
import encoders
import pytest
from mill import ROOT, Mill, tickets

from warehouse.folder import Folder
from warehouse.store import Store

# Tests run side by side, where OpenMP's spinning threads would starve each other.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")

INVARIANTS = (Path(__file__).parent / "invariants.sql").read_text()
OF_DOCUMENTS, OF_MODELS = INVARIANTS.split("-- With a model.")


def pytest_collection_modifyitems(items):
    """The longest go first, lest one core be left to end them alone."""
    items.sort(key=lambda item: "sixty_nights" not in item.nodeid)


@pytest.fixture
def tmp_path(tmp_path_factory):
    """The same place for every test, so that a prepared warehouse need not make its views anew."""
    with usual_place(tmp_path_factory, "test") as folder:
        yield folder


@contextmanager
def usual_place(tmp_path_factory, name):
    """Afterwards its content is moved to a folder of that name."""
    folder = tmp_path_factory.getbasetemp() / "here"
    folder.mkdir()
    try:
        yield folder
    finally:
        folder.replace(tmp_path_factory.mktemp(name))


@pytest.fixture(scope="session", autouse=True)
def prepared(tmp_path_factory):
    """An empty warehouse, and one with the task `t`, a test split and model 1 in production."""
    with (
        usual_place(tmp_path_factory, "empty") as folder,
        Store(Folder.at(Mill(folder).root)).writer("load", create=True),
    ):
        pass
    with usual_place(tmp_path_factory, "trained") as folder:
        mill = Mill(folder)
        mill("load", "t", mill.csv("train.csv", tickets(300, noise=0.1)))
        mill("load", "t", mill.csv("test.csv", tickets(90, seed=1, noise=0.1)), "--split", "test")
        mill("train", "t")
    return {
        name: Mill(tmp_path_factory.getbasetemp() / f"{name}0") for name in ("empty", "trained")
    }


@pytest.fixture
def mill(tmp_path, monkeypatch, prepared):
    """No warehouse yet. Whatever the test does to one, the invariants must hold afterwards."""
    monkeypatch.chdir(tmp_path)
    mill = Mill(tmp_path, prepared["empty"])
    yield mill
    if (mill.root / "query.duckdb").exists():
        has_models = len(list(mill.root.glob("published/*/model_cards.parquet"))) > 1
        queries = (OF_DOCUMENTS + OF_MODELS * has_models).split(";")[:-1]
        with duckdb.connect(mill.root / "query.duckdb", read_only=True) as published:
            assert [row for query in queries for row in published.execute(query).fetchall()] == []


@pytest.fixture
def trained(mill, prepared):
    return mill.copy_of(prepared["trained"])


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory):
    return encoders.bert(tmp_path_factory.mktemp("bert"))


@pytest.fixture(scope="session")
def tiny_onnx(tmp_path_factory):
    return encoders.onnx_folder(tmp_path_factory.mktemp("onnx"))


@pytest.fixture
def corpora():
    folder = Path(os.environ.get("LABELMILL_CORPORA", ROOT.parent / "shared" / "corpora"))
    if not folder.is_dir():
        pytest.skip("the real corpora are absent; LABELMILL_CORPORA names their folder")
    return folder
