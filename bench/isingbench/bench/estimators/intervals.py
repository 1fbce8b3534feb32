"""95% intervals for the quantities that trials estimate."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaincinv, stdtrit

Z = 1.959964
_UNSEEN = 1.5  # trials: values that all agree may still hide about twice this many at an extreme


@dataclass(frozen=True)
class Interval:
    value: float
    low: float
    high: float

    def __add__(self, other: "Interval") -> "Interval":
        """The sum of two independent estimates: each side's distances add in squares (Newcombe)."""
        value = self.value + other.value
        low = value - math.hypot(self.value - self.low, other.value - other.low)
        return Interval(value, max(0.0, low), value + math.hypot(self.high - self.value, other.high - other.value))

    def columns(self, name: str) -> dict[str, float]:
        return {name: self.value, f"{name}_low": self.low, f"{name}_high": self.high}


def proportion(events: NDArray[np.bool_]) -> Interval:
    """Wilson's interval."""
    return _wilson(int(np.count_nonzero(events)), len(events))


@lru_cache(maxsize=2**14)
def _wilson(count: int, trials: int) -> Interval:
    from scipy.stats import binomtest

    share = count / trials
    low, high = binomtest(count, trials, share).proportion_ci(method="wilson")
    return Interval(share, min(share, float(low)), max(share, float(high)))


def mean_share(graphs: Sequence[NDArray[Any]]) -> Interval:
    """The mean of values from 0 to 1, given as one array for each graph.

    It is Clopper and Pearson's interval on as many coin tosses as would give the same variance (Korn and Graubard
    1998). A few graphs often miss a rare kind that lies far from the rest. So as far as those seen differ among
    themselves, it also leaves room for one more graph at either extreme.
    """
    values = np.concatenate(graphs).astype(np.float64)
    if len(graphs) == 1 and np.isin(values, (0, 1)).all():
        return proportion(values == 1)
    share, trials = float(values.mean()), len(values)
    spread = share * (1 - share)
    within = values.var() / trials
    tosses, unseen = max(trials, spread / (within + (_UNSEEN / trials) ** 2)), 0.0
    if len(graphs) > 1 and (between := _variance_between(graphs)):
        tosses = min(tosses, spread / between * (Z / stdtrit(len(graphs) - 1, 0.975)) ** 2)
        unseen = math.sqrt(max(0.0, 1 - within / between)) / len(graphs)
    heads, tails = tosses * share, tosses * (1 - share)
    low = betaincinv(heads, tails + 1, 0.025) if heads else 0.0
    high = betaincinv(heads + 1, tails, 0.975) if tails else 1.0
    below, above = math.hypot(share - low, unseen * share), math.hypot(high - share, unseen * (1 - share))
    return Interval(share, max(0.0, share - below), min(1.0, share + above))


def mean(graphs: Sequence[NDArray[Any]]) -> Interval:
    """Student's interval: between the graphs if there are several, and never narrower than between trials."""
    values = np.concatenate(graphs).astype(np.float64)
    if len(values) < 2:
        return Interval(float(values[0]), math.nan, math.nan)
    half_width = stdtrit(len(values) - 1, 0.975) * values.std(ddof=1) / math.sqrt(len(values))
    if len(graphs) > 1:
        half_width = max(half_width, stdtrit(len(graphs) - 1, 0.975) * math.sqrt(_variance_between(graphs)))
    return Interval(value := float(values.mean()), float(value - half_width), float(value + half_width))


def _variance_between(graphs: Sequence[NDArray[Any]]) -> float:
    """Of the mean over all trials, when each graph's trials are a cluster."""
    sums, counts = np.array([(values.sum(dtype=np.float64), len(values)) for values in graphs]).T
    residuals = sums - counts * sums.sum() / counts.sum()
    return float(residuals @ residuals * len(graphs) / (len(graphs) - 1) / counts.sum() ** 2)


def paired_difference(first: Sequence[NDArray[Any]], second: Sequence[NDArray[Any]]) -> Interval:
    """The mean of first − second over the graphs and trials that both ran."""
    graphs = [a[: len(b)].astype(np.int8) - b[: len(a)].astype(np.int8) for a, b in zip(first, second, strict=False)]
    differences = np.concatenate(graphs)
    padded = np.append(differences, np.array([1, 1, -1, -1], np.int8))  # so that a few equal differences prove nothing
    half_width = Z * padded.std() / math.sqrt(len(padded))
    value, centre = float(differences.mean()), float(padded.mean())
    between = mean(graphs) if len(graphs) > 1 else Interval(value, value, value)
    return Interval(value, min(between.low, centre - half_width), max(between.high, centre + half_width))


def quantile(values: NDArray[np.float64], rank: int, share: float) -> Interval:
    """The `rank`-th smallest value, between the order statistics that bracket the `share` quantile."""
    half_width = math.ceil(Z * math.sqrt(len(values) * share * (1 - share)))
    ranks = np.clip([rank, rank - half_width, rank + half_width], 1, len(values)) - 1
    return Interval(*map(float, np.partition(values, ranks)[ranks]))
