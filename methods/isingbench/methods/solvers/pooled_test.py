"""The statistic of `pooled_score`: a log likelihood ratio against a mixture of changes, given the pooled rows.

The constants were chosen on the bundled study `constants`.
"""

import math

import numpy as np

from isingbench.datasets._support.arrays import Floats, Singles
from isingbench.methods.solvers.pair_scores import DirectionScores, PairScores
from isingbench.methods.solvers.pooled_network import PooledNetwork, folded_density
from isingbench.methods.solvers.pooled_rows import PooledRows
from isingbench.methods.solvers.propensity import Propensity
from isingbench.methods.solvers.sparse_mixture import Terms, log_mean_exp, overlap_of, shrinking, tempering

_SIZES = (1.4, 2.5, 4.0)  # a changed pair's z-score: among dozens that changed, among a few, and alone
_DENSE_SIZE = 3.5  # the z-score along one direction at which it is just detectable
# Prior weights, against 1 for each of: edges lost, edges gained, and both. The last two terms have sharp alternatives
# and need little weight. Four times as much would cost the sparse terms a seventh more rows.
_ANY_PAIRS, _ONE_PAIR, _DENSE = 0.4, 0.3, 0.3


class PooledTest:
    def __init__(self, rows: PooledRows) -> None:
        self._subjects = rows.subjects
        self._propensity = propensity = rows.propensity()
        network = PooledNetwork(rows.spins, propensity)
        self._pairs = PairScores(network.whitened(), propensity)
        self._directions = DirectionScores(network.directions(), propensity)
        squares = self._pairs.variables**2
        squares /= (squares @ propensity.variances + 1e-9)[:, None]
        self._row_sizes = squares.sum(axis=0) ** 2 - (squares**2).sum(axis=0) + 1e-12  # of its features, squared

        self._tempering = tempering(overlap_of(self._pairs.covariance) ** 2)
        observed = self._z(propensity.net_residuals[None])
        self._sparse, self._one_pair = _pair_terms(network, propensity, self._pairs)
        priors = np.append(2, 1 / np.arange(1, len(self._directions.features)))
        self._dense = [
            Terms.of(step, self._directions.cumulants.log_mean_exp(step), priors)
            for step in (_DENSE_SIZE, -_DENSE_SIZE)
        ]
        self.statistic = float(self._log_ratio(*observed)[0])

    def resampled(self, count: int, rng: np.random.Generator) -> Floats:
        """The statistic as it might have been under the null."""
        return self._log_ratio(*self._z(self._propensity.resampled(count, rng, self._subjects)))

    def _z(self, residuals: Singles) -> tuple[Floats, Floats]:
        """Each set of residuals is rescaled to its expected size, or a sum over pairs would mostly measure that size.

        Where the propensity overfits, doing so in full rejects up to 8% of the time. So a share is left undone.
        """
        if self._subjects is None:  # random signs keep the size of the residuals anyway
            sizes = residuals**2 @ self._row_sizes / (self._propensity.variances @ self._row_sizes)
            undone = self._propensity.leverage
            residuals = residuals / np.sqrt((1 - undone) * sizes + undone + 1e-9)[:, None]
        return self._pairs.z(residuals), self._directions.z(residuals)

    def _log_ratio(self, pairs: Floats, directions: Floats) -> Floats:
        ratios = []
        for kinds in self._sparse:
            lost, gained, raised, lowered = (terms.log_products(pairs) for terms in kinds)
            ratios += [lost, gained, lost + gained, raised + lowered + math.log(_ANY_PAIRS)]
        parts = [log_mean_exp(np.hstack(ratios) / self._tempering) + math.log(4)]
        parts += [terms.log_mean(pairs) + math.log(_ONE_PAIR / 2) for terms in self._one_pair]
        parts += [terms.log_mean(directions) + math.log(_DENSE / 2) for terms in self._dense]
        return np.asarray(np.logaddexp.reduce(parts) - math.log(3 + _ANY_PAIRS + _ONE_PAIR + _DENSE))


def _pair_terms(
    network: PooledNetwork, propensity: Propensity, scores: PairScores
) -> tuple[list[list[Terms]], list[Terms]]:
    """For each size: edges lost, edges gained, and any pair raised or lowered. Then one pair alone, up or down.

    An edge in one group only leaves a pooled z of a known size and sign, which says where such edges may be.
    """
    m, strength, sign = len(network.z), np.abs(network.z), np.where(network.z < 0, -1.0, 1.0)
    most = min(0.5, math.sqrt(1 / (2 * m)))  # the share of pairs that change: up to about p/2 of them
    chances = shrinking(1, 1 / (most * m), ratio=3)
    anywhere = np.minimum(0.5, most * (1 + network.is_edge / network.is_edge.mean()) / 4)  # half of it on edges
    (hints, gain), cumulants = network.hints(propensity), scores.cumulants()
    # The pooled z of an edge that only the first group has, or only the second, for each unit of its change's z.
    unit = math.sqrt(len(propensity.variances) / max(propensity.variances.sum(), 1e-9))
    if_lost, if_gained = unit * (1 - network.share), unit * network.share

    def terms(step: Floats | float, shares: Floats) -> Terms:
        if gain:
            hinted = np.clip(step * gain, -3, 3)
            odds = shares / (1 - shares) * np.exp(hinted * hints - hinted**2 / 2)
            shares = np.minimum(0.9, odds / (1 + odds))
        return Terms.of(step, cumulants.log_mean_exp(step), shares, chances)

    def in_one_group(step: float, expected: float) -> Terms:
        if_changed = most * folded_density(strength, expected)
        return terms(step * sign, np.minimum(0.5, if_changed / (if_changed + network.if_edge + network.if_none)))

    sparse = [
        [
            in_one_group(-size, size * if_lost),
            in_one_group(size, size * if_gained),
            terms(size, anywhere),
            terms(-size, anywhere),
        ]
        for size in _SIZES
    ]
    return sparse, sparse[-1][2:]
