import asyncio
import json
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import Future
from contextlib import ExitStack
from types import SimpleNamespace

import pandas as pd
import psutil
import pytest
from oracles import small_study

from isingbench.bench import run_study
from isingbench.bench.engine.dispatcher import Dispatcher
from isingbench.bench.engine.pools import Pool
from isingbench.bench.engine.progress import Progress
from isingbench.bench.engine.reuse import Reuse
from isingbench.bench.engine.store import open_store
from isingbench.datasets import InputError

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


def test_a_scheduler_that_dies_is_named(cluster, tmp_path):
    address, scheduler, workers = cluster

    def interfere():
        while not any("engine.worker" in json.dumps(each.cmdline()) for w in workers for each in family(w)):
            time.sleep(0.05)
        scheduler.kill()

    threading.Thread(target=interfere, daemon=True).start()
    with pytest.raises(InputError, match="Lost the scheduler"):
        run_study(small_study(trials=10**6), scheduler=address)


def test_workers_that_join_late_are_used():
    sizes, running = iter([1, 1, 6]), []

    async def run():
        pool = Pool(lambda job: running.append(job) or Future(), lambda: next(sizes))
        with open_store(None) as store:
            dispatcher = Dispatcher(store, Reuse(store), pool, Progress(False))
            tasks = [asyncio.create_task(dispatcher.answer(SimpleNamespace(key=str(at)))) for at in range(9)]
            for expected in (2, 7):
                dispatcher.grow()
                await asyncio.wait(tasks, timeout=0.05)
                assert len(running) == expected

    asyncio.run(run())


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
