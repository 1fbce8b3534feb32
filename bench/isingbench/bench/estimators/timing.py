"""A method's wall-clock time and peak memory, starting from plain arrays."""

import tracemalloc
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from time import perf_counter
from typing import Any

import numpy as np

from isingbench.bench.engine.jobs import Announce
from isingbench.bench.engine.outcomes import run_trials
from isingbench.bench.engine.sandbox import THREADS
from isingbench.bench.engine.trials import Stream, prepared, result_key
from isingbench.bench.estimators.intervals import quantile
from isingbench.bench.manifest import hardware
from isingbench.datasets._support.own_code import result_digest
from isingbench.datasets.draws import Draws
from isingbench.methods.contract import Method, NoAnswer, read_only

_FEWEST_CALLS, _MOST_CALLS = 7, 101
_SECONDS = 0.3


def prepared_call(method: Method, draws: Draws, trial: int = 0) -> Callable[[], Any]:
    """One trial's work with its data ready as arrays. A batched method pays for packing them."""
    arrays = [read_only(x) for x in draws.data(range(trial, trial + 1)).samples]
    calls = [[x] for x in arrays] if method.takes == "one sample" else [[draws.model, *arrays][-2:]]

    def call() -> list[Any]:
        with suppress(NoAnswer):  # giving up takes time too
            return [method(*arguments) for arguments in calls]
        return []

    return call


@dataclass(frozen=True)
class TimingJob:
    stream: Stream

    @property
    def key(self) -> str:
        return result_key(result_digest(__name__), self.stream.key, hardware())

    def run(self, announce: Announce) -> dict[str, float]:
        method, draws = prepared(self.stream)
        announce(range(1))
        run_trials(method, draws, range(1))  # an answer that breaks the contract is not worth timing
        prepared_call(method, draws)()
        seconds: list[float] = []
        started = perf_counter()
        while len(seconds) < _FEWEST_CALLS or (len(seconds) < _MOST_CALLS and perf_counter() - started < _SECONDS):
            trial = len(seconds) + 1  # fresh rows each time: nothing is learnt from the call before
            announce(range(trial, trial + 1))
            call = prepared_call(method, draws, trial)
            before = perf_counter()
            call()
            seconds.append(perf_counter() - before)
        announce(range(1))
        call = prepared_call(method, draws)
        tracemalloc.start()
        try:
            call()
            peak = tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()
        median = quantile(np.array(seconds), (len(seconds) + 1) // 2, 0.5)
        return {**median.columns("seconds"), "peak_bytes": peak, "threads": THREADS}
