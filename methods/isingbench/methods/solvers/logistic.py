"""The node-wise logistic lasso that the methods share, and its two ways to choose the penalty."""

import math
from dataclasses import dataclass

import numpy as np

from isingbench.datasets._support.arrays import Floats
from isingbench.datasets.samples import Samples
from isingbench.methods.solvers.node_fit import NEWTON_STEPS, Workspace, fit_nodes
from isingbench.methods.solvers.primitives import NotConverged

_PATH = np.geomspace(1, 1e-4, 100)


@dataclass(frozen=True, eq=False)
class NodeFits:
    weights: Floats  # row r is node r's regression. A constant column takes no part
    fields: Floats


def lasso(x: Samples, scale: float = 0.5, fields: bool = True, relaxed: bool = False, free: int = 0) -> NodeFits:
    """Each node's fit at λ = scale·√(var(x_r)·log p / n).

    `relaxed` then refits the chosen edges at a tenth of λ. The last `free` columns are unpenalised covariates.
    """
    moments = x.moments()
    variances = (1 - moments[-1, :-1] ** 2) * x.n / max(1, x.n - 1)
    penalties = scale * np.sqrt(variances * math.log(max(2, x.p)) / x.n)
    paths = np.outer(penalties[: x.p - free], [1, 0.1] if relaxed else [1])
    return _fit(x, moments, paths, fields, selecting=1, edge_cost=0.0, patience=np.inf)


def lasso_by_ebic(x: Samples, gamma: float, patience: float = 3.0) -> NodeFits:
    """Each node's fit at the λ with the least extended BIC, of 100 from the largest useful one down.

    The path ends early once it looks worse than the best by `patience` edges.
    """
    moments = x.moments()
    means = moments[-1, :-1]
    gradient = np.abs(moments[:-1, :-1] - np.outer(means, means)) / (2 * np.sqrt(np.maximum(1 - means**2, 1e-12)))
    np.fill_diagonal(gradient, 0)
    edge_cost = math.log(x.n) + 2 * gamma * math.log(max(1, x.p - 1))
    return _fit(x, moments, np.outer(gradient.max(axis=1), _PATH), True, len(_PATH), edge_cost, patience * edge_cost)


def _fit(
    x: Samples, moments: Floats, paths: Floats, fields: bool, selecting: int, edge_cost: float, patience: float
) -> NodeFits:
    scales = 2 * np.sqrt(1 - moments[-1] ** 2)
    scales[len(paths) :] = 0
    work, fitted = Workspace.of(x.by_node(constant=True), scales), np.zeros((len(paths), x.p + 1))
    if not fit_nodes(work, moments, paths, bool(fields), selecting, edge_cost, patience, fitted):
        raise NotConverged(f"The logistic lasso did not converge within {NEWTON_STEPS} steps for one node.")
    return NodeFits(fitted[:, :-1], fitted[:, -1])
