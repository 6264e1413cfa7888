"""On a real Dask cluster of processes, on loopback."""

import os
import signal
import time

import pytest
from mill import Mill

ANSWERS = "select doc_id, predicted, confidence, status from predictions order by doc_key"


@pytest.fixture
def client():
    distributed = pytest.importorskip("distributed")
    quiet = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(
            host="127.0.0.1",
            n_workers=2,
            threads_per_worker=1,
            dashboard_address=None,
            scheduler_kwargs=quiet,
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


def test_the_answers_are_the_same_even_if_a_worker_is_killed_midway(
    trained, client, tmp_path_factory
):
    trained("load", "t", trained.night("a.csv", 30_000, 2))
    alone = Mill(tmp_path_factory.mktemp("alone")).copy_of(trained)
    alone("score", "t")
    pids = client.run(os.getpid)
    process = trained.start("score", "t", "--cluster", client.scheduler.address)
    busy = []
    while not busy and process.poll() is None:
        busy = [worker for worker, keys in client.processing().items() if "_answer" in str(keys)]
        time.sleep(0.005)
    os.kill(pids[busy[0]], signal.SIGKILL)
    errors = process.communicate(timeout=120)[1]
    assert process.returncode == 0, errors
    assert trained.rows(ANSWERS) == alone.rows(ANSWERS)
