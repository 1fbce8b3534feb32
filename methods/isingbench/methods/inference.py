"""What a method reports about two groups of a user's data, and how that is calibrated."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from isingbench.datasets.samples import Floats, Integers

MAX_RESAMPLES = 1_000_000

SAME_MODEL = "the rows come from the given model, with its weights and fields"
SAME_COUPLINGS = "the two groups have the same couplings; how often each item occurs may differ"
SAME_COUPLINGS_NO_FIELDS = "the two groups have the same couplings, and every item occurs half of the time"
SAME_DISTRIBUTION = "the two groups have the same distribution, including how often each item occurs"


@dataclass(frozen=True, eq=False)
class Resampling:
    """How to calibrate a comparison."""

    rng: np.random.Generator
    resamples: int
    level: float
    # For repeated measures: a code from 0 for each row's subject, the first group's rows first.
    subjects: Integers | None = None


@dataclass(frozen=True, eq=False)
class PValue:
    value: float
    null: str  # the hypothesis that it tests, as one of the sentences above
    resamples: int = 0  # 0 for a closed form

    @classmethod
    def counted(cls, statistic: float, resampled: Floats, null: str) -> "PValue":
        """From resampled statistics. It counts the observed one too, so it is never 0."""
        ties = 1e-9 * max(1.0, abs(statistic))  # rounding must not break a tie in favour of rejecting
        return cls(
            (1 + int((resampled >= statistic - ties).sum())) / (1 + len(resampled)), null, len(resampled)
        )

    @property
    def error(self) -> float:
        """The Monte Carlo standard error."""
        return float(np.sqrt(self.value * (1 - self.value) / self.resamples)) if self.resamples else 0.0


@dataclass(frozen=True, eq=False)
class Result:
    """The outcome of a test. A larger `statistic` means more changed."""

    method: str
    statistic: float
    calibration: PValue

    @property
    def pvalue(self) -> float:
        return self.calibration.value

    @property
    def pvalue_error(self) -> float:
        return self.calibration.error

    @property
    def null(self) -> str:
        """The hypothesis that `pvalue` tests."""
        return self.calibration.null


@dataclass(frozen=True, eq=False)
class Uncertainty:
    """Edge-wise inference. Each array has one entry a pair, in the order of `np.triu_indices(p, 1)`."""

    z: Floats
    low: Floats
    high: Floats
    pvalue: Floats
    adjusted: Floats
    adjustment: str  # in words, what `adjusted`, `low` and `high` control


@dataclass(frozen=True, eq=False)
class Inference:
    """A method's own account. Arrays have one entry a pair, in the order of `np.triu_indices(p, 1)`."""

    statistic: float
    change: Floats  # second minus first, on the ±1 scale
    selected: NDArray[np.bool_]
    pvalue: PValue | None = None  # without one, `compare` permutes rows
    uncertainty: Uncertainty | None = None
