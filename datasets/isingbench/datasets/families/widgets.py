"""The paper's hard cases: many copies of a small block, a few of which change."""

import itertools
import math

import numpy as np

from isingbench.datasets._support.errors import InputError, whole_number
from isingbench.datasets.blocks import Block, Widget
from isingbench.datasets.contract import dataset
from isingbench.datasets.families._parameters import checked_size, checked_weight, refuse_too_many_edges
from isingbench.datasets.model import IsingModel
from isingbench.datasets.samplers.cliques import MAX_NODES

_MAX_CLASSES = 500_000


@dataset
def triangles(p: int = 126, alpha: float = 0.1, beta: float = 0.5) -> Widget:
    """Copies of a V with weight beta; a changed copy closes the triangle with weight alpha."""
    alpha, beta = checked_weight("alpha", alpha), checked_weight("beta", beta)
    before = IsingModel(3, [(0, 1), (1, 2)], beta)
    after = IsingModel(3, [(0, 1), (1, 2), (0, 2)], [beta, beta, alpha])
    return Widget(before, after, Block.of_edge(math.tanh(beta) ** 2, alpha), checked_size(p, least=3))


@dataset
def planted_cliques(p: int = 125, alpha: float = 0.1, d: int = 4) -> Widget:
    """Empty blocks of d + 1 nodes; a changed block becomes a clique with weight alpha."""
    size = whole_number("d", d, 1, MAX_NODES - 1) + 1
    return _grouped(p, groups=1, size=size, before=0.0, after=checked_weight("alpha", alpha), between=0.0)


@dataset
def emmentaler(p: int = 120, alpha: float = 0.3, beta: float = 0.3, d: int = 11, ell: int = 2) -> Widget:
    """Cliques on d + 1 nodes in groups of ell + 1; a changed copy loses the edges inside its groups.

    Edges weigh alpha inside a group and beta between groups.
    """
    size = whole_number("ell", ell, 1, whole_number("d", d, 1, MAX_NODES - 1)) + 1
    if (d + 1) % size:
        raise InputError(f"Groups of ell + 1 = {size} must divide the d + 1 = {d + 1} nodes of a clique.")
    return _grouped(p, (d + 1) // size, size, checked_weight("alpha", alpha), 0.0, checked_weight("beta", beta))


def _grouped(p: int, groups: int, size: int, before: float, after: float, between: float) -> Widget:
    """A block of equal groups, whose inner weight goes from `before` to `after`."""
    from scipy.special import gammaln

    nodes = groups * size
    refuse_too_many_edges(checked_size(p, least=nodes) * (nodes - 1) / 2)
    if math.comb(groups + size, size) > _MAX_CLASSES:
        raise InputError(f"{groups} groups of {size} have too many kinds of state to enumerate; use fewer.")
    pairs = np.column_stack(np.triu_indices(nodes, 1))
    inside = pairs[:, 0] // size == pairs[:, 1] // size

    # States fall into classes by how many groups hold each count of +1.
    counts = np.array(list(itertools.combinations_with_replacement(range(size + 1), groups)))
    orderings = -sum(gammaln((counts == count).sum(axis=1) + 1) for count in range(size + 1))
    choices = -(gammaln(counts + 1) + gammaln(size - counts + 1)).sum(axis=1)
    sums = 2 * counts - size
    inner = (sums**2).sum(axis=1) / 2
    log_weights = orderings + choices + before * inner + between * (sums.sum(axis=1) ** 2 / 2 - inner)
    levels, level_of = np.unique(inner, return_inverse=True)  # the ratio depends on `inner` alone
    merged = np.full(len(levels), -np.inf)
    np.logaddexp.at(merged, level_of, log_weights)

    block = Block.tilted(merged, (after - before) * levels, int(inside.sum()))
    old, new = (IsingModel(nodes, pairs, np.where(inside, weight, between)) for weight in (before, after))
    return Widget(old, new, block, p)
