"""Gelman and Rubin's diagnostic for many chains of one model."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np

from isingbench.datasets._support.arrays import Singles

_MAX_EDGES = 1024  # whose products are watched; the energy and the modes speak for the rest
_MODES = 4  # principal components: a slow mode may show only faintly in each spin and edge
_LEAST_VARIANCE = 0.01  # added within chains, so that one blip of a frozen spin is not taken for a stuck chain


def largest_rhat(graph: Any, draws: Iterator[Singles]) -> float:
    """The largest R-hat of the energy, the spins, the edge products, and the sizes of magnetisation and modes.

    Each draw has the shape (nodes, chains), with the ghost last. No statistic changes when every spin and the ghost
    flip, so that flips, which are free without fields, cannot pass for mixing.
    """
    first = next(draws)
    i, j = (ends[:: graph.nnz // (2 * _MAX_EDGES) + 1] for ends in graph.nonzero())
    i, j = i[i < j], j[i < j]
    modes = np.linalg.svd(first, full_matrices=False)[0].T[:_MODES]
    directions = np.vstack([modes, np.full(len(first), len(first) ** -0.5, np.float32)])
    signs, sizes, squares, count = 0.0, 0.0, 0.0, 0
    for spins in chain([first], draws):
        signs += np.vstack([spins * spins[-1], spins[i] * spins[j]])
        values = np.vstack([np.abs(directions @ spins), (spins * (graph @ spins)).sum(axis=0, dtype=float) / 2])
        sizes, squares, count = sizes + values, squares + values**2, count + 1
    means = np.vstack([signs, sizes]) / count
    spread = (np.vstack([np.ones_like(signs), np.divide(squares, count)]) - means**2).mean(axis=1)
    within = spread * count / (count - 1)
    pooled = spread + means.var(axis=1, ddof=1)
    return float(np.sqrt(((pooled + _LEAST_VARIANCE) / (within + _LEAST_VARIANCE)).max()))
