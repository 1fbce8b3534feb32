"""Score statistics for "this feature of the rows differs between the groups, beyond what the items explain"."""

import numpy as np

from isingbench.datasets._support.arrays import Floats, Integers, Singles
from isingbench.datasets._support.compiling import kernel
from isingbench.datasets._support.pairs import all_pairs
from isingbench.methods.solvers.primitives import VECTOR_MATH
from isingbench.methods.solvers.propensity import Propensity
from isingbench.methods.solvers.sparse_mixture import Cumulants

_BLOCK_CELLS = 2**17  # a block of features stays in the processor's cache
_BLOCK_PAIRS = 256  # at least this many, where a block meets many sets of residuals
_LEAST_VARIANCE = 1e-4  # of a score; a feature with less is one that the items determine


class PairScores:
    """The z-score of each product of two variables, net of those two and a constant."""

    def __init__(self, variables: Singles, propensity: Propensity) -> None:
        weights = propensity.variances
        self.variables = centred = variables - (variables @ weights / weights.sum())[:, None]
        self._moments = weights * np.array([np.ones_like(weights), 1 - 2 * propensity.chances, 1 - 6 * weights])
        second = ((centred * weights) @ centred.T).astype(float)
        self.covariance = second
        third = ((centred**2 * weights) @ centred.T).astype(float)
        i, j = all_pairs(len(centred)).T
        determinant = np.maximum(
            second[i, i] * second[j, j] - second[i, j] ** 2, 1e-4 * second[i, i] * second[j, j] + 1e-12
        )
        on_i = (third[i, j] * second[j, j] - third[j, i] * second[i, j]) / determinant
        on_j = (third[j, i] * second[i, i] - third[i, j] * second[i, j]) / determinant
        self._regressions = np.column_stack([second[i, j] / weights.sum(), on_i, on_j]).astype(np.float32)
        self._sums = np.empty((3, len(i)))

    def z(self, residuals: Singles) -> Floats:
        """(sets of residuals, pairs)."""
        pairs, n = all_pairs(len(self.variables)), self.variables.shape[1]
        size = max(_BLOCK_CELLS // n, min(4 * len(residuals), _BLOCK_PAIRS, 2**24 // n), 1)
        features, z = np.empty((size, n), np.float32), np.empty((len(residuals), len(pairs)))
        for start in range(0, len(pairs), size):
            block = slice(start, start + size)
            _fill(self.variables, pairs[block], self._regressions[block], self._moments, features, self._sums, start)
            z[:, block] = residuals @ features[: len(pairs[block])].T
        z /= np.sqrt(self._sums[0] + _LEAST_VARIANCE)
        return z

    def cumulants(self) -> Cumulants:
        """Known once `z` has been called."""
        return _standardised(self._sums)


class DirectionScores:
    """The z-score of each of a few features, net of all items."""

    def __init__(self, features: Singles, propensity: Propensity) -> None:
        weights, net = propensity.variances, propensity.unexplained(features).astype(float)
        sums = np.array(
            [
                net**2 @ weights,
                net**3 @ (weights * (1 - 2 * propensity.chances)),
                net**4 @ (weights * (1 - 6 * weights)),
            ]
        )
        self.features: Singles = (net / np.sqrt(sums[0] + _LEAST_VARIANCE)[:, None]).astype(np.float32)
        self.cumulants = _standardised(sums)

    def z(self, residuals: Singles) -> Floats:
        return np.asarray(residuals @ self.features.T, float)


def _standardised(sums: Floats) -> Cumulants:
    variance = sums[0] + _LEAST_VARIANCE
    return Cumulants(sums[1] / variance**1.5, sums[2] / variance**2)


@kernel(fastmath=VECTOR_MATH)
def _fill(
    variables: Singles,
    pairs: Integers,
    regressions: Singles,
    moments: Singles,
    features: Singles,
    sums: Floats,
    start: int,
) -> None:
    """Each pair's feature, and the second to fourth cumulants of its score."""
    second, third, fourth = moments[0], moments[1], moments[2]
    for e in range(len(pairs)):
        first, other, feature = variables[pairs[e, 0]], variables[pairs[e, 1]], features[e]
        mean, on_first, on_other = regressions[e, 0], regressions[e, 1], regressions[e, 2]
        squares = cubes = quartics = np.float32(0)
        for r in range(len(feature)):
            value = first[r] * (other[r] - on_first) - on_other * other[r] - mean
            feature[r], square = value, value * value
            squares += second[r] * square
            cubes += third[r] * square * value
            quartics += fourth[r] * square * square
        sums[0, start + e], sums[1, start + e], sums[2, start + e] = squares, cubes, quartics
