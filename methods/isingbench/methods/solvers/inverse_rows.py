"""Sparse rows of an inverse covariance, by the scaled lasso."""

import math
from typing import Any

import numpy as np

from isingbench.datasets._support.arrays import Flags, Floats
from isingbench.datasets._support.compiling import kernel
from isingbench.methods.solvers.primitives import VECTOR_MATH, minimise_quadratic, strongest

_ROUNDS = 10
_UNEXPLAINED = 1e-6  # of a feature's variance; with less left, it is a copy of others


def inverse_rows(covariance: Floats, penalty: float, published: bool) -> Any:
    """Row e minimises ½ωᵀHω − ω_e + penalty·σ Σ_{f≠e} |ω_f| with σ² = ωᵀHω, then is refitted on its support.

    Returns a sparse matrix. A feature that others determine has an empty row.
    """
    from scipy.sparse import csr_array

    supports = np.zeros(covariance.shape, np.bool_)
    _select(covariance, penalty, published, supports)
    sizes = supports.sum(axis=1)
    rows, columns = np.nonzero(supports)
    values, starts = np.zeros(len(rows)), np.cumsum(sizes) - sizes
    for size in np.unique(sizes[sizes > 0]):  # supports of one size are solved as one stack
        own = np.flatnonzero(sizes == size)
        slots = starts[own, None] + np.arange(size)
        members = columns[slots]
        blocks = covariance[members[:, :, None], members[:, None, :]] + 1e-12 * np.eye(size)
        unit = members == own[:, None]
        solved = np.linalg.solve(blocks, unit[:, :, None] * 1.0)[:, :, 0]
        values[slots] = solved * (solved[unit] * covariance[own, own] * _UNEXPLAINED < 1)[:, None]
    return csr_array((values, (rows, columns)), shape=covariance.shape)


@kernel(fastmath=VECTOR_MATH)
def _select(covariance: Floats, penalty: float, published: bool, supports: Flags) -> None:
    """As `published`, σ starts at the feature's own spread and is replaced until it moves by under 0.1%.

    On correlated features that cycles through large supports. Otherwise σ starts high and moves halfway, which
    settles. Either way it stops after ten rounds: the support of any round that was solved is valid to refit on.
    """
    sweeps, closeness = (30_000, 1e-3) if published else (200, 0.05)
    m = len(covariance)
    members, vectors, block = np.empty(m, np.int64), np.empty((5, m)), np.empty((m, m))
    values, slopes, penalties, gradient, excess = vectors[0], vectors[1], vectors[2], vectors[3], vectors[4]
    for e in range(m):
        variance, taken = covariance[e, e], supports[e]
        if variance < 1e-10:
            continue
        size, sigma, solved = 1, math.sqrt(variance) if published else 2 / math.sqrt(variance), False
        members[0], taken[e], block[0, 0] = e, True, variance
        for attempt in range(2 * _ROUNDS):
            if not solved:
                for j in range(size):
                    values[j], slopes[j] = 0.0, -1.0 * (j == 0)
            joined = 1
            while joined:
                for j in range(size):
                    penalties[j] = penalty * sigma * (j > 0)
                solved = minimise_quadratic(block, slopes, values, penalties, size, 1e-8, sweeps)
                if not solved:
                    break
                for f in range(m):
                    gradient[f] = 0
                for j in range(size):
                    row, value = covariance[members[j]], values[j]
                    for f in range(m if value != 0 else 0):
                        gradient[f] += value * row[f]
                for f in range(m):
                    excess[f] = 0.0 if taken[f] else abs(gradient[f]) - penalty * sigma - 1e-8
                joined = strongest(excess, m, max(4, size // 2), members[size:])
                for entrant in members[size : size + joined]:
                    values[size], slopes[size], taken[entrant] = 0.0, gradient[entrant], True
                    for j in range(size + 1):
                        block[j, size] = block[size, j] = covariance[entrant, members[j]]
                    size += 1
            spread = values[0]
            for j in range(size):
                spread += values[j] * slopes[j]
            spread = math.sqrt(max(spread, 0.0)) if solved else 1e9  # unbounded at this σ, or nearly so
            if solved and (abs(spread - sigma) < closeness * sigma or attempt >= _ROUNDS - 1):
                break
            sigma = spread if published else math.sqrt(sigma * min(spread, 9 * sigma))
        for j in range(size):
            taken[members[j]] = solved and values[j] != 0
