"""What the pooled rows suggest about where to look. It uses the groups through the propensity alone."""

import math

import numpy as np

from isingbench.datasets._support.arrays import Floats, Singles
from isingbench.datasets._support.graphs import dense_couplings
from isingbench.datasets._support.pairs import all_pairs, upper
from isingbench.methods.solvers.propensity import Propensity

# Items are multiplied by their correlation matrix to the power −1/4. At 0, each pair's score is the most powerful for
# that pair alone; at −1/2, the pairs' scores are uncorrelated, as the mixture assumes. Halfway loses least on both.
_WHITENING = 0.25
_COMPONENTS = 3  # of the correlation matrix. A block that tightens or loosens in one group shows among the first few


class PooledNetwork:
    def __init__(self, items: Singles, propensity: Propensity) -> None:
        (p, n), self.share = items.shape, float(propensity.chances.mean(dtype=float))
        centred = items - items.mean(axis=1, keepdims=True)
        gap = centred @ propensity.chances / n
        # Within the groups, and with one more row's worth on the diagonal, so that no variance is 0.
        covariance = centred @ centred.T / n - np.outer(gap, gap) / (self.share * (1 - self.share)) + np.eye(p) / n
        spread = np.sqrt(covariance.diagonal())
        correlation = covariance / np.outer(spread, spread)
        spectrum, basis = np.linalg.eigh(correlation)
        self._standard = centred / spread[:, None].astype(np.float32)
        self._components = basis[:, ::-1][:, :_COMPONENTS].T.astype(np.float32)

        noise = float(np.clip(1 / n / max(1e-12, (upper(correlation) ** 2).mean()), 0.02, 1))  # its share of them
        self._whitening = (basis / ((1 - noise) * spectrum + noise) ** _WHITENING) @ basis.T
        # The matrix logarithm lies between correlations, which spread along paths, and noisier partial correlations.
        ridge = min(0.5, max(0.05, p / n / 2))
        self.z: Floats = upper((basis * np.log((1 - ridge) * spectrum + ridge)) @ basis.T) * math.sqrt(n) / (1 - ridge)
        self.if_none, self.if_edge = _densities(np.abs(self.z))
        self.is_edge = self.if_edge / (self.if_edge + self.if_none)

    def whitened(self) -> Singles:
        return np.asarray(self._whitening.astype(np.float32) @ self._standard)

    def directions(self) -> Singles:
        """The features of dense changes: each row's energy in the pooled network, then its squared components."""
        p = len(self._standard)
        network = dense_couplings(p, all_pairs(p), self.z * self.is_edge).astype(np.float32)
        energy = np.einsum("ij,ij->j", network @ self._standard, self._standard)
        return np.vstack([energy, (self._components @ self._standard) ** 2])

    def hints(self, propensity: Propensity) -> tuple[Floats, float]:
        """A z-score for each pair's change from the rows' likely groups, and its mean for each unit of the true score.

        Where prevalences differ, the items give away a row's group, and that part of the evidence is lost to the
        test. It would be valid evidence only if the rows were exactly Ising, but it can always serve as a prior.
        """
        information, explained = propensity.variances.sum(), ((propensity.chances - self.share) ** 2).sum()
        if explained < 0.02 * information:  # too little to be worth computing
            return np.zeros(len(self.z)), 0.0
        first, second = map(self._weak_couplings, (1 - propensity.chances, propensity.chances))
        size = len(propensity.chances) * self.share * (1 - self.share) / math.sqrt(explained)
        z = upper(self._whitening @ (second - first) @ self._whitening) * size
        trust = max(0.0, 1 - len(self._standard) / (4 * information)) ** 2  # with few rows, they echo the real labels
        inflation = max(1, np.median(np.abs(z)) / 0.6745)  # above 1 where the rows are not Ising
        return np.clip(z / inflation, -5, 5), float(math.sqrt(explained / information) / inflation * trust)

    def _weak_couplings(self, weights: Singles) -> Floats:
        """To first order, a coupling is a covariance over the two variances, whatever the fields."""
        own = self._standard - (self._standard @ weights / weights.sum())[:, None]
        covariance = (own * weights) @ own.T / weights.sum()
        variances = np.maximum(covariance.diagonal(), 1e-3)
        return np.asarray((covariance - np.diag(covariance.diagonal())) / np.outer(variances, variances))


def folded_density(strength: Floats, mean: Floats | float) -> Floats:
    """The density of |z| when z is normal with this mean and variance 1."""
    near, far = (np.exp(-np.minimum(z**2, 400) / 2) for z in (strength - mean, strength + mean))
    return np.asarray((near + far) / math.sqrt(2 * math.pi))


def _densities(strength: Floats) -> tuple[Floats, Floats]:
    """The density of each pooled |z|, in two parts: from pairs with no edge, and from edges. Fitted by EM."""
    parts = folded_density(np.minimum(strength, 9)[:, None], np.arange(9.0))
    shares = np.append(0.9, np.full(8, 0.1 / 8))
    for _ in range(10):
        shares = (shares * (1 / (parts @ shares) @ parts) + 1 / 9) / (len(strength) + 1)
    return parts[:, 0] * shares[0], parts[:, 1:] @ shares[1:]
