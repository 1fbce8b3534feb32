"""Score statistics for "this pair's coupling differs between the groups", from one fit on the pooled rows."""

import math

import numpy as np
from scipy.special import chdtrc

from isingbench.datasets._support.arrays import Flags, Floats, Integers, Singles
from isingbench.datasets._support.compiling import kernel
from isingbench.datasets._support.pairs import all_pairs, upper
from isingbench.datasets.samples import Samples
from isingbench.methods.solvers.logistic import lasso
from isingbench.methods.solvers.primitives import VECTOR_MATH

_APART = 0.005  # the p-value below which prevalences count as different
_BLOCK_CELLS = 2**17
_BLOCK_PAIRS = 256  # at least this many, where a block meets many labellings


class PairScores:
    """A row's score for (i, j) is node i's residual times centred x_j, plus the same with i and j swapped.

    A step in the shared coupling makes the scores sum to 0, so their sum over one group is evidence of a
    difference. Where prevalences differ, each group has its own fields and centres. Otherwise nothing here looks
    at the labels, which makes a permutation test exact.
    """

    def __init__(self, first: Samples, second: Samples) -> None:
        self._sizes = sizes = np.array([first.n, second.n])
        spins = np.hstack([first.by_node(constant=True), second.by_node(constant=True)])
        spins[-1, : first.n] = -1  # the group label
        self._spins = spins[:-1]
        means = np.array([x.batch().sums()[0] / x.n for x in (first, second)])
        pooled = Samples.pack(self._spins.T)[0]
        apart = _prevalences_differ(means, sizes, pooled.moments())
        fit = lasso(Samples.pack(spins.T)[0], relaxed=True, free=1) if apart else lasso(pooled, relaxed=True)
        weights = fit.weights.astype(np.float32)
        expected = np.tanh(weights @ spins[: weights.shape[1]] + fit.fields[:, None].astype(np.float32))
        self._residuals, self._conditional_variance = self._spins - expected, np.maximum(1 - expected**2, 1e-6)
        groups = (slice(first.n), slice(first.n, None)) if apart else (slice(None),)
        self._centres = np.array([self._centre(rows) for rows in groups])[[0, -1]]
        self._couplings = upper(weights[:, : first.p] + weights[:, : first.p].T) / 2
        self.trust = _trust(means, sizes) if apart else np.ones(len(self._couplings))
        # Centring within a group leaves its rows less varied than their sum, by one part in its size.
        self._deflation = math.sqrt(1 - (sizes[::-1] / sizes).sum() / sizes.sum()) if apart else 1.0

    def _centre(self, rows: slice) -> Singles:
        conditional_variance = self._conditional_variance[:, rows]
        return np.asarray(
            conditional_variance @ self._spins[:, rows].T / conditional_variance.sum(axis=1, keepdims=True)
        )

    def observed(self) -> tuple[Floats, Floats]:
        """Each pair's z-score for a difference, and for its pooled coupling."""
        z, (steps, information, squares) = self._z(np.repeat(np.array([[0, 1]], np.float32), self._sizes, axis=1))
        return z[0] * self._deflation, (self._couplings + steps) * information / np.sqrt(squares + 1e-6)

    def relabelled(self, in_second: Flags) -> Floats:
        """(labellings, pairs): the z-scores for a difference under other labels."""
        return self._z(in_second.astype(np.float32))[0]

    def _z(self, labels: Singles) -> tuple[Floats, Floats]:
        pairs, n = all_pairs(len(self._spins)), self._spins.shape[1]
        size = max(_BLOCK_CELLS // n, min(len(labels), _BLOCK_PAIRS, 2**24 // n), 1)
        rows, totals = np.empty((2, size, n), np.float32), np.empty((3, len(pairs)))
        z = np.empty((len(labels), len(pairs)))
        fitted = self._spins, self._residuals, self._conditional_variance, self._centres
        for start in range(0, len(pairs), size):
            block = slice(start, start + size)
            _fill(*fitted, self._sizes[0], pairs[block], start, rows, totals)
            squares = totals[2, block].astype(np.float32)
            scores, share = (labels @ each[: len(squares)].T for each in rows)
            z[:, block] = scores / np.sqrt(squares * np.maximum(share * (1 - share), 1e-6) + 1e-6)
        return z, totals


def _prevalences_differ(means: Floats, sizes: Integers, pooled: Floats) -> bool:
    """Whether one item's mean differs clearly, or all of them a little."""
    if means.shape[1] < 2:
        return False
    covariance = pooled[:-1, :-1] - np.outer(pooled[-1, :-1], pooled[-1, :-1])
    spread = np.sqrt(covariance.diagonal())
    squares = (np.diff(means, axis=0)[0] / spread) ** 2 / (1 / sizes).sum()
    variance = 2 * ((covariance / np.outer(spread, spread)) ** 2).sum()
    p, scale = len(squares), variance / (2 * len(squares))  # Satterthwaite's χ² for correlated items
    return bool(min(p * chdtrc(1, squares.max()), chdtrc(p / scale, squares.sum() / scale)) < _APART)


def _trust(means: Floats, sizes: Integers) -> Floats:
    """From 0 to 1 for each pair. Relabelled rows cannot mimic a pair that is far rarer in one group than pooled."""

    def fullness(means: Floats, n: int) -> Floats:
        rarest_cell = n * upper(np.outer(1 - np.abs(means), 1 - np.abs(means))) / 4
        return np.asarray(rarest_cell / (rarest_cell + 1))

    own = np.minimum(fullness(means[0], sizes[0]), fullness(means[1], sizes[1]))
    return np.asarray(np.minimum(1, own / fullness(sizes @ means / sizes.sum(), sizes.min())))


@kernel(fastmath=VECTOR_MATH)
def _fill(
    spins: Singles,
    residuals: Singles,
    conditional_variance: Singles,
    centres: Singles,
    split: int,
    pairs: Integers,
    first_pair: int,
    rows: Singles,
    totals: Floats,
) -> None:
    """Each row's score and share of the information; each pair's step, information and sum of squared scores."""
    n = spins.shape[1]
    for e in range(len(pairs)):
        i, j = pairs[e, 0], pairs[e, 1]
        total = information = np.float32(0)
        for group in range(2):
            low, high = (0, split) if group == 0 else (split, n)
            x_i, x_j, centre_i, centre_j = (spins[i, low:], spins[j, low:], centres[group, j, i], centres[group, i, j])
            off_i, off_j, variance_i, variance_j = (
                residuals[i, low:],
                residuals[j, low:],
                conditional_variance[i, low:],
                conditional_variance[j, low:],
            )
            scores, shares = rows[0, e, low:high], rows[1, e, low:high]
            for r in range(len(scores)):
                a, b = x_i[r] - centre_i, x_j[r] - centre_j
                score, share = off_i[r] * b + off_j[r] * a, variance_i[r] * b * b + variance_j[r] * a * a
                scores[r], shares[r] = score, share
                total += score
                information += share
        scale = np.float32(1 / (information + 1e-9))
        step, squares = total * scale, np.float32(0)
        scores, shares = rows[0, e], rows[1, e]
        for r in range(n):
            score = scores[r] - step * shares[r]
            scores[r], shares[r] = score, shares[r] * scale
            squares += score * score
        totals[0, first_pair + e], totals[1, first_pair + e], totals[2, first_pair + e] = (step, information, squares)
