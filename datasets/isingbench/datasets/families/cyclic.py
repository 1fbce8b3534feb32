"""Graphs that may have cycles."""

import math
from typing import Any

import numpy as np
from numpy.random import Generator

from isingbench.datasets._support.arrays import Integers
from isingbench.datasets._support.errors import InputError, probability, whole_number
from isingbench.datasets._support.pairs import all_pairs, random_pairs
from isingbench.datasets.contract import Family, dataset
from isingbench.datasets.families._parameters import checked_size, checked_weight, refuse_too_many_edges, relabelled
from isingbench.datasets.model import IsingModel


def _edges(graph: Any) -> Integers:
    return np.array(sorted(graph.edges))


def _seed(rng: Generator) -> int:
    return int(rng.integers(2**32))


@dataset
def regular(p: int = 100, alpha: float = 0.1, d: int = 4, *, rng: Generator) -> Family:
    """A random d-regular graph, at any temperature."""
    import networkx

    refuse_too_many_edges(whole_number("d", d, 1, checked_size(p) - 1) * p / 2)
    if p * d % 2:
        raise InputError(f"No {d}-regular graph has {p} nodes: p·d must be even.")
    sparse_degree = min(d, p - 1 - d)  # random pairing stalls on a dense graph, so draw its complement
    graph = networkx.random_regular_graph(sparse_degree, p, seed=_seed(rng))
    edges = _edges(graph if sparse_degree == d else networkx.complement(graph))
    return Family(relabelled(p, edges, alpha, rng), rewired_degree=d)


@dataset
def ferromagnet(p: int = 100, alpha: float = 0.1, d: int = 4, *, rng: Generator) -> Family:
    """A random d-regular graph at high temperature: 0 < alpha·d < 1."""
    if checked_weight("alpha", alpha) < 0:
        raise InputError(f"A ferromagnet needs alpha above 0, not {alpha}.")
    if alpha * d >= 1:
        raise InputError(
            f"A ferromagnet needs high temperature, alpha·d < 1, but alpha·d = {alpha * d:g}. "
            "The dataset regular is the same graph at any temperature."
        )
    return Family(regular(p, alpha, d, rng=rng).model, rewired_degree=d, added_degree=math.ceil(1 / alpha) - 1)


@dataset
def lattice(p: int = 100, alpha: float = 0.1, periodic: bool | None = None, *, rng: Generator) -> Family:
    """A square torus, or with periodic=false an open grid."""
    side = math.isqrt(checked_size(p, least=9))
    if side**2 != p:
        raise InputError(f"A lattice needs a square p, such as {side**2} or {(side + 1) ** 2}, not {p}.")
    grid = np.arange(p).reshape(side, side)
    edges = np.vstack([np.column_stack([grid.ravel(), np.roll(grid, 1, axis).ravel()]) for axis in (0, 1)])
    if periodic is False:
        edges = edges[edges[:, 0] > edges[:, 1]]  # only an edge that wraps around leads to a later node
    return Family(relabelled(p, edges, alpha, rng), rewired_degree=4)


@dataset
def erdos_renyi(p: int = 40, alpha: float = 0.1, density: float = 0.1, *, rng: Generator) -> IsingModel:
    """Each pair is an edge with probability `density`."""
    pairs = checked_size(p) * (p - 1) // 2
    refuse_too_many_edges(pairs * probability("density", density))
    return relabelled(p, random_pairs(p, rng.binomial(pairs, density), rng), alpha, rng)


@dataset
def banded(p: int = 40, alpha: float = 0.1, width: int = 2, *, rng: Generator) -> IsingModel:
    """Nodes on a line, each joined to the next `width`."""
    refuse_too_many_edges(whole_number("width", width, 1, checked_size(p) - 1) * (p - (width + 1) / 2))
    edges = np.vstack([np.column_stack([np.arange(p - gap), np.arange(gap, p)]) for gap in range(1, width + 1)])
    return relabelled(p, edges, alpha, rng)


@dataset
def small_world(p: int = 40, alpha: float = 0.1, d: int = 4, rewiring: float = 0.1, *, rng: Generator) -> IsingModel:
    """Watts and Strogatz's ring of degree d, in which each edge moves with probability `rewiring`."""
    import networkx

    refuse_too_many_edges(whole_number("d", d, 2, checked_size(p, least=3) - 1) * p / 2)
    if d % 2:
        raise InputError(f"A ring joins each node to d/2 on either side, so d must be even, not {d}.")
    graph = networkx.watts_strogatz_graph(p, d, probability("rewiring", rewiring), seed=_seed(rng))
    return relabelled(p, _edges(graph), alpha, rng)


@dataset
def scale_free(p: int = 40, alpha: float = 0.1, m: int = 1, *, rng: Generator) -> IsingModel:
    """Barabási and Albert's preferential attachment: each new node brings m edges. A tree if m is 1."""
    import networkx

    refuse_too_many_edges(whole_number("m", m, 1, checked_size(p) - 1) * (p - m))
    return relabelled(p, _edges(networkx.barabasi_albert_graph(p, m, seed=_seed(rng))), alpha, rng)


@dataset
def complete(p: int = 20, alpha: float = 0.04) -> IsingModel:
    """Every pair is an edge."""
    refuse_too_many_edges(checked_size(p) * (p - 1) / 2)
    return IsingModel(p, all_pairs(p), checked_weight("alpha", alpha))
