"""KLIEP's loss without a penalty, on the selected terms and one pair more, for many such pairs at once."""

from contextlib import suppress

import numpy as np

from isingbench.datasets._support.arrays import Flags, Floats, Integers, Singles
from isingbench.datasets._support.graphs import dense_couplings
from isingbench.methods.solvers.density_ratio import TOLERANCE, DensityRatio, Solution, Unbounded, newton
from isingbench.methods.solvers.primitives import NotConverged

_FARTHEST = 2.0  # a refit that moves a term further is only creeping toward infinity


class Refits:
    """Where a refit has no minimum, the fit before it stands in, which gives the plain one-step estimate."""

    def __init__(self, problem: DensityRatio, penalised: Solution) -> None:
        terms, start = (each[penalised.values != 0] for each in (penalised.pairs, penalised.values))
        self._problem, self._features = problem, problem.features(terms)
        self._target = problem.target[terms[:, 0], terms[:, 1]]
        refitted = _minimum(self._features, self._target, start)
        self._solved = refitted is not None
        self._values: Floats = start if refitted is None else refitted[0]
        self._weights = penalised.weights if refitted is None else refitted[1]
        self._matrix = dense_couplings(len(problem.target), terms, self._values)

    def shared(self, pairs: Integers) -> tuple[Floats, Floats]:
        """Each pair's value in the refit on the selected terms alone, and that fit's weights on P's rows."""
        return self._matrix[pairs[:, 0], pairs[:, 1]], np.tile(self._weights, (len(pairs), 1))

    def each(self, pairs: Integers, features: Singles) -> tuple[Floats, Floats]:
        """The same, with a refit for each pair that includes it."""
        values, weights = self.shared(pairs)
        if not self._solved:
            return values, weights
        target = self._problem.target[pairs[:, 0], pairs[:, 1]]
        steps, reweighted, done = self._quasi_newton(features, target)
        done &= np.abs(steps) < _FARTHEST
        values[done] += steps[done]
        weights[done] = reweighted[done]
        for e in np.flatnonzero(~done):
            wider = np.vstack([self._features, features[e]]), np.append(self._target, target[e])
            if found := _minimum(*wider, np.append(self._values, 0.0)):
                values[e], weights[e] = found[0][-1], found[1]
        return values, weights

    def _quasi_newton(self, features: Singles, target: Floats) -> tuple[Floats, Floats, Flags]:
        """Steps with the Hessian of the shared fit, as matrix products. Says which pairs converged."""
        shared = self._features - self._target[:, None]
        dual = np.linalg.pinv((shared * self._weights) @ shared.T, 1e-10, hermitian=True) @ shared
        own = features - target[:, None]
        own -= (own @ (shared * self._weights).T) @ dual
        curvature = np.maximum(own**2 @ self._weights - (own @ self._weights) ** 2, 1e-12)
        values, exponents = np.zeros(len(own)), np.zeros(own.shape)
        weights = np.tile(self._weights, (len(own), 1))
        for _ in range(12):
            slope, shared_slope = np.einsum("ij,ij->i", weights, own), weights @ shared.T
            done = np.maximum(np.abs(slope), np.abs(shared_slope).max(axis=1, initial=0)) <= 20 * TOLERANCE
            if done.all():
                break
            step = np.clip(-slope / curvature, -1, 1) * ~done
            values += step
            exponents += step[:, None] * own - (shared_slope * ~done[:, None]) @ dual
            weights = np.exp(np.clip(exponents, -30, 30)) * self._weights
            weights /= weights.sum(axis=1, keepdims=True)
        return values, weights, done


def _minimum(features: Floats, target: Floats, start: Floats) -> tuple[Floats, Floats] | None:
    with suppress(Unbounded, NotConverged):
        values, weights = newton(features, target, np.zeros(len(start)), start)
        if np.abs(values - start).max(initial=0) < _FARTHEST:
            return values, weights
    return None
