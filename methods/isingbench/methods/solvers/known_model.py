"""The terms of `mixture`: likelihood ratios for each way in which a known model may have changed.

A step is set by n, at a z-score where it is just detectable. That also finds every larger step.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_triangular

from isingbench.datasets._support.arrays import Floats
from isingbench.datasets._support.graphs import adjacency
from isingbench.datasets._support.pairs import all_pairs, position, upper
from isingbench.datasets.model import IsingModel
from isingbench.datasets.moments import node_means, pair_moments, typical_rows
from isingbench.datasets.samples import Batch
from isingbench.methods.solvers.sparse_mixture import Cumulants, Terms, log_mean_exp, overlap_of, shrinking, tempering

_AMONG_MANY, _AMONG_FEW, _ALONE = 1.5, 2.5, 3.5  # z-scores. A direction and a single field use the middle one
_FADING = 2.2  # the z-score at which a test of that one direction alone has a power of about 0.7
_LONGEST_STEP = 1.5  # reached where an event is too rare for any step to be detectable; e³ is then one event's weight
_NEVER_BROKEN = 50.0  # a weight beyond which an edge's chance of disagreeing would be lost to rounding
_SPINS = np.array([[1.0], [-1.0]])
_FIRST, _SECOND = np.repeat(_SPINS, 2, axis=0), np.tile(_SPINS, (2, 1))  # the four cells of a pair


@dataclass(frozen=True, eq=False)
class Features:
    """Features that take a few values each. Both arrays are (values, features)."""

    values: Floats
    probabilities: Floats
    n: int

    def __getitem__(self, chosen: np.ndarray) -> "Features":
        return Features(self.values[:, chosen], self.probabilities[:, chosen], self.n)

    @property
    def variances(self) -> Floats:
        centred = self.values - (self.probabilities * self.values).sum(axis=0)
        return np.asarray((self.probabilities * centred**2).sum(axis=0))

    def tilted(self, steps: Floats, chances: Floats) -> Terms:
        """Adding step × feature to the exponent has the exact ratio exp(step·Σ feature) / (E exp(step·feature))ⁿ."""
        exponents = np.log(np.maximum(self.probabilities, 1e-300)) + steps * self.values
        return Terms.of(steps, self.n * (log_mean_exp(exponents.T) + math.log(len(exponents))), 1.0, chances)

    def moves(self, z: float, chances: Floats, signs: Floats | float = 1.0) -> tuple[Terms, Terms]:
        """A step up and a step down."""
        steps = signs * np.minimum(_LONGEST_STEP, z / np.sqrt(self.n * self.variances + 1e-12))
        return self.tilted(steps, chances), self.tilted(-steps, chances)


def deletions(model: IsingModel, correlations: Floats, n: int) -> Terms:
    agreeing = Features(np.tile(_SPINS, len(correlations)), (1 + _SPINS * correlations) / 2, n)
    return agreeing.tilted(
        -model.weights.clip(-_NEVER_BROKEN, _NEVER_BROKEN), shrinking(1 / 2, 1 / max(2, len(correlations)))
    )


class Changes:
    """Every term for one model and one n."""

    def __init__(self, model: IsingModel, n: int) -> None:
        p, k, moments, self._means = model.p, len(model.edges), pair_moments(model, n), node_means(model, n)
        (mean_i, mean_j), products = self._means[all_pairs(p).T], upper(moments)
        cells = np.maximum(0, 1 + _FIRST * mean_i + _SECOND * mean_j + _FIRST * _SECOND * products) / 4
        plain = Features(np.broadcast_to(_FIRST * _SECOND, cells.shape), cells, n)
        # A step in the centred product leaves the prevalences as they were, as a change in real data often does.
        pairs = Features(plain.values - mean_i * _SECOND - mean_j * _FIRST, cells, n)
        nodes = Features(np.tile(_SPINS, p), (1 + _SPINS * self._means) / 2, n)
        m, self._edges, self._has_fields = len(products), position(p, model.edges), bool(model.fields.any())

        self._deletions = deletions(model, products[self._edges], n)
        some_edges, some_nodes = shrinking(1 / 2, 1 / max(2, k), ratio=3), shrinking(1 / 2, 1 / p, ratio=3)
        self._edge_moves = [
            pairs[self._edges].moves(z, some_edges, np.sign(model.weights)) for z in (_AMONG_MANY, _AMONG_FEW, _ALONE)
        ]
        self._pair_moves = [
            pairs.moves(_AMONG_MANY, np.minimum(0.5, shrinking(p, p / 4, ratio=4) / m)),
            pairs.moves(_ALONE, np.minimum(0.5, shrinking(max(1, p / 8), 1, ratio=3) / m)),
        ]
        self._one_pair = plain.moves(_ALONE, some_edges) if self._has_fields else self._pair_moves[-1]
        self._field_moves = [nodes.moves(z, some_nodes) for z in (_AMONG_MANY, _ALONE)]

        # Directions: all weights scale, all edges strengthen alike, all pairs rise, and all fields rise.
        self._edge_weights = np.column_stack([model.weights, np.sign(model.weights)])
        rows, chances = typical_rows(model)
        energies = [
            np.einsum("ij,ij->i", rows @ adjacency(p, model.edges, each), rows) / 2 for each in self._edge_weights.T
        ]
        features = np.column_stack([*energies, (rows.sum(axis=1) ** 2 - p) / 2, rows.sum(axis=1)])
        second, third, fourth = (chances @ (features - chances @ features) ** power for power in (2, 3, 4))
        second += 1e-9
        shape = Cumulants(third / second**1.5 / math.sqrt(n), (fourth / second**2 - 3) / n)
        expected, spread = n * self._directions(products[None], self._means[None])[0], np.sqrt(n * second)
        priors = np.array([2.0 * (k > 0), 1.0 * (k > 0), 0.5, 0.5]) + 1e-300
        self._dense = [
            Terms.of(z / spread, z * expected / spread + shape.log_mean_exp(z), priors)
            for z in (_AMONG_FEW, -_AMONG_FEW)
        ]

        # All weights fading is what T_P looks for. To come near it there, that needs a term of its own.
        self._weakened = Terms.of(
            -_FADING / spread[:2], -_FADING * (expected / spread)[:2] + shape.log_mean_exp(-_FADING)[:2], 1.0
        )

        covariance = moments - np.outer(self._means, self._means)
        # Every field moves by a normal step of variance 1/n. That has a closed form which allows for the correlations.
        self._all_fields = np.linalg.cholesky(np.eye(p) + covariance)
        overlap = overlap_of(covariance)
        on_edges = second[1] / (plain.variances[self._edges].sum() + 1e-9)
        self._node_tempering, self._pair_tempering, self._edge_tempering = map(
            tempering, (overlap, overlap**2, on_edges)
        )

    def _directions(self, products: Floats, sums: Floats) -> Floats:
        return np.column_stack([products[:, self._edges] @ self._edge_weights, products.sum(axis=1), sums.sum(axis=1)])

    def log_ratios(self, x: Batch) -> dict[str, Floats]:
        """For each kind of change, each trial's log likelihood ratio."""
        i, j = all_pairs(x.p).T
        products, sums = np.array([upper(square) for square in x.pair_sums()], float), x.sums().astype(float)
        centred = products - self._means[i] * sums[:, j] - self._means[j] * sums[:, i] if self._has_fields else products
        on_edges, directions = centred[:, self._edges], self._directions(products, sums)
        deleted = log_mean_exp(self._deletions.log_products(products[:, self._edges]) / self._edge_tempering)
        pairs = _several(self._pair_moves, centred, self._pair_tempering)
        whitened = solve_triangular(self._all_fields, (sums - x.n * self._means).T, lower=True, check_finite=False)
        fields = (whitened**2).sum(axis=0) / (2 * x.n) - np.log(self._all_fields.diagonal()).sum()
        some_fields = _several(self._field_moves, sums, self._node_tempering)
        ratios = {
            "deleted": deleted,
            "deleted and pairs": deleted + pairs,
            "pairs": pairs,
            "one pair": _one(self._one_pair, products),
            "dense": _one(self._dense, directions),
            "all fields": fields,
            "fields": np.logaddexp(some_fields, _one(self._field_moves[-1], sums)) - math.log(2),
            "fields and pairs": fields + pairs,
        }
        if len(self._edges):
            ratios["one deleted"] = self._deletions.log_mean(products[:, self._edges])
            ratios["weakened"] = self._weakened.log_mean(directions[:, :2])
            several = _several(self._edge_moves, on_edges, self._edge_tempering, one_sided=True)
            ratios["edges"] = np.logaddexp(several, _one(self._edge_moves[-1], on_edges) - math.log(2)) - math.log(1.5)
        return ratios


def _several(moves: list[tuple[Terms, Terms]], values: Floats, divisor: float, one_sided: bool = False) -> Floats:
    """Any number of features move either way; or, if `one_sided`, perhaps all the same way."""
    parts = []
    for raised, lowered in moves:
        up, down = raised.log_products(values), lowered.log_products(values)
        parts += [up + down, *[up, down] * one_sided]
    return log_mean_exp(np.hstack(parts) / divisor)


def _one(moves: tuple[Terms, Terms] | list[Terms], values: Floats) -> Floats:
    return np.asarray(np.logaddexp(*(terms.log_mean(values) for terms in moves)) - math.log(2))
