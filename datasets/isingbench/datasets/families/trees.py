"""The generated graphs. Each is relabelled at random, so that a node's number says nothing about its edges."""

import math
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from isingbench.datasets._support.arrays import Integers
from isingbench.datasets._support.errors import InputError, number, whole_number
from isingbench.datasets.contract import Family, dataset
from isingbench.datasets.model import IsingModel

MAX_NODES = 1_000_000
MAX_EDGES = 5_000_000


def checked_size(p: int, least: int = 2) -> int:
    return whole_number("p", p, least, MAX_NODES)


def checked_weight(name: str, weight: float) -> float:
    if number(name, weight, -20, 20) == 0:
        raise InputError(f"{name} must not be 0: an edge of weight 0 is no edge.")
    return float(weight)


def _relabelled(p: int, edges: Integers, alpha: float, rng: Generator) -> IsingModel:
    return IsingModel(p, rng.permutation(p)[edges], checked_weight("alpha", alpha))


def _tree(parents: Integers, alpha: float, rng: Generator) -> Family:
    """The tree in which node i + 1 hangs from `parents[i]`."""
    p = len(parents) + 1
    return Family(_relabelled(p, np.column_stack([parents, np.arange(1, p)]), alpha, rng), acyclic=True)


def _uniform_tree(p: int, rng: Generator) -> Integers:
    import networkx

    return np.array(networkx.from_prufer_sequence(rng.integers(p, size=p - 2).tolist()).edges)


@dataset
def binary_tree(p: int = 127, alpha: float = 0.1, *, rng: Generator) -> Family:
    """A complete binary tree."""
    return _tree(np.arange(checked_size(p) - 1) // 2, alpha, rng)


@dataset
def random_tree(p: int = 127, alpha: float = 0.1, *, rng: Generator) -> Family:
    """A tree drawn uniformly from all trees."""
    return Family(_relabelled(p, _uniform_tree(checked_size(p), rng), alpha, rng), acyclic=True)


@dataset
def path(p: int = 127, alpha: float = 0.1, *, rng: Generator) -> Family:
    """A single chain."""
    return _tree(np.arange(checked_size(p) - 1), alpha, rng)


@dataset
def star(p: int = 127, alpha: float = 0.1, *, rng: Generator) -> Family:
    """One hub joined to every other node."""
    return _tree(np.zeros(checked_size(p) - 1, np.int64), alpha, rng)


@dataset
def forest(p: int = 127, alpha: float = 0.1, trees: int = 8, *, rng: Generator) -> Family:
    """A random tree, cut at random into `trees` trees."""
    whole_number("trees", trees, 1, checked_size(p) - 1)
    return Family(_relabelled(p, rng.permutation(_uniform_tree(p, rng))[trees - 1 :], alpha, rng), acyclic=True)


@dataset
def ferromagnet(p: int = 100, alpha: float = 0.1, d: int = 4, *, rng: Generator) -> Family:
    """A random d-regular graph at high temperature: 0 < alpha·d < 1."""
    import networkx

    whole_number("d", d, 1, min(checked_size(p) - 1, 2 * MAX_EDGES // p))
    if checked_weight("alpha", alpha) < 0:
        raise InputError(f"A ferromagnet needs alpha above 0, not {alpha}.")
    if alpha * d >= 1:
        raise InputError(f"A ferromagnet needs high temperature, alpha·d < 1, but alpha·d = {alpha * d:g}.")
    if p * d % 2:
        raise InputError(f"No {d}-regular graph has {p} nodes: p·d must be even.")
    sparse_degree = min(d, p - 1 - d)  # random pairing stalls on a dense graph, so draw its complement
    graph = networkx.random_regular_graph(sparse_degree, p, seed=int(rng.integers(2**32)))
    edges = np.array(sorted((graph if sparse_degree == d else networkx.complement(graph)).edges))
    return Family(_relabelled(p, edges, alpha, rng), rewired_degree=d, added_degree=math.ceil(1 / alpha) - 1)


@dataset
def lattice(p: int = 100, alpha: float = 0.1, *, rng: Generator) -> Family:
    """A square torus."""
    side = math.isqrt(checked_size(p, least=9))
    if side**2 != p:
        raise InputError(f"A lattice needs a square p, such as {side**2} or {(side + 1) ** 2}, not {p}.")
    grid = np.arange(p).reshape(side, side)
    edges = np.vstack([np.column_stack([grid.ravel(), np.roll(grid, 1, axis).ravel()]) for axis in (0, 1)])
    return Family(_relabelled(p, edges, alpha, rng), rewired_degree=4)


def as_two_groups(family: Family, field: float, shift: float, ratio: float) -> Family:
    """The family with `field` added at every node, seen through two groups that differ in size and fields."""
    model = family.model
    fields = model.fields + number("field", field, -20, 20)
    return replace(
        family,
        model=IsingModel(model.p, model.edges, model.weights, fields, model.names),
        shift=number("shift", shift, -20, 20),
        ratio=number("ratio", ratio, 0.001, 1000),
    )


@dataset
def two_group_tree(
    p: int = 31, alpha: float = 0.3, field: float = -0.2, shift: float = 0.2, ratio: float = 2.0, *, rng: Generator
) -> Family:
    """A random tree with fields, in two groups of unequal size and prevalence."""
    return as_two_groups(random_tree(p, alpha, rng=rng), field, shift, ratio)


@dataset
def two_group_ferromagnet(
    p: int = 40,
    alpha: float = 0.2,
    d: int = 3,
    field: float = -0.2,
    shift: float = 0.2,
    ratio: float = 2.0,
    *,
    rng: Generator,
) -> Family:
    """A ferromagnet with fields, in two groups of unequal size and prevalence."""
    return as_two_groups(ferromagnet(p, alpha, d, rng=rng), field, shift, ratio)
