"""The false discovery rate of changed edges, from a mixture fitted to all pairs (after Efron's local rate).

Most pairs have no edge in either group, and a pair that is an edge in one group only shows in the common coupling as
well as in the change. Fitting both therefore finds more than a rule on the changes' p-values alone.
"""

import numpy as np

from isingbench.datasets._support.arrays import Floats
from isingbench.methods.solvers.edge_changes import EdgeChanges

_LEAST_STEP = 2.0  # standard errors. A smaller change cannot be told from none, and would take the nulls for its own
_STEPS, _WEIGHTS = 8, 12  # of each sign, on which the laws of the changes and of the edges' weights are fitted
_NULL_PAIRS = 4.0  # imagined unchanged pairs, which keep a fit to few pairs cautious
_ROUNDS = 60


def q_values(edges: EdgeChanges) -> Floats:
    """For each pair, the least false discovery rate at which it is named."""
    local = _chance_unchanged(edges)
    order = np.argsort(local, kind="stable")
    running = np.cumsum(local[order]) / np.arange(1, len(local) + 1)
    return np.asarray(running[np.searchsorted(local[order], local, "right") - 1])


def _chance_unchanged(edges: EdgeChanges) -> Floats:
    change, error, common, spread, share = (each[:, None] for each in vars(edges).values())
    least = _LEAST_STEP * np.median(error)
    sizes = np.geomspace(least, max(2 * least, np.abs(change).max()), _STEPS)
    steps, width = np.concatenate([sizes, -sizes]), np.log(sizes[1] / sizes[0]) / 3
    heaviest = float(max(least, np.abs(common).max()))
    weights, gap = np.linspace(-heaviest, heaviest, 2 * _WEIGHTS, retstep=True)
    if_same, if_moved = _density(change, error)[:, 0], _density(change - steps, np.hypot(error, width * steps))
    if_none, if_edge = _density(common, spread)[:, 0], _density(common - weights, np.hypot(spread, gap / 2))
    if_gained, if_lost = (if_moved * _density(common - part * steps, spread) for part in (share, share - 1))

    # No edge, the same edge, an edge gained, an edge lost, and an edge with another weight.
    kinds = np.array([0.7, 0.24, 0.02, 0.02, 0.02])
    step_law, weight_law = np.full(len(steps), 1 / len(steps)), np.full(len(weights), 1 / len(weights))
    for _ in range(_ROUNDS):
        edge, moved = if_edge @ weight_law, if_moved @ step_law
        parts = kinds[:, None] * [
            if_same * if_none,
            if_same * edge,
            if_gained @ step_law,
            if_lost @ step_law,
            moved * edge,
        ]
        inverse = 1 / parts.sum(axis=0)
        step_law *= (
            inverse @ if_gained * kinds[2] + inverse @ if_lost * kinds[3] + (inverse * edge) @ if_moved * kinds[4]
        )
        weight_law *= (inverse * (kinds[1] * if_same + kinds[4] * moved)) @ if_edge
        kinds = parts @ inverse + np.array([_NULL_PAIRS / 2, _NULL_PAIRS / 2, 0.1, 0.1, 0.1])
        kinds, step_law, weight_law = kinds / kinds.sum(), _smoothed(step_law), _smoothed(weight_law)
    return np.asarray((parts[0] + parts[1]) * inverse)


def _smoothed(counts: Floats) -> Floats:
    """Shares, with one more pair spread evenly."""
    return np.asarray((counts + 1 / len(counts)) / (counts.sum() + 1))


def _density(gap: Floats, spread: Floats) -> Floats:
    return np.asarray(np.exp(-np.minimum((gap / spread) ** 2, 400) / 2) / spread)
