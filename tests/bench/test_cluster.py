import json
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack

import pandas as pd
import psutil
import pytest
from oracles import small_study

from isingbench.bench import run_study

PLUGIN = """
import os, time
from isingbench.methods import one_sample_test
from beside import agreement

@one_sample_test
def slow(model, x):
    time.sleep(0.003)
    return -agreement(model, x)

@one_sample_test
def exits(model, x):
    os._exit(1)
"""
HELPER = "def agreement(model, x):\n    return (x[:, model.edges[:, 0]] * x[:, model.edges[:, 1]]).sum()\n"


@pytest.fixture
def cluster(tmp_path):
    """A scheduler and two workers on loopback, started as docs/cluster.md says."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with ExitStack() as stack:

        def start(*words):
            command = [
                sys.executable,
                "-m",
                "dask",
                *words,
                "--host",
                "127.0.0.1",
                "--dashboard-address",
                "127.0.0.1:0",
            ]
            process = stack.enter_context(
                subprocess.Popen([*command, "--no-dashboard"], cwd=tmp_path, stderr=subprocess.DEVNULL)
            )
            stack.callback(process.terminate)
            return process

        address = f"tcp://127.0.0.1:{port}"
        scheduler = start("scheduler", "--port", str(port))
        yield address, scheduler, [start("worker", address, "--nthreads", "1") for _ in range(2)]


def family(process):
    return [psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)]


def test_a_cluster_gives_the_local_tables_though_a_worker_dies(cluster, tmp_path):
    address, scheduler, workers = cluster
    files = tmp_path / "only here"
    files.mkdir()
    (files / "mine.py").write_text(PLUGIN)
    (files / "beside.py").write_text(HELPER)
    study = small_study(trials=150, methods=["t_p", f"{files}/mine.py:slow", f"{files}/mine.py:exits"])
    local = run_study(study)
    listening = []

    def interfere():
        while not any("engine.worker" in json.dumps(each.cmdline()) for each in family(workers[0])):
            time.sleep(0.05)
        (files / "mine.py").unlink()  # the workers must not need the driver's files
        (files / "beside.py").unlink()
        time.sleep(1.5)
        everyone = [psutil.Process(), *family(scheduler), *family(workers[1])]
        listening.extend(c.laddr.ip for each in everyone for c in each.net_connections() if c.status == "LISTEN")
        for each in family(workers[0]):
            each.kill()

    (thread := threading.Thread(target=interfere, daemon=True)).start()
    remote = run_study(study, scheduler=address)
    assert not thread.is_alive()
    pd.testing.assert_frame_equal(remote.risk, local.risk)
    assert set(remote.failures["method"]) == {"exits"}
    assert set(listening) == {"127.0.0.1"}
