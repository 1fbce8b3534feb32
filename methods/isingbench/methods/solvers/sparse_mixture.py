"""The likelihood ratio of "each pair changed, independently, with a small prior probability"."""

import math
from dataclasses import dataclass

import numpy as np

from isingbench.datasets._support.arrays import Counts, Floats
from isingbench.datasets._support.compiling import kernel
from isingbench.methods.solvers.primitives import VECTOR_MATH, vector_exp

_NO_CHANCES = np.empty(0)
_RUN = 128  # factors under one logarithm
_LARGE = 5.0  # a log ratio above this gets a logarithm of its own; below, a run cannot overflow


@dataclass(frozen=True, eq=False)
class Terms:
    """Pair e changes with prior probability π·shares[e], below 1.

    Its likelihood ratio is R = exp(slopes[e]·value − offsets[e]).
    """

    slopes: Floats
    offsets: Floats
    shares: Floats
    chances: Floats  # the values of π

    @classmethod
    def of(
        cls, slopes: Floats | float, offsets: Floats | float, shares: Floats | float, chances: Floats = _NO_CHANCES
    ) -> "Terms":
        first, second, third = (np.array(each, float) for each in np.broadcast_arrays(slopes, offsets, shares))
        return cls(first, second, third, chances)

    def log_products(self, values: Floats | Counts) -> Floats:
        """(trials, chances): Σ_e log(1 + π·shares[e]·(R_e − 1)), from (trials, pairs) values."""
        products = np.zeros((len(values), len(self.chances)))
        _log_products(
            np.ascontiguousarray(values, float), self.slopes, self.offsets, self.shares, self.chances, products
        )
        return products

    def log_mean(self, values: Floats | Counts) -> Floats:
        """(trials,): the log likelihood ratio of "exactly one changed", with priors in proportion to `shares`."""
        log_ratios = values * self.slopes - self.offsets
        top = log_ratios.max(axis=1)
        ratios = np.exp(log_ratios - top[:, None], dtype=np.float32)
        return np.asarray(top + np.log(ratios @ (self.shares / self.shares.sum())))


@dataclass(frozen=True, eq=False)
class Cumulants:
    """The third and fourth cumulants of standardised scores. Rare items make them far from normal."""

    third: Floats
    fourth: Floats

    def log_mean_exp(self, step: Floats | float) -> Floats:
        """log E exp(step·z), for the sum of rare jumps up and down that has these cumulants."""
        jump = np.sqrt(np.maximum(np.maximum(self.fourth, self.third**2), 1e-4))
        size = np.clip(jump * step, -20, 20)
        growth = np.exp(size)
        return np.asarray(
            ((growth + 1 / growth) / 2 - 1 + self.third / jump * ((growth - 1 / growth) / 2 - size)) / jump**2
        )


def overlap_of(covariance: Floats) -> float:
    """The variance of the sum of their squared z-scores, over that for independent variables. For pairs, square it."""
    deviations = np.sqrt(np.maximum(covariance.diagonal(), 1e-9))
    return float(((covariance / np.outer(deviations, deviations)) ** 2).sum()) / len(covariance)


def tempering(inflation: float) -> float:
    """What to divide a product's logarithm by, if its variance is this many times too large.

    A product treats its features as independent. Where they are far from it, it would drown the other terms.
    """
    return max(1.0, inflation / 1.5)  # sparse graphs stay below 1.5, and lose nothing


def shrinking(most: float, least: float, ratio: float = 2.0) -> Floats:
    """most, most/ratio, ... down to about `least`."""
    return most / ratio ** np.arange(1 + max(0, round(math.log(most / least, ratio))))


def log_mean_exp(values: Floats) -> Floats:
    """log(mean(exp(values))) of each row."""
    top = values.max(axis=1)
    return np.asarray(top + np.log(np.exp(values - top[:, None]).mean(axis=1)))


@kernel(fastmath=VECTOR_MATH)
def _log_products(
    values: Floats, slopes: Floats, offsets: Floats, shares: Floats, chances: Floats, products: Floats
) -> None:
    excess, running = np.empty(_RUN), np.empty(len(chances))
    for trial in range(len(values)):
        totals = products[trial]
        for at in range(len(chances)):
            running[at] = 1
        for start in range(0, len(slopes), _RUN):
            run, large = values[trial, start : start + _RUN], 0
            slope, offset, share = slopes[start:], offsets[start:], shares[start:]
            for e in range(len(run)):
                log_ratio = slope[e] * run[e] - offset[e]
                bounded = 0.0 if log_ratio > _LARGE else log_ratio if log_ratio > -40 else -40.0
                excess[e] = share[e] * (vector_exp(bounded) - 1) * (log_ratio <= _LARGE)
                large += log_ratio > _LARGE
            for e in range(len(run) if large else 0):
                log_ratio = slope[e] * run[e] - offset[e]
                if log_ratio > _LARGE and share[e] > 0:
                    inverse = math.exp(-log_ratio)
                    for at in range(len(chances)):
                        chance = chances[at] * share[e]
                        totals[at] += log_ratio + math.log(chance + (1 - chance) * inverse)
            for at in range(len(chances)):
                chance, product = chances[at], running[at]
                for e in range(len(run)):
                    product *= 1 + chance * excess[e]
                if not 1e-200 < product < 1e50:
                    totals[at] += math.log(product)
                    product = 1.0
                running[at] = product
        for at in range(len(chances)):
            totals[at] += math.log(running[at])
