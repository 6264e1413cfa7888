import os
from pathlib import Path

import duckdb
import encoders
import pytest
from mill import ROOT, Mill, tickets

# Tests run side by side, where OpenMP's spinning threads would starve each other.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")

INVARIANTS = (Path(__file__).parent / "invariants.sql").read_text().split(";")[:-1]


@pytest.fixture
def mill(tmp_path, monkeypatch):
    """An empty warehouse. Whatever the test does to it, the invariants must hold afterwards."""
    monkeypatch.chdir(tmp_path)
    mill = Mill(tmp_path)
    yield mill
    if (mill.root / "query.duckdb").exists():
        with duckdb.connect(mill.root / "query.duckdb", read_only=True) as published:
            assert [row for query in INVARIANTS for row in published.sql(query).fetchall()] == []


@pytest.fixture(scope="session")
def trained_once(tmp_path_factory):
    mill = Mill(tmp_path_factory.mktemp("trained"))
    mill("load", "t", mill.csv("train.csv", tickets(300, noise=0.1)))
    mill("load", "t", mill.csv("test.csv", tickets(90, seed=1, noise=0.1)), "--split", "test")
    mill("train", "t")
    return mill


@pytest.fixture
def trained(mill, trained_once):
    """The task `t`, with a test split and model 1 in production."""
    return mill.copy_of(trained_once)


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
