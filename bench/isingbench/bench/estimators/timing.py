"""A method's wall-clock time and peak memory, starting from plain arrays."""

import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass
from time import perf_counter
from typing import Any

import numpy as np

from isingbench.bench.engine.dependencies import module_digest
from isingbench.bench.engine.jobs import Announce
from isingbench.bench.engine.sandbox import THREADS
from isingbench.bench.engine.shipping import open_parcel
from isingbench.bench.engine.trials import Stream, result_key, score_trials
from isingbench.bench.estimators.intervals import quantile
from isingbench.bench.manifest import hardware
from isingbench.datasets.draws import Source
from isingbench.datasets.samples import Batch
from isingbench.methods.contract import Method, read_only

_FEWEST_CALLS, _MOST_CALLS = 7, 101
_SECONDS = 0.3


def prepared_call(method: Method, source: Source, trial: int = 0) -> Callable[[], Any]:
    """One trial's work with its data ready as arrays. A batched method pays for packing them."""
    before, after, _ = source.draw(range(trial, trial + 1))
    first, second = (read_only(each[0]) if isinstance(each, Batch) else each for each in (before, after))
    if method.takes != "one sample":
        return lambda: method(first, second)
    return lambda: [method(x) for x in (first, second) if isinstance(x, np.ndarray)]


@dataclass(frozen=True)
class TimingJob:
    stream: Stream

    @property
    def key(self) -> str:
        return result_key(module_digest(__name__), self.stream.key, hardware())

    def run(self, announce: Announce) -> dict[str, float]:
        method, source = open_parcel(self.stream.parcel), self.stream.source
        announce(range(1))
        score_trials(method, source, range(1))  # an answer that breaks the contract is not worth timing
        prepared_call(method, source)()
        seconds: list[float] = []
        started = perf_counter()
        while len(seconds) < _FEWEST_CALLS or (len(seconds) < _MOST_CALLS and perf_counter() - started < _SECONDS):
            trial = len(seconds) + 1  # fresh rows each time: nothing is learnt from the call before
            announce(range(trial, trial + 1))
            call = prepared_call(method, source, trial)
            before = perf_counter()
            call()
            seconds.append(perf_counter() - before)
        announce(range(1))
        call = prepared_call(method, source)
        tracemalloc.start()
        try:
            call()
            peak = tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()
        median = quantile(np.array(seconds), (len(seconds) + 1) // 2, 0.5)
        return {**median.columns("seconds"), "peak_bytes": peak, "threads": THREADS}
