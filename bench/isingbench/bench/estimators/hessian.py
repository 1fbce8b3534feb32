"""The eigenvalues that KLIEP's guarantees treat as constants.

At the true change, reweighting P gives Q, so the Hessian is the covariance under Q of all products x_i x_j.
"""

import numpy as np

from isingbench.datasets._support.arrays import Floats, Integers
from isingbench.datasets.changes._edits import differing_edges
from isingbench.datasets.contract import Family, Widget
from isingbench.datasets.model import IsingModel
from isingbench.datasets.moments import enumeration
from isingbench.datasets.scenario import Scenario
from isingbench.methods.contract import NotApplicable

MAX_BLOCK = 16


def hessian_extremes(family: Family | Widget, scenario: Scenario) -> dict[str, float]:
    """The largest eigenvalue, and the smallest on the changed edges. Both are exact."""
    if not isinstance(family, Widget) or scenario.ensemble is None or family.before.p > MAX_BLOCK:
        raise NotApplicable(f"The Hessian is enumerated for widgets of up to {MAX_BLOCK} nodes.")
    size, changed = family.before.p, scenario.ensemble.changed
    blocks = [family.after] * min(2, changed) + [family.before] * min(2, scenario.ensemble.copies - changed)
    pairs = np.column_stack(np.triu_indices(size, 1))
    within = max(_spectrum(block, pairs)[-1] for block in set(blocks))
    # For pairs across two blocks, the covariance is the Kronecker product of the blocks' correlations.
    tops = sorted([_correlation_top(block) for block in blocks] + [1.0] * min(2, family.p % size))
    across = tops[-1] * tops[-2] if len(tops) > 1 else 0.0
    smallest = _spectrum(family.after, differing_edges(family.before, family.after))[0]
    return {"largest": float(max(within, across)), "smallest_changed": max(0.0, float(smallest))}


def _spectrum(model: IsingModel, pairs: Integers) -> Floats:
    states, chances = enumeration(model)
    products = states[:, pairs[:, 0]] * states[:, pairs[:, 1]]
    centred = products - chances @ products
    return np.asarray(np.linalg.eigvalsh((centred.T * chances) @ centred), float)


def _correlation_top(model: IsingModel) -> float:
    states, chances = enumeration(model)
    return float(np.linalg.eigvalsh((states.T * chances) @ states)[-1])
