"""A model's means and pair correlations: exact on a forest or a small model, otherwise simulated."""

from collections.abc import Callable

import numpy as np

from isingbench.datasets._support.arrays import Counts, Floats
from isingbench.datasets.model import IsingModel, per_model
from isingbench.datasets.samplers.forests import RootedForest, root_forest
from isingbench.datasets.samplers.tables import state_probabilities
from isingbench.datasets.samples import Batch

ENUMERATED_NODES = 14
SIMULATED_ROWS = 2**21  # a standard error of at most 0.0007
_TYPICAL_ROWS = 2**12  # a variance to about 2%
_PART = 2**14
_KEY = 0x15_1B_6B_E4C4  # fixed, so that a model has one set of moments


@per_model(8)
def edge_moments(model: IsingModel) -> Floats:
    """E x_i x_j for each of the model's edges."""
    i, j = model.edges.T
    if model.is_forest:
        forest, means, slopes = _regressions(model)
        is_child = np.full(model.p, -1)
        is_child[forest.children] = forest.parents
        child, parent = np.where(is_child[i] == j, (i, j), (j, i))
        return np.asarray(slopes[child] * (1 - means[parent] ** 2) + means[i] * means[j])
    if model.p <= ENUMERATED_NODES:
        return np.asarray(pair_moments(model)[i, j])
    return _simulated(model, lambda batch: batch.edge_sums(model.edges), SIMULATED_ROWS)


def pair_moments(model: IsingModel, n: int = SIMULATED_ROWS) -> Floats:
    """(p, p): E x_i x_j for all pairs, with an error that is small beside that of n rows."""
    return _moments(model, _rows_for(model, n))[:-1]


def node_means(model: IsingModel, n: int = SIMULATED_ROWS) -> Floats:
    """E x_i, from the same rows as `pair_moments`."""
    return _moments(model, _rows_for(model, n))[-1] if model.fields.any() else np.zeros(model.p)


def _rows_for(model: IsingModel, n: int) -> int:
    exact = model.is_forest or model.p <= ENUMERATED_NODES
    return 0 if exact else min(SIMULATED_ROWS, max(2**17, 64 << (n - 1).bit_length()))


@per_model(4)
def _moments(model: IsingModel, rows: int) -> Floats:
    """The pair moments, with the means as one more row."""
    if model.is_forest:
        forest, means, slopes = _regressions(model)
        covariance = np.diag(1 - means**2)
        for child, parent in zip(forest.children, forest.parents, strict=True):
            row = slopes[child] * covariance[parent]  # zero at nodes that come later
            row[child] = covariance[child, child]
            covariance[child] = covariance[:, child] = row
        return np.vstack([covariance + np.outer(means, means), means])
    if model.p <= ENUMERATED_NODES:
        states, chances = enumeration(model)
        return np.vstack([(states.T * chances) @ states, chances @ states])
    return _simulated(model, lambda batch: np.hstack([batch.pair_sums(), batch.sums()[:, None]]), rows)


def typical_rows(model: IsingModel) -> tuple[Floats, Floats]:
    """Rows with their probabilities, for the rough shape of a statistic's law: every state, or else a sample."""
    if model.p <= ENUMERATED_NODES:
        return enumeration(model)
    return np.asarray(model.sample(_TYPICAL_ROWS, _KEY)), np.full(_TYPICAL_ROWS, 1 / _TYPICAL_ROWS)


def enumeration(model: IsingModel) -> tuple[Floats, Floats]:
    """Every state of a small model, and its probability."""
    states = (np.arange(2**model.p)[:, None] >> np.arange(model.p) & 1) * 2.0 - 1
    return states, state_probabilities(model.couplings(), model.fields)


def _regressions(model: IsingModel) -> tuple[RootedForest, Floats, Floats]:
    """Each node's mean, and the slope of its mean given its parent."""
    forest = root_forest(model.edges, model.weights, model.fields)
    given_plus, given_minus = np.tanh(forest.fields + forest.weights), np.tanh(forest.fields - forest.weights)
    means, slopes = (given_plus + given_minus) / 2, (given_plus - given_minus) / 2
    if model.fields.any():
        for child, parent in zip(forest.children, forest.parents, strict=True):
            means[child] += slopes[child] * means[parent]
    return forest, means, slopes


def _simulated(model: IsingModel, count: Callable[[Batch], Counts], rows: int) -> Floats:
    parts = (model.sample_trials(_PART, _KEY, range(part, part + 1)) for part in range(rows // _PART))
    return np.asarray(sum(count(batch)[0] for batch in parts) / rows)
