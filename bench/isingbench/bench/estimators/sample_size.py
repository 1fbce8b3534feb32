"""The least n at which a noisy risk reaches its target.

A cheap search on one set of trials finds the neighbourhood. Fresh trials then measure the risk on both sides,
until it is clearly above the target at one n and clearly below at another. The interval holds every n whose
risk cannot be told from the target, so a flat or jagged risk widens it.
"""

import math
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from statistics import NormalDist

from isingbench.bench.estimators.intervals import Interval

Measure = Callable[[int, int, str], Awaitable[Interval]]  # of n, trials and the stage

_START = 64
_STEPS_PER_DOUBLING = 16  # searches that end near each other ask for the same n, and share trials


@dataclass(frozen=True)
class SampleSize:
    """`n` and `high` are None where they lie past n_max."""

    n: int | None
    low: int
    high: int | None


async def least_n(measure: Measure, target: float, trials: int, n_max: int, fewest_trials: int = 40) -> SampleSize:
    async def glance(n: int) -> Interval:
        """As few trials as tell this n's side of the target."""
        count, most = min(trials, fewest_trials), min(trials, max(fewest_trials, trials // 4))
        while (risk := await measure(n, count, "search")).low <= target < risk.high and count < most:
            count = min(most, 3 * count)
        return risk

    seen = {(n := min(_START, n_max)): await glance(n)}
    while seen[n].value > target and n < n_max:
        seen[n] = await glance(n := min(2 * n, n_max))
    if seen[n].low > target:
        return SampleSize(None, n_max, None)
    while (n := min(seen)) > 1 and seen[n].value <= target:
        seen[n // 2] = await glance(n // 2)
    guess = _crossing({n: risk.value for n, risk in seen.items()}, target) or n_max
    if (middle := _on_grid(guess, n_max)) not in seen:
        seen[middle] = await glance(middle)
        guess = _crossing({n: risk.value for n, risk in seen.items()}, target) or n_max
    return await _confirm(measure, target, trials, n_max, guess)


async def _confirm(measure: Measure, target: float, trials: int, n_max: int, guess: float) -> SampleSize:
    risks: dict[int, Interval] = {}

    async def visit(n: int) -> None:
        if n not in risks:
            risks[n] = await measure(n, trials, "final")

    # Near the target, a test's risk resolves n to about this ratio.
    first_step = math.exp(min(0.5, 6 / math.sqrt(trials)))
    await visit(_on_grid(guess / first_step, n_max))
    await visit(_on_grid(guess * first_step, n_max))
    step = first_step
    while (n := min(risks)) > 1 and risks[n].low <= target:
        await visit(min(n - 1, _on_grid(n / step, n_max)))
        step = min(step**1.5, 4)
    step = first_step
    while (n := max(risks)) < n_max and risks[n].high > target:
        await visit(max(n + 1, _on_grid(n * step, n_max)))
        step = min(step**1.5, 4)

    # A steep or distant crossing leaves a wide gap, across which interpolation is not to be trusted.
    while (found := _crossing({n: risk.value for n, risk in risks.items()}, target)) is not None:
        below, above = max((n for n in risks if n < found), default=0), min(n for n in risks if n >= found)
        gap = risks[below].value - risks[above].value if below else 0.0
        if above - below <= 1 or gap < 1.5 * (
            risks[above].high - risks[above].low + risks[below].high - risks[below].low
        ):
            break
        margin = (above - below) // 4
        await visit(min(max(round(found), below + max(1, margin)), above - max(1, margin)))

    low = _crossing({n: risk.low for n, risk in risks.items()}, target)
    high = _crossing({n: risk.high for n, risk in risks.items()}, target, last=True)
    least = n_max if low is None else math.floor(low)
    return SampleSize(None if found is None else math.ceil(found), least, None if high is None else math.ceil(high))


def _on_grid(n: float, n_max: int) -> int:
    return min(n_max, max(1, round(2 ** (round(math.log2(n) * _STEPS_PER_DOUBLING) / _STEPS_PER_DOUBLING))))


def _crossing(risks: dict[int, float], target: float, last: bool = False) -> float | None:
    """Where the risk first comes down to the target, or does so for the `last` time. None if it does not."""
    sizes = sorted(risks)
    reached = [risks[n] <= target for n in sizes]
    if not (reached[-1] if last else any(reached)):
        return None
    falls = [at for at in range(len(sizes)) if reached[at] and (at == 0 or not reached[at - 1])]
    at = falls[-1 if last else 0]
    if at == 0:
        return sizes[0]
    # A test's risk is close to 2Φ(−c√n), which is a straight line on these scales.
    above, below, goal = (
        NormalDist().inv_cdf(min(max(risk, 1e-3), 1.99) / 2)
        for risk in (risks[sizes[at - 1]], risks[sizes[at]], target)
    )
    share = (above - goal) / (above - below) if above > below else 1.0
    root = math.sqrt(sizes[at - 1]) * (1 - share) + math.sqrt(sizes[at]) * share
    return min(max(root**2, sizes[at - 1] + 1e-6), sizes[at])
