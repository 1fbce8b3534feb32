"""Each group's weights and thresholds, on one set of edges.

Choosing edges group by group would give the larger group the denser network. So the pooled rows choose them, and each
group's weights on those are fitted without shrinkage.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from isingbench.datasets._support.arrays import Flags, Floats, Singles
from isingbench.datasets._support.graphs import dense_couplings
from isingbench.datasets._support.pairs import all_pairs
from isingbench.datasets.data import Covariate, Data
from isingbench.datasets.samples import Samples
from isingbench.methods.builtin.neighbourhood import network_weights
from isingbench.methods.solvers.adjustment import imputed, linear_terms

# A prior with standard deviation 1 on a weight, and 3 on a threshold, keeps an empty cell's estimate finite.
_PRECISION, _THRESHOLD_PRECISION = 1.0, 0.1


@dataclass(frozen=True, eq=False)
class _Group:
    spins: Singles  # (p, n), with predictions in the gaps
    answered: Flags
    covariates: Singles  # centred on the pooled rows

    def fit(self, edges: Flags, known: Floats | None = None) -> tuple[Floats, Floats, Floats]:
        """The weights, their precisions and the thresholds, by node-wise regression. `known` weights are held."""
        weights, precisions, thresholds = np.zeros(edges.shape), np.zeros(edges.shape), np.zeros(len(edges))
        for node in np.flatnonzero(self.answered.any(axis=1)):
            others, rows = np.flatnonzero(edges[node] & self.answered.any(axis=1)), self.answered[node]
            design = np.vstack([self.spins[others], self.covariates, np.ones(len(rows))]).compress(rows, axis=1)
            held = 0.0 if known is None else (known[node] @ self.spins)[rows]
            fitted, variances = _logistic(design, self.spins[node, rows], held, len(others))
            weights[node, others], precisions[node, others] = fitted[: len(others)], 1 / variances[: len(others)]
            thresholds[node] = fitted[-1]
        return (weights + weights.T) / 2, (precisions + precisions.T) / 2, thresholds


def _logistic(design: Floats, spins: Singles, held: Floats | float, items: int) -> tuple[Floats, Floats]:
    """Coefficients and their variances. The design starts with items, and ends with a constant."""
    unknown = 1 - design[:items] ** 2  # a predicted cell's variance. Ignoring it would inflate the weights
    prior, fitted = np.append(np.full(len(design) - 1, _PRECISION), _THRESHOLD_PRECISION), np.zeros(len(design))
    for _ in range(100):
        expected = np.tanh(fitted @ design + held)
        penalty = prior + np.pad(unknown @ (1 - expected**2), (0, len(design) - items))
        covariance = np.linalg.inv((design * (1 - expected**2)) @ design.T + np.diag(penalty))
        step = covariance @ (design @ (spins - expected) - penalty * fitted)
        fitted += step * min(1, 1 / (np.abs(step).max() + 1e-12))
        if np.abs(step).max() < 3e-3:  # what is left is of the order of its square
            break
    return fitted, covariance.diagonal()


class Networks:
    def __init__(self, data: Data) -> None:
        self._data, spins = data, np.hstack([x.by_node() for x in data.samples])
        gaps = np.zeros(spins.shape, bool) if data.gaps is None else data.gaps.T
        self._spins = imputed(spins, gaps) if gaps.any() else spins
        adjusted: list[Covariate] = [each for each in data.covariates if each.kind != "total"]
        covariates = np.vstack([np.empty((0, spins.shape[1]), np.float32), *map(linear_terms, adjusted)])
        parts = (np.hsplit(each, np.cumsum(data.n)[:-1]) for each in (self._spins, ~gaps, covariates))
        self._groups = [_Group(*each) for each in zip(*parts, strict=True)]

    @cached_property
    def common(self) -> Floats:
        """(p, p): the weights that the groups share, on the edges that the pooled rows and their own fits bear out."""
        p, pooled = self._data.p, Samples.pack((self._spins.T > 0).view(np.int8))[0]
        chosen = dense_couplings(p, all_pairs(p), network_weights(pooled)[0]) != 0
        weights, precisions, _ = map(np.array, zip(*(group.fit(chosen) for group in self._groups), strict=True))
        precision = precisions.sum(axis=0) + 1e-12
        common = (weights * precisions).sum(axis=0) / precision
        # An edge that fails BIC within the groups came from pooling them, or from a covariate.
        return np.asarray(common * (common**2 * precision > np.log(pooled.n)))

    def weights(self, named: Flags, change: Floats | None = None) -> list[Floats]:
        """Each group's (p, p) weights, on the common edges and the `named` ones. Two groups' differ by `change`."""
        edges = (self.common != 0) | named
        fits = [group.fit(edges) for group in self._groups]
        if change is None:
            return [weights for weights, _, _ in fits]
        (first, on_first, _), (second, on_second, _) = fits
        share = on_second / (on_first + on_second + 1e-12)
        start = (first + share * (second - first - change)) * edges
        return [start, start + change * edges]

    def table(self, networks: list[Floats]) -> pd.DataFrame:
        """A row for each group and edge, and then one for each threshold, as an item's edge to itself."""
        names, parts = np.array(self._data.names or range(self._data.p), object), []
        pairs = np.argwhere(np.triu(np.any(networks, axis=0)))
        for label, group, weights in zip(self._data.labels, self._groups, networks, strict=True):
            asked = np.asarray(group.answered.any(axis=1))
            weights = weights * np.outer(asked, asked)
            thresholds = group.fit(np.zeros(weights.shape, bool), weights)[2]
            (i, j), nodes = pairs[asked[pairs].all(axis=1)].T, np.flatnonzero(asked)
            columns = {
                "group": label,
                "source": names[np.append(i, nodes)],
                "target": names[np.append(j, nodes)],
                "weight": np.append(weights[i, j], thresholds[nodes]),
                "weight_01": np.append(4 * weights[i, j], 2 * (thresholds - weights.sum(axis=1))[nodes]),
                "kind": np.repeat(["edge", "threshold"], [len(i), len(nodes)]),
            }
            parts.append(pd.DataFrame(columns))
        return pd.concat(parts, ignore_index=True)
