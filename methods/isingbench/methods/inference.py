"""What a method reports about two groups of a user's data, and how that is calibrated."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from isingbench.datasets._support.arrays import Floats, Integers
from isingbench.datasets._support.errors import number, whole_number

MAX_RESAMPLES = 1_000_000

SAME_MODEL = "the rows come from the given model, with its weights and fields"
SAME_COUPLINGS = "the two groups have the same couplings; how often each item occurs may differ"
SAME_DISTRIBUTION = "the two groups have the same distribution, including how often each item occurs"


def same_couplings(fields: bool) -> str:
    return SAME_COUPLINGS if fields else "the two groups have the same couplings, and neither has fields"


def exceedances(statistics: Floats, resampled: Floats) -> Floats:
    """The resampling p-value of each statistic. It counts the observed one too, so it is never 0."""
    ties = 1e-9 * np.maximum(1, np.abs(statistics))  # rounding must not break a tie in favour of rejecting
    return np.asarray(
        (1 + len(resampled) - np.searchsorted(np.sort(resampled), statistics - ties)) / (1 + len(resampled))
    )


@dataclass(frozen=True, eq=False)
class Resampling:
    """How to calibrate a comparison."""

    rng: np.random.Generator
    resamples: int
    level: float
    # For repeated measures: a code from 0 for each row's subject, the first group's rows first.
    subjects: Integers | None = None

    def __post_init__(self) -> None:
        whole_number("resamples", self.resamples, 1, MAX_RESAMPLES)
        number("level", self.level, 0, 1)


@dataclass(frozen=True, eq=False)
class PValue:
    value: float
    null: str  # the hypothesis that it tests, as one of the sentences above
    resamples: int = 0  # 0 for a closed form
    allows_pairs: bool = False  # whether it heeds `Resampling.subjects`

    @classmethod
    def counted(cls, statistic: float, resampled: Floats, null: str, allows_pairs: bool = False) -> "PValue":
        return cls(float(exceedances(np.array([statistic]), resampled)[0]), null, len(resampled), allows_pairs)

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

    def confirmed(self, adjusted: Floats, level: float) -> "Uncertainty":
        """An edge must also pass a second test with these adjusted p-values. If it does not, its interval holds 0."""
        doubted = adjusted > level
        low, high = (
            np.where(doubted, np.minimum(self.low, 0), self.low),
            np.where(doubted, np.maximum(self.high, 0), self.high),
        )
        return replace(self, adjusted=np.maximum(self.adjusted, adjusted), low=low, high=high)


@dataclass(frozen=True, eq=False)
class Inference:
    """A method's own account. Arrays have one entry a pair, in the order of `np.triu_indices(p, 1)`."""

    statistic: float
    change: Floats  # second minus first, on the ±1 scale
    selected: NDArray[np.bool_]
    pvalue: PValue | None = None  # without one, `compare` permutes rows
    uncertainty: Uncertainty | None = None


def simultaneous(change: Floats, error: Floats, largest: Floats, level: float) -> Uncertainty:
    """Family-wise inference, from resampled values of the largest |z|. An infinite `error` means no information."""
    from scipy.special import ndtr

    rank = min(len(largest), math.ceil((1 - level) * (len(largest) + 1) - 1e-9))
    reach = max(np.sort(largest)[rank - 1], 1e-9) * error
    z = change / error
    raw = 2 * ndtr(-np.abs(z))
    adjusted = np.maximum(raw, exceedances(np.abs(z), largest))
    return Uncertainty(z, change - reach, change + reach, raw, adjusted, f"family-wise error {level:g}")
