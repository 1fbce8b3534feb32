"""The eigenvalues that KLIEP's guarantees treat as constants.

At the true change, reweighting P gives Q, so the Hessian is the covariance under Q of all products x_i x_j.
"""

import numpy as np

from isingbench.datasets._support.arrays import Floats, Integers
from isingbench.datasets.instance import Instance, differing_pairs
from isingbench.datasets.model import IsingModel
from isingbench.datasets.moments import enumeration
from isingbench.methods.contract import NotApplicable

MAX_BLOCK = 16


def hessian_extremes(instance: Instance) -> dict[str, float]:
    """The largest eigenvalue, and the smallest on the changed edges. Both are exact."""
    ensemble = instance.ensemble
    if ensemble is None or (widget := ensemble.widget) is None or widget.before.p > MAX_BLOCK:
        raise NotApplicable(f"The Hessian is enumerated for widgets of up to {MAX_BLOCK} nodes.")
    size, changed = widget.before.p, ensemble.changed
    blocks = [widget.after] * min(2, changed) + [widget.before] * min(2, ensemble.copies - changed)
    pairs = np.column_stack(np.triu_indices(size, 1))
    within = max(_spectrum(block, pairs)[-1] for block in set(blocks))
    # For pairs across two blocks, the covariance is the Kronecker product of the blocks' correlations.
    tops = sorted([_correlation_top(block) for block in blocks] + [1.0] * min(2, widget.p % size))
    across = tops[-1] * tops[-2] if len(tops) > 1 else 0.0
    smallest = _spectrum(widget.after, differing_pairs(widget.before, widget.after))[0]
    return {"largest": float(max(within, across)), "smallest_changed": max(0.0, float(smallest))}


def _spectrum(model: IsingModel, pairs: Integers) -> Floats:
    states, chances = enumeration(model)
    products = states[:, pairs[:, 0]] * states[:, pairs[:, 1]]
    centred = products - chances @ products
    return np.asarray(np.linalg.eigvalsh((centred.T * chances) @ centred), float)


def _correlation_top(model: IsingModel) -> float:
    states, chances = enumeration(model)
    return float(np.linalg.eigvalsh((states.T * chances) @ states)[-1])
