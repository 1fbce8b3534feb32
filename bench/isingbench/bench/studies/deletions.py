"""A plugin for the study three_problems, so that locating, like testing, has a method that makes full use of P."""

import numpy as np

from isingbench.datasets import IsingModel
from isingbench.datasets._support.arrays import Floats, Integers
from isingbench.methods import one_sample_locator

_SHARES = 0.5 ** np.arange(1.0, 9.0)[:, None]


@one_sample_locator
def edge_by_edge(model: IsingModel, x: Floats) -> Integers:
    """In a forest without fields: the edges more likely deleted than not, at the likeliest share of deletions."""
    sums = np.einsum("ij,ij->j", x[:, model.edges[:, 0]], x[:, model.edges[:, 1]])
    log_ratios = len(x) * np.log(np.cosh(model.weights)) - model.weights * sums
    kept, deleted = np.log1p(-_SHARES), np.log(_SHARES) + log_ratios
    likeliest = np.logaddexp(kept, deleted).sum(axis=1).argmax()
    return model.edges.compress(deleted[likeliest] > kept[likeliest], axis=0)
