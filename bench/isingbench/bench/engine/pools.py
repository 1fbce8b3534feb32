"""Where jobs run: on this machine's cores, or on a dask cluster."""

import asyncio
import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

from isingbench.bench.engine.jobs import Job
from isingbench.bench.engine.sandbox import Sandboxes
from isingbench.datasets._support.errors import InputError, whole_number
from isingbench.datasets._support.own_code import INSTALL_DIGEST

_FEWEST_SLOTS = 8  # jobs wait at the scheduler for its first workers


@dataclass(frozen=True)
class Pool:
    submit: Callable[[Job], "Future[Any]"]
    size: Callable[[], int]  # jobs that it can run at once, now


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


# Processes stay warm between studies of built-ins. A plugin gets new ones, which see today's files and environment.
# Keyed by process, against forks.
_warm: dict[int, Sandboxes] = {}


@contextmanager
def local_pool(jobs: int | None, time_limit: float, reusable: bool) -> Iterator[Pool]:
    size = available_cores() if jobs is None else whole_number("jobs", jobs, 1, 1024)
    sandboxes = (_warm.pop(os.getpid(), None) if reusable else None) or Sandboxes()
    threads = ThreadPoolExecutor(size)
    try:
        yield Pool(lambda job: threads.submit(sandboxes.run, job, time_limit), lambda: size)
        if reusable:
            _warm.setdefault(os.getpid(), sandboxes)
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        if _warm.get(os.getpid()) is not sandboxes:
            sandboxes.close()


@contextmanager
def cluster_pool(address: str, time_limit: float, reusable: bool) -> Iterator[Pool]:
    try:
        from distributed import Client
        from distributed.comm import CommClosedError
    except ImportError as error:
        raise InputError('A scheduler needs dask: install isingbench with its extra, ".[cluster]".') from error
    try:
        client = Client(address, timeout=15, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a scheduler at {address}: {error}") from error
    run = "" if reusable else uuid4().hex

    def size() -> int:
        if client.status != "running":
            raise lost
        return max(_FEWEST_SLOTS, sum(client.nthreads().values()))

    lost = InputError(f"Lost the scheduler at {address}. Finished work is kept: run again to go on.")
    executor = client.get_executor(pure=False, retries=2)
    try:
        yield Pool(lambda job: executor.submit(_run_on_worker, job, time_limit, INSTALL_DIGEST, run), size)
    except (Exception, CancelledError, asyncio.CancelledError) as error:
        if client.status != "running" or isinstance(error, CommClosedError | CancelledError | asyncio.CancelledError):
            raise lost from error
        raise
    finally:
        with suppress(Exception):
            if run and client.status == "running":
                client.run(_end_run, run)
        client.close()


_on_worker: defaultdict[str, Sandboxes] = defaultdict(Sandboxes)  # by run


def _run_on_worker(job: Job, time_limit: float, expected_digest: str, run: str) -> Any:
    if expected_digest != INSTALL_DIGEST:
        raise InputError("A worker has another version of isingbench. Install the same one everywhere.")
    return _on_worker[run].run(job, time_limit)


def _end_run(run: str) -> None:
    _on_worker.pop(run, Sandboxes()).close()
