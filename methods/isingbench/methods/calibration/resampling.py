"""P-values and simultaneous intervals from resampled statistics."""

import math
from dataclasses import dataclass, replace

import numpy as np

from isingbench.datasets._support.arrays import Floats, Integers
from isingbench.datasets._support.errors import number, whole_number
from isingbench.datasets._support.pairs import all_pairs
from isingbench.methods.findings import Findings

MAX_RESAMPLES = 1_000_000

SAME_MODEL = "the rows come from the given model, with its weights and fields"
SAME_COUPLINGS = "the two groups have the same couplings; how often each item occurs may differ"
SAME_DISTRIBUTION = "the two groups have the same distribution, including how often each item occurs"


def same_couplings(fields: bool) -> str:
    return SAME_COUPLINGS if fields else "the two groups have the same couplings, and neither has fields"


@dataclass(frozen=True, eq=False)
class Resampling:
    """The settings for a method's own p-value and intervals.

    Attributes
    ----------
    rng : numpy.random.Generator
    resamples : int
        How many resamples to take, if the method resamples.
    level : float
        The error to hold: for the test, for naming edges, and for the intervals.
    subjects : ndarray or None
        For repeated measures: a code from 0 for each row's subject, the first group's rows first.
    """

    rng: np.random.Generator
    resamples: int
    level: float
    subjects: Integers | None = None

    def __post_init__(self) -> None:
        whole_number("resamples", self.resamples, 1, MAX_RESAMPLES)
        number("level", self.level, 0, 1)


def exceedances(statistics: Floats, resampled: Floats) -> Floats:
    """The resampling p-value of each statistic. It counts the observed one too, so it is never 0."""
    ties = 1e-9 * np.maximum(1, np.abs(statistics))  # rounding must not break a tie in favour of rejecting
    return np.asarray(
        (1 + len(resampled) - np.searchsorted(np.sort(resampled), statistics - ties)) / (1 + len(resampled))
    )


def calibrated(findings: Findings, resampled: Floats, null: str, paired: bool = False) -> Findings:
    """One trial's findings, with the p-value of their score among the `resampled` ones."""
    pvalue = float(exceedances(np.array([findings.score]), resampled)[0])
    return replace(findings, pvalue=pvalue, null=null, resamples=len(resampled), paired=paired)


def simultaneous(
    p: int, change: Floats, error: Floats, largest: Floats, level: float, confirming: Floats | None = None
) -> Findings:
    """Family-wise inference, from resampled values of the largest |z|. An infinite `error` means no information.

    An edge must also pass a second test with the |z| of `confirming`. If it does not, its interval holds 0.
    """
    from scipy.special import ndtr

    rank = min(len(largest), math.ceil((1 - level) * (len(largest) + 1) - 1e-9))
    half_width, size = max(np.sort(largest)[rank - 1], 1e-9) * error, np.abs(change / error)
    low, high, adjusted = (
        change - half_width,
        change + half_width,
        np.maximum(2 * ndtr(-size), exceedances(size, largest)),
    )
    if confirming is not None:
        second = exceedances(confirming, largest)
        low, high = np.where(second > level, (np.minimum(low, 0), np.maximum(high, 0)), (low, high))
        adjusted = np.maximum(adjusted, second)
    return Findings(
        edges=all_pairs(p)[adjusted <= level],
        change=change,
        error=error,
        low=low,
        high=high,
        adjusted=adjusted,
        adjustment=f"family-wise error {level:g}",
    )
