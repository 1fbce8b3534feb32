"""95% intervals for the quantities that trials estimate."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Z = 1.959964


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
    n, share = len(events), np.count_nonzero(events) / len(events)
    centre = (share + Z**2 / (2 * n)) / (1 + Z**2 / n)
    half = Z * math.sqrt(share * (1 - share) / n + Z**2 / (4 * n**2)) / (1 + Z**2 / n)
    return Interval(share, min(share, max(0.0, centre - half)), max(share, min(1.0, centre + half)))


def paired_difference(first: NDArray[Any], second: NDArray[Any]) -> Interval:
    """The mean of first − second over the trials that both ran."""
    n = min(len(first), len(second))
    differences = first[:n].astype(np.int8) - second[:n].astype(np.int8)
    padded = np.append(differences, np.array([1, 1, -1, -1], np.int8))  # so that a few equal differences prove nothing
    half = Z * padded.std() / math.sqrt(len(padded))
    value, centre = float(differences.mean()), float(padded.mean())
    return Interval(value, min(value, centre - half), max(value, centre + half))


def quantile(values: NDArray[np.float64], rank: int, share: float) -> Interval:
    """The `rank`-th smallest value, between the order statistics that bracket the `share` quantile."""
    half_width = math.ceil(Z * math.sqrt(len(values) * share * (1 - share)))
    ranks = np.clip([rank, rank - half_width, rank + half_width], 1, len(values)) - 1
    return Interval(*map(float, np.partition(values, ranks)[ranks]))
