"""How many rows any method needs, for an ensemble of independent blocks of which some change."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.special import ndtri, rel_entr

from isingbench.bench.estimators.intervals import Interval, Z
from isingbench.datasets._support.arrays import Floats
from isingbench.datasets._support.compiling import kernel
from isingbench.datasets._support.errors import InputError
from isingbench.datasets.blocks import Ensemble
from isingbench.datasets.instance import Instance

MAX_N = 2**62
BAYES_TRIALS = 20_000
MAX_BAYES_WORK = 4_000_000  # copies × changed
_QUANTILES = 2**18


@dataclass(frozen=True)
class Limit:
    """No method reaches the problem's risk with fewer than `n` rows. `bayes` is simulated, so has an interval."""

    n: int
    low: int
    high: int


def le_cam(scenario: Instance) -> Limit:
    """For `gof`: the largest n with 1 + χ² ≤ 3 between P and the mixture of changes."""
    ensemble = _ensemble(scenario)
    return _exactly(_last(lambda n: _log_second_moment(ensemble, n) <= math.log(3)))


def le_cam_risk(scenario: Instance, n: int) -> float:
    return max(0.0, 1 - math.sqrt(max(0.0, _log_second_moment(_ensemble(scenario), n)) / 2))


def fano(scenario: Instance) -> Limit:
    """For `eof`: the largest n at which success with chance 7/8 is ruled out."""
    return _exactly(_last(lambda n: _rules_out(scenario, n, 7 / 8)))


def fano_risk(scenario: Instance, n: int) -> float:
    steps = 2**16
    return _last(lambda step: step <= steps and _rules_out(scenario, n, 1 - step / steps)) / steps


def bayes(scenario: Instance, trials: int | None = None, rng: int = 0) -> Limit:
    """For `gof`: the least n at which the best test against the mixture of changes has risk 1/4."""
    risk = _BayesRisk(_ensemble(scenario), trials, rng)
    low, high = le_cam(scenario).n, None
    guess = max(1, min(3 * low, MAX_N))
    # The simulation's draws are shared between values of n, so its risk is smooth and secant steps converge.
    for _ in range(30):
        value = risk(guess).value
        low, high = (guess, high) if value > 1 / 4 else (low, guess)
        if (high is not None and high - low <= max(1, low // 200)) or low == MAX_N:
            break
        step = (_separation(1 / 4) / _separation(value)) ** 1.5
        aim = round(guess * step * (1.002 if value > 1 / 4 else 0.998))
        guess = min(max(aim, low + 1), MAX_N if high is None else high - 1)
    n = high or MAX_N
    at, nearby = risk(n), min(MAX_N, max(n + 1, round(1.2 * n)))
    slope = max(1e-3, at.value - risk(nearby).value) / max(1, nearby - n)
    margin = (at.high - at.value) / slope
    return Limit(n, max(1, math.floor(n - margin)), min(MAX_N, math.ceil(n + margin)))


def bayes_risk(scenario: Instance, sizes: Sequence[int], trials: int | None = None, rng: int = 0) -> list[Interval]:
    """E_P min(1, L) at each n: no test has a lower risk."""
    return list(map(_BayesRisk(_ensemble(scenario), trials, rng), sizes))


def bayes_is_feasible(ensemble: Ensemble) -> bool:
    return ensemble.copies * ensemble.changed <= MAX_BAYES_WORK and ensemble.copies <= 20_000


def _ensemble(scenario: Instance) -> Ensemble:
    if scenario.ensemble is None:
        raise InputError("Limits apply to the widget datasets and to deletions in a forest of equal weights.")
    return scenario.ensemble


def _exactly(n: int) -> Limit:
    return Limit(n, n, n)


def _last(holds: Callable[[int], bool]) -> int:
    """The largest n from 1 at which a condition that only ever turns false still holds; 0 if none."""
    low, high = 0, 1
    while high < MAX_N and holds(high):
        low, high = high, 2 * high
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if holds(middle) else (low, middle)
    return low


@lru_cache(maxsize=4)
def _overlaps(ensemble: Ensemble) -> tuple[Floats, Floats]:
    """How many changed blocks two alternatives can share, and the log chance of each count."""
    from scipy.stats import hypergeom  # slow to import, and the driver needs none of it

    m, t = ensemble.copies, ensemble.changed
    shared = np.arange(max(0, 2 * t - m), t + 1.0)
    return shared, hypergeom.logpmf(shared, m, t, t)


def _log_second_moment(ensemble: Ensemble, n: int) -> float:
    shared, log_chances = _overlaps(ensemble)
    return float(np.logaddexp.reduce(log_chances + shared * (n * math.log1p(ensemble.block.chi_square))))


def _rules_out(scenario: Instance, n: int, success: float) -> bool:
    ensemble = _ensemble(scenario)
    block, t = ensemble.block, ensemble.changed
    shared, log_chances = _overlaps(ensemble)
    log_share = float(np.logaddexp.reduce(log_chances[shared >= t - (scenario.s - 1) / (2 * block.changed_edges)]))
    share = math.exp(log_share)  # of the alternatives that one answer can suit
    if success <= share or share > 1 - 1e-12:
        return False
    kl = success * (math.log(success) - log_share) + rel_entr(1 - success, 1 - share)
    log_chi_square = np.logaddexp(0, 2 * math.log(success - share) - log_share - math.log1p(-share))
    return bool(kl > n * t * block.kl or log_chi_square > n * t * math.log1p(block.chi_square))


def _separation(risk: float) -> float:
    return float(-ndtri(min(max(risk, 0.01), 0.8) / 2))


class _BayesRisk:
    def __init__(self, ensemble: Ensemble, trials: int | None, rng: int) -> None:
        if not bayes_is_feasible(ensemble):
            raise InputError(f"The limit bayes needs copies × changed to be at most {MAX_BAYES_WORK:,}.")
        self._ensemble, self._rng = ensemble, rng
        trials = trials or max(500, min(BAYES_TRIALS, 4_000_000 // ensemble.copies))
        self._picks = np.random.default_rng(rng).integers(_QUANTILES, size=(ensemble.copies, trials), dtype=np.uint32)

    def __call__(self, n: int) -> Interval:
        overlap = np.minimum(1, _mean_products(self._block_ratios(n), self._ensemble.changed))
        value, half = float(overlap.mean()), float(Z * overlap.std() / math.sqrt(len(overlap)))
        return Interval(value, max(0.0, value - half), min(1.0, value + half))

    def _block_ratios(self, n: int) -> Floats:
        """(copies, trials): each block's likelihood ratio on n rows from P."""
        from scipy.stats import binom

        block = self._ensemble.block
        chances = np.exp(block.log_probabilities)
        if len(chances) == 2 and n < 10**7:  # a table of binomial quantiles is many times quicker than drawing
            counts = np.arange(n + 1.0)
            mass = binom.pmf(counts, n, chances[0] / chances.sum())
            repeats = np.diff(np.round(np.cumsum(mass) / mass.sum() * _QUANTILES).astype(int), prepend=0)
            counts, repeats = counts[repeats > 0], repeats[repeats > 0]
            ratios = np.exp(counts * block.log_ratios[0] + (n - counts) * block.log_ratios[1])
            return np.asarray(np.repeat(ratios, repeats).take(self._picks, mode="clip"))
        rng, order = (np.random.default_rng(self._rng), np.argsort(chances))  # the last class takes the remainder
        draws = (rng.multinomial(n, chances[order] / chances.sum(), len(row)) for row in self._picks)
        return np.exp([counts @ block.log_ratios[order] for counts in draws])


@kernel(fastmath=True)
def _mean_products(ratios: Floats, t: int) -> Floats:
    """For each column, the mean over all t-subsets of its product.

    Every running value is such a mean, with expectation 1 under P, so none can overflow.
    """
    m, trials = ratios.shape
    result, width = np.empty(trials), 128
    means = np.empty((t + 1, width))
    for start in range(0, trials, width):
        count = min(width, trials - start)
        for k in range(t + 1):
            for at in range(count):
                means[k, at] = k == 0
        for j in range(1, m + 1):
            ratio = ratios[j - 1, start : start + count]
            for k in range(min(j, t), max(0, t - (m - j) - 1), -1):
                chosen, without, fewer = k / j, means[k], means[k - 1]
                for at in range(count):
                    without[at] = (1 - chosen) * without[at] + chosen * ratio[at] * fewer[at]
        for at in range(count):
            result[start + at] = means[t, at]
    return result
