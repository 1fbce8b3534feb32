"""Where jobs run: on this machine's cores, or on a dask cluster."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any

from isingbench.bench.engine.jobs import Job
from isingbench.bench.engine.sandbox import Sandboxes
from isingbench.bench.engine.trials import harness_digest
from isingbench.datasets._support.errors import InputError, whole_number


@dataclass(frozen=True)
class Pool:
    submit: Callable[[Job], "Future[Any]"]
    size: int  # jobs that it can run at once


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


# Processes that have run only built-in methods stay warm for the next study. Keyed by process, against forks.
_warm: dict[int, Sandboxes] = {}


@contextmanager
def local_pool(jobs: int | None, time_limit: float, reusable: bool) -> Iterator[Pool]:
    size = available_cores() if jobs is None else whole_number("jobs", jobs, 1, 1024)
    sandboxes = _warm.pop(os.getpid(), None) or Sandboxes()
    threads = ThreadPoolExecutor(size)
    try:
        yield Pool(lambda job: threads.submit(sandboxes.run, job, time_limit), size)
        if reusable:
            _warm.setdefault(os.getpid(), sandboxes)
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        if _warm.get(os.getpid()) is not sandboxes:
            sandboxes.close()


@contextmanager
def cluster_pool(address: str, time_limit: float) -> Iterator[Pool]:
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError('A scheduler needs dask: install isingbench with its extra, ".[cluster]".') from error
    try:
        client = Client(address, timeout=15, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a scheduler at {address}: {error}") from error
    with client:
        executor = client.get_executor(pure=False, retries=2)
        size = max(32, sum(client.nthreads().values()))  # workers may still be on their way
        yield Pool(lambda job: executor.submit(_run_on_worker, job, time_limit, harness_digest()), size)


@cache
def _worker_sandboxes() -> Sandboxes:
    return Sandboxes()


def _run_on_worker(job: Job, time_limit: float, expected_digest: str) -> Any:
    if harness_digest() != expected_digest:
        raise InputError("A worker has another version of isingbench. Install the same one everywhere.")
    return _worker_sandboxes().run(job, time_limit)
