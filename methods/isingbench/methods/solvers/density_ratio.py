"""KLIEP's loss, L(δ) = −δ·mean_Q ψ + log mean_P exp(δ·ψ), and its penalised minimum.

δ is a symmetric matrix over the nodes and one more that is always +1, so a field is a pair with that node.
Features exist only for a working set of pairs; the full gradient is a weighted Gram matrix.
"""

import math
from dataclasses import dataclass

import numpy as np

from isingbench.datasets._support.arrays import Floats, Integers
from isingbench.datasets._support.errors import InputError
from isingbench.datasets._support.graphs import dense_couplings
from isingbench.datasets.samples import Samples
from isingbench.methods.solvers.primitives import NotConverged, minimise_quadratic

TOLERANCE = 1e-6  # on the gradient
MAX_WORKING_SET = 4000
_NEWTON_STEPS = 200


class Unbounded(InputError):
    def __init__(self) -> None:
        super().__init__(
            "KLIEP's loss has no minimum: no reweighting of the first group's rows comes within the penalty "
            "of the second group's moments. Use a larger penalty, or more rows."
        )


@dataclass(frozen=True, eq=False)
class Solution:
    pairs: Integers  # (k, 2) with i < j: the working set
    values: Floats
    weights: Floats  # r, on P's rows; they sum to 1
    gradient: Floats  # of L, for every pair, as a matrix

    def matrix(self) -> Floats:
        return dense_couplings(len(self.gradient), self.pairs, self.values)


class DensityRatio:
    def __init__(self, first: Samples, second: Samples) -> None:
        self.spins = first.by_node(constant=True)
        self.n_first, self.n_second = first.n, second.n
        self.target = second.moments()
        uniform = np.full(first.n, 1 / first.n)
        self.origin = Solution(np.empty((0, 2), np.int64), np.empty(0), uniform, first.moments() - self.target)

    def errors(self, at: Solution) -> Floats:
        """γ: the standard error of each entry of the gradient."""
        second = np.maximum(1 - self.target**2, 1 / self.n_second) / max(1, self.n_second - 1)
        squares = self.n_first * (at.weights @ at.weights)
        return np.sqrt(second + np.maximum(squares - (at.gradient + self.target) ** 2, 0) / max(1, self.n_first - 1))

    def features(self, pairs: Integers) -> Floats:
        return (self.spins[pairs[:, 0]] * self.spins[pairs[:, 1]]).astype(float)

    def solve(self, penalties: Floats, start: Solution) -> Solution:
        """Minimise L + Σ penalties·|δ|. An infinite penalty keeps a pair out."""
        at, solved = start, not len(start.pairs)
        while True:
            excess = np.triu(np.abs(at.gradient) - penalties, 1)
            excess[at.pairs[:, 0], at.pairs[:, 1]] = 0
            entrants = np.argwhere(excess > TOLERANCE)
            if solved and not len(entrants):
                return at
            if len(entrants) > (most := max(len(at.pairs), 2 * len(penalties))):
                entrants = entrants[np.argsort(-excess[entrants[:, 0], entrants[:, 1]], kind="stable")[:most]]
            pairs = np.vstack([at.pairs, entrants])
            if len(pairs) > MAX_WORKING_SET:
                raise InputError(f"KLIEP would fit more than {MAX_WORKING_SET:,} terms. Use a larger penalty.")
            values, weights = newton(
                self.features(pairs),
                self.target[pairs[:, 0], pairs[:, 1]],
                penalties[pairs[:, 0], pairs[:, 1]],
                np.append(at.values, np.zeros(len(entrants))),
            )
            scaled = self.spins * np.sqrt(np.maximum(weights, 1e-30)).astype(np.float32)
            at, solved = Solution(pairs, values, weights, scaled @ scaled.T - self.target), True


def newton(features: Floats, target: Floats, penalties: Floats, values: Floats) -> tuple[Floats, Floats]:
    """The minimiser on these (k, n) features from `values`, and its weights on P's rows."""

    def evaluate(values: Floats) -> tuple[float, Floats]:
        exponents = values @ features
        top = exponents.max()
        # The objective's slope far out along this ray; below 0, it falls for ever.
        far_slope = top - values @ target + penalties @ np.abs(values)
        if far_slope < -1e-9:
            raise Unbounded
        weights = np.exp(exponents - top)
        total = weights.sum()
        return far_slope + math.log(total), weights / total

    objective, weights = evaluate(values)
    before, curvature = 0.0, np.empty((0, 0))
    for _ in range(_NEWTON_STEPS):
        means = features @ weights
        slope = means - target
        off = np.where(values == 0, np.abs(slope) - penalties, np.abs(slope + penalties * np.sign(values)))
        if (worst := off.max(initial=0)) <= TOLERANCE:
            return values, weights
        if worst > 0.2 * before:  # an old Hessian serves while it converges fast
            centred = np.subtract(features, means[:, None], dtype=np.float32)
            centred *= np.sqrt(np.maximum(weights, 1e-30)).astype(np.float32)
            curvature = (centred @ centred.T).astype(float)
            curvature.flat[:: len(values) + 1] += 1e-5 * curvature.diagonal() + 1e-10
        before, aim = worst, values.copy()
        minimise_quadratic(curvature, slope, aim, penalties, len(aim), max(1e-8, 1e-3 * worst), 2000)
        for halvings in range(50):
            trial = values + (aim - values) / 2**halvings
            reached, weights = evaluate(trial)
            if reached <= objective + 1e-13:
                break
        values, objective = trial, reached
    raise NotConverged(f"KLIEP did not converge within {_NEWTON_STEPS} steps: its loss is almost unbounded.")
