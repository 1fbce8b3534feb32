"""Neighbourhood selection (Ravikumar et al. 2010), tuned as in the eLasso of van Borkulo et al. (2014)."""

from typing import Any

import numpy as np

from isingbench.datasets._support.arrays import Floats
from isingbench.datasets._support.errors import number
from isingbench.datasets._support.pairs import all_pairs, upper
from isingbench.datasets.samples import Samples
from isingbench.methods.contract import learner
from isingbench.methods.findings import Findings
from isingbench.methods.solvers.columns import Columns
from isingbench.methods.solvers.logistic import lasso_by_ebic


def network_weights(*groups: Any, gamma: float = 0.25) -> list[Floats]:
    """Each group's weight for every pair, on the ±1 scale: the mean of its two ends', if both select it."""
    columns = Columns.of(*groups)
    fits = [lasso_by_ebic(x, number("gamma", gamma, -1e-12, 100)).weights for x in columns.samples]
    return [columns.restored_pairs(upper(np.where(fit * fit.T != 0, (fit + fit.T) / 2, 0))) for fit in fits]


@learner(packed=True)
def neighbourhood(x: Samples, gamma: float = 0.25) -> Findings:
    """A logistic lasso for each node, chosen by extended BIC; an edge needs both of its ends."""
    (weights,) = network_weights(x, gamma=gamma)
    return Findings(edges=all_pairs(x.p).compress(weights != 0, axis=0), weights=weights)
