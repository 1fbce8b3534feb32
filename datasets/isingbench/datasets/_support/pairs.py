"""All pairs i < j, in the one order that every per-pair array follows."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isingbench.datasets._support.arrays import Integers


@lru_cache(maxsize=4)
def all_pairs(p: int) -> Integers:
    """(m, 2), read-only."""
    pairs = np.column_stack(np.triu_indices(p, 1))
    pairs.flags.writeable = False
    return pairs


def upper(square: NDArray[Any]) -> NDArray[Any]:
    """One value a pair, from a matrix."""
    return square[_above_diagonal(len(square))]


def position(p: int, edges: Integers) -> Integers:
    """Where each edge stands among all pairs."""
    i, j = np.minimum(edges[:, 0], edges[:, 1]), np.maximum(edges[:, 0], edges[:, 1])
    return np.asarray(i * (2 * p - i - 3) // 2 + j - 1)


def pairs_at(p: int, positions: Integers) -> Integers:
    """(k, 2): the inverse of `position`, without listing all pairs."""
    nodes = np.arange(p - 1)
    starts = position(p, np.column_stack([nodes, nodes + 1]))
    i = np.searchsorted(starts, positions, "right") - 1
    return np.column_stack([i, positions - starts[i] + i + 1])


def random_pairs(p: int, count: int, rng: np.random.Generator) -> Integers:
    """(count, 2): different pairs, drawn uniformly."""
    return pairs_at(p, rng.choice(p * (p - 1) // 2, count, replace=False))


@lru_cache(maxsize=4)
def _above_diagonal(p: int) -> NDArray[np.bool_]:
    return ~np.tri(p, dtype=bool)
