"""Time, peak memory and fixed-seed risk of everything in the registries, commit by commit."""

import tracemalloc

from isingbench.bench.timing_cases import fixed_seed_risk, timing_cases
from isingbench.methods import METHODS, NotApplicable


class Calls:
    params = (list(timing_cases()),)
    param_names = ("case",)
    timeout = 180
    rounds = 1
    repeat = (5, 10, 1.0)

    def setup(self, case: str) -> None:
        try:
            self.call = timing_cases()[case]()
        except (KeyError, NotApplicable) as error:  # asv's way to skip a case that this commit lacks
            raise NotImplementedError from error

    def time_call(self, case: str) -> None:
        self.call()

    def track_peak_bytes(self, case: str) -> int:
        """Of one warm call. The process's own peak would be the compiler's."""
        tracemalloc.start()
        self.call()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    track_peak_bytes.unit = "bytes"  # type: ignore[attr-defined]


class Risks:
    params = (METHODS.names(),)
    param_names = ("method",)
    timeout = 300
    unit = "risk"

    def setup(self, method: str) -> None:
        if method not in METHODS.names():
            raise NotImplementedError

    def track_risk(self, method: str) -> float:
        return fixed_seed_risk(method)
