"""Each pair's change in coupling, as a difference of Mantel–Haenszel log odds ratios.

The change is the coefficient of x_i x_j in the regression of a row's group on its items, so it has a meaning whatever
else the groups share. Each row has the weight that makes a pair's four cells equally full under the pooled network,
given the row's other items. That keeps a change in one pair from showing in its neighbours, and so does a pilot fit of
the clearest changes: an estimate is biased only if both are wrong.
"""

import math
from dataclasses import dataclass

import numpy as np

from isingbench.datasets._support.arrays import Floats, Integers, Singles
from isingbench.datasets._support.compiling import kernel
from isingbench.datasets._support.pairs import all_pairs, upper
from isingbench.datasets.samples import Samples
from isingbench.methods.solvers.adjustment import few_subjects_factor
from isingbench.methods.solvers.debiasing import fitted_network
from isingbench.methods.solvers.pooled_rows import PooledRows
from isingbench.methods.solvers.primitives import VECTOR_MATH
from isingbench.methods.solvers.propensity import Propensity
from isingbench.methods.solvers.sparse_mixture import overlap_of

_SIGNS = np.array([1.0, -1.0, -1.0, 1.0])  # of x_i x_j in the cells ++, +−, −+ and −−
_PILOT_ROUNDS = 2  # a strong change can hide a neighbour in the first round
_ROWS_PER_TERM = 10  # of the smaller group, the usual bound for a logistic regression
_MOST_TERMS = 400
_LEAST_PAIRED_SHARE = 0.1  # of the variance of independent rows; a smaller estimate rests on a handful of subjects


@dataclass(frozen=True, eq=False)
class EdgeChanges:
    """One value a pair. `common` is independent of `change`, and lies `share` of the way from the first group's
    coupling to the second's."""

    change: Floats
    error: Floats
    common: Floats
    common_error: Floats
    share: Floats


def edge_changes(rows: PooledRows) -> EdgeChanges:
    """For the pairs of `rows`' own items, each of which must vary in both groups."""
    tables, propensity = Tables(rows), rows.propensity()
    pairs, pilot, chosen = all_pairs(len(rows.spins)), np.zeros(len(tables.couplings)), np.empty(0, np.int64)
    most = min(_MOST_TERMS, 1 + min(rows.n_first, len(rows.in_second) - rows.n_first) // _ROWS_PER_TERM)
    bar = max(2.5, math.sqrt(2 * math.log(len(pairs))) + 0.5)  # rarely passed by chance; a pilot on noise adds noise
    for remaining in range(_PILOT_ROUNDS, -1, -1):
        sums, log_odds, variances = tables.log_odds_ratios(propensity)
        change = pilot + log_odds[1] - log_odds[0]
        size = np.abs(change) / np.sqrt(variances.sum(axis=0))
        size[chosen] += 1  # so that a pair near the bar does not go in and out
        clear = np.flatnonzero(size > bar)
        clear = clear[np.argsort(-size[clear], kind="stable")[:most]]
        if not remaining or set(clear) == set(chosen):
            break
        ends = rows.spins[pairs[chosen := clear]]
        ends -= ends.mean(axis=2, keepdims=True)
        propensity = rows.propensity(ends[:, 0] * ends[:, 1])
        pilot[:] = 0
        pilot[chosen] = propensity.term_coefficients

    variance = variances.sum(axis=0)
    share, common_error = variances[0] / variance, np.sqrt(variances.prod(axis=0) / variance)
    before = tables.couplings + log_odds[0] - (1 - tables.in_second.mean()) * pilot
    if rows.subjects is not None:
        shared = tables.covariance_within(rows.subjects, propensity, sums)
        variance = np.maximum(variance + shared, _LEAST_PAIRED_SHARE * variance)
        variance *= few_subjects_factor(rows.subjects, rows.n_first) ** 2
    return EdgeChanges(change, np.sqrt(variance), before + share * change, common_error, share)


class Tables:
    """Each pair's two-by-two table in each group."""

    def __init__(self, rows: PooledRows) -> None:
        pooled = Samples.pack((rows.spins.T > 0).view(np.int8))[0]
        weights, spins, expected = fitted_network(pooled, relaxed=True)
        if rows.gaps is not None:
            spins[rows.gaps] = 0  # a row counts in a pair's table only if it has both answers
        self.couplings, self.in_second = upper(weights), rows.in_second
        self._split, pairs = rows.n_first, all_pairs(pooled.p)
        self._fit = spins, expected, pairs, np.tanh(self.couplings).astype(np.float32)
        moments = pooled.moments()
        means, products = moments[-1, pairs], upper(moments[:-1, :-1])
        cells = [1 + a * means[:, 0] + b * means[:, 1] + a * b * products for a in (1, -1) for b in (1, -1)]
        self._counts = np.column_stack(cells) * pooled.n / 4

    def log_odds_ratios(self, propensity: Propensity) -> tuple[Floats, Floats, Floats]:
        """Each group's weighted cells, a quarter of their log odds ratio, and its variance."""
        totals, share = np.empty((2, len(self.couplings), 9)), self.in_second.mean()
        _sum_cells(*self._fit, np.abs(propensity.residuals), self._split, totals)
        # Each cell gains half a row of the smaller group, and as much weight of the other, as in Haldane's correction.
        row = np.minimum(1, totals[:, :, 8].sum(axis=0)[:, None] / 4 / np.maximum(self._counts, 1)) + 1e-12
        added = row * max(share, 1 - share) / 2
        sums = totals[:, :, :4] + added
        squares = totals[:, :, 4:8] + added * row * np.array([share, 1 - share])[:, None, None]
        # A group that happens to lack a cell's heavy rows understates its own variance, so the pooled one is a floor.
        variances = squares / sums**2
        variances *= np.maximum(1, squares.sum(axis=0) / sums.prod(axis=0) / variances.sum(axis=0))
        return sums, np.log(sums) @ _SIGNS / 4, variances.sum(axis=2) / 16

    def overlap(self) -> float:
        """By what factor the correlations among one item's estimates inflate the variance of their summed z²."""
        residuals = (self._fit[0] - self._fit[1]) * np.abs(self._fit[0])
        return overlap_of((residuals @ residuals.T).astype(float))

    def influence(self, pair: int, variances: Singles) -> Floats:
        """What each row's residual adds to the pair's estimate, to first order. It does not look at the labels."""
        (spins, expected, pairs, taus), weights = self._fit, np.empty(len(variances), np.float32)
        _weigh(spins, expected, pairs[pair, 0], pairs[pair, 1], taus[pair], weights)
        cells = 2 * (spins[pairs[pair, 0]] < 0) + (spins[pairs[pair, 1]] < 0)
        return np.asarray(weights * (_SIGNS / 4 / (np.bincount(cells, weights * variances, 4) + 1e-9))[cells])

    def covariance_within(self, subjects: Integers, propensity: Propensity, sums: Floats) -> Floats:
        """What the rows of one subject add to each pair's variance by varying together."""
        covariance = np.empty(len(self.couplings))
        _sum_by_subject(*self._fit, propensity.residuals, self._split, _SIGNS / 4 / sums, subjects, covariance)
        return covariance


@kernel(fastmath=VECTOR_MATH)
def _weigh(spins: Singles, expected: Singles, i: int, j: int, tau: np.float32, weights: Singles) -> None:
    """The chance of each row's cell under the negative of the pair's conditional law: inverse to its true chance."""
    x_i, x_j, mean_i, mean_j = spins[i], spins[j], expected[i], expected[j]
    one, quarter = np.float32(1), np.float32(0.25)
    if tau == 0:
        for r in range(len(weights)):
            weights[r] = quarter * abs((x_i[r] - mean_i[r]) * (x_j[r] - mean_j[r]) * x_i[r] * x_j[r])
        return
    for r in range(len(weights)):
        # Each end's expected value without the other, by the addition rule of tanh.
        a = (mean_i[r] - tau * x_j[r]) / (one - tau * x_j[r] * mean_i[r])
        b = (mean_j[r] - tau * x_i[r]) / (one - tau * x_i[r] * mean_j[r])
        both = (one - tau * x_i[r] * x_j[r]) / max(one - tau * a * b, np.float32(1e-6))
        weights[r] = min(one, abs(quarter * (one - x_i[r] * a) * (one - x_j[r] * b) * both * x_i[r] * x_j[r]))


@kernel(fastmath=VECTOR_MATH)
def _sum_cells(
    spins: Singles, expected: Singles, pairs: Integers, taus: Singles, residuals: Singles, split: int, totals: Floats
) -> None:
    """For each group and pair: weight × residual summed in each cell, then its square, then the weights' total."""
    n, zero = spins.shape[1], np.float32(0)
    weights = np.empty(n, np.float32)
    for e in range(len(pairs)):
        _weigh(spins, expected, pairs[e, 0], pairs[e, 1], taus[e], weights)
        for group in range(2):
            low, high = (0, split) if group == 0 else (split, n)
            x_i, x_j, weight, residual = (
                spins[pairs[e, 0], low:],
                spins[pairs[e, 1], low:],
                weights[low:high],
                residuals[low:],
            )
            a = b = c = d = aa = bb = cc = dd = total = zero
            for r in range(len(weight)):
                value = weight[r] * residual[r]
                upper_row, lower_row = (value, zero) if x_i[r] > 0 else (zero, value)
                first, second = (upper_row, zero) if x_j[r] > 0 else (zero, upper_row)
                third, fourth = (lower_row, zero) if x_j[r] > 0 else (zero, lower_row)
                a, b, c, d, total = a + first, b + second, c + third, d + fourth, total + weight[r]
                aa, bb, cc, dd = aa + first * first, bb + second * second, cc + third * third, dd + fourth * fourth
            for at, value in enumerate((a, b, c, d, aa, bb, cc, dd, total)):
                totals[group, e, at] = value


@kernel(fastmath=VECTOR_MATH)
def _sum_by_subject(
    spins: Singles,
    expected: Singles,
    pairs: Integers,
    taus: Singles,
    residuals: Singles,
    split: int,
    slopes: Floats,
    subjects: Integers,
    covariance: Floats,
) -> None:
    """`slopes` has the estimate's derivative in each group's cells."""
    weights, sums = np.empty(spins.shape[1], np.float32), np.empty(spins.shape[1])
    for e in range(len(pairs)):
        i, j, products = pairs[e, 0], pairs[e, 1], 0.0
        _weigh(spins, expected, i, j, taus[e], weights)
        for r in range(len(sums)):
            sums[r] = 0
        for r in range(len(weights)):
            influence = (
                weights[r] * residuals[r] * slopes[int(r >= split), e, 2 * (spins[i, r] < 0) + (spins[j, r] < 0)]
            )
            products += 2 * influence * sums[subjects[r]]
            sums[subjects[r]] += influence
        covariance[e] = products
