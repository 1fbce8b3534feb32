"""Choosing where a change falls: at random, clustered around one node, or spread apart."""

import math

import numpy as np
from numpy.random import Generator

from isingbench.datasets._support.arrays import Flags, Floats, Integers
from isingbench.datasets._support.errors import InputError
from isingbench.datasets._support.graphs import adjacency, component_labels
from isingbench.datasets._support.pairs import random_pairs
from isingbench.datasets.model import IsingModel


class Placer:
    """Ranks the nodes of P by how well each suits a placement, given the changes made so far."""

    def __init__(self, model: IsingModel, placement: str, rng: Generator) -> None:
        self.model, self.rng = model, rng
        self.spreads = placement == "spread"
        self._graph = adjacency(model.p, model.edges)
        self._distance = np.full(model.p, float(model.p))
        if placement == "clustered":
            self._approach(rng.choice(model.edges) if len(model.edges) else np.array([0]))

    @property
    def cost(self) -> Floats:
        """A whole number for each node; the lowest suits best."""
        return -self._distance if self.spreads else self._distance

    def mark(self, nodes: Integers) -> None:
        if self.spreads:
            self._approach(nodes)

    def _approach(self, nodes: Integers) -> None:
        from scipy.sparse.csgraph import dijkstra

        distance = dijkstra(self._graph, indices=nodes, min_only=True, limit=self._distance.max())
        np.minimum(self._distance, distance, out=self._distance)

    def best(self, allowed: Flags) -> int:
        """The best allowed node, with ties broken at random."""
        nodes = np.flatnonzero(allowed)
        cost = self.cost[nodes]
        return int(self.rng.choice(nodes[cost == cost.min()]))


def choose_edges(placer: Placer, count: int, disjoint: bool = False) -> Integers:
    """The positions of `count` of P's edges."""
    i, j = placer.model.edges.T
    if count > len(i):
        raise InputError(f"s = {count} is too large: P has {len(i)} edges.")
    penalty = placer.rng.random(len(i))  # breaks ties; then rules out edges that are taken or share a node
    if not placer.spreads and not disjoint:
        return np.argsort(np.maximum(placer.cost[i], placer.cost[j]) + penalty)[:count]
    chosen = np.empty(count, np.int64)
    for at in range(count):
        cost = placer.cost
        chosen[at] = edge = np.argmin(np.maximum(cost[i], cost[j]) + penalty)
        ends = placer.model.edges[edge]
        placer.mark(ends)
        if disjoint:
            penalty[np.isin(i, ends) | np.isin(j, ends)] += 2 * placer.model.p
        penalty[edge] = np.inf
    return chosen


def choose_pairs(model: IsingModel, count: int, placement: str, rng: Generator) -> Integers:
    """(count, 2): any pairs, edges or not."""
    if count > (pairs := model.p * (model.p - 1) // 2):
        raise InputError(f"s = {count} is too large: P has {pairs} pairs.")
    if placement == "random":
        return random_pairs(model.p, count, rng)
    none = model.edges[:0]
    chosen = choose_new_edges(Placer(model, placement, rng), none, none, count, acyclic=False, bound=math.inf)
    assert chosen is not None  # nothing constrains them
    return chosen


def choose_new_edges(
    placer: Placer, barred: Integers, kept: Integers, count: int, acyclic: bool, bound: float
) -> Integers | None:
    """`count` pairs outside `barred` that keep the class when added to `kept`, or None if this attempt got stuck."""
    p, original = placer.model.p, adjacency(placer.model.p, barred)
    room = np.minimum(bound, p - 1) - np.bincount(kept.ravel(), minlength=p)
    trees = component_labels(p, kept) if acyclic else np.arange(p)
    partners: dict[int, list[int]] = {}
    added: list[tuple[int, int]] = []
    while len(added) < count:
        if not (room > 0).any():
            return None
        first = placer.best(room > 0)
        allowed = (room > 0) & (trees != trees[first])
        allowed[original.indices[original.indptr[first] : original.indptr[first + 1]]] = False
        allowed[partners.get(first, [])] = False
        if not allowed.any():
            room[first] = 0
            continue
        placer.mark(np.array([first]))
        second = placer.best(allowed)
        placer.mark(np.array([second]))
        added.append((first, second))
        for node, partner in ((first, second), (second, first)):
            partners.setdefault(node, []).append(partner)
            room[node] -= 1
        if acyclic:
            trees[trees == trees[second]] = trees[first]
    return np.array(added, np.int64).reshape(-1, 2)
