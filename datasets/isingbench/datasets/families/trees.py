"""Trees and forests."""

import numpy as np
from numpy.random import Generator

from isingbench.datasets._support.arrays import Integers
from isingbench.datasets._support.errors import whole_number
from isingbench.datasets.contract import Family, dataset
from isingbench.datasets.families._parameters import checked_size, relabelled


def _tree(parents: Integers, alpha: float, rng: Generator) -> Family:
    """The tree in which node i + 1 hangs from `parents[i]`."""
    p = len(parents) + 1
    return Family(relabelled(p, np.column_stack([parents, np.arange(1, p)]), alpha, rng), acyclic=True)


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
    return Family(relabelled(p, _uniform_tree(checked_size(p), rng), alpha, rng), acyclic=True)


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
    return Family(relabelled(p, rng.permutation(_uniform_tree(p, rng))[trees - 1 :], alpha, rng), acyclic=True)
