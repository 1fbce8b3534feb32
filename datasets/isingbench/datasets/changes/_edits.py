"""Deleting, adding and rewiring edges: at random, clustered around one node, or spread apart."""

import math

import numpy as np
from numpy.random import Generator

from isingbench.datasets._support.arrays import Flags, Floats, Integers
from isingbench.datasets._support.errors import InputError
from isingbench.datasets._support.graphs import adjacency, component_labels, edge_codes
from isingbench.datasets.contract import Family
from isingbench.datasets.model import IsingModel

CHANGES = ("delete", "add", "rewire")
PLACEMENTS = ("random", "clustered", "spread")
_ATTEMPTS = 60


def changed(
    family: Family, change: str, s: int, placement: str, rng: Generator, weight: float | None = None
) -> IsingModel:
    """A model of the same class that differs from the family's by exactly s edges.

    `add` gives new edges `weight`, or else P's median one. `rewire` moves each weight with its edge.
    """
    model = family.model
    removals, additions = {"delete": (s, 0), "add": (0, s), "rewire": (s // 2, s // 2)}[change]
    degree_bound = family.rewired_degree if change == "rewire" else family.added_degree
    _refuse_impossible(family, change, s, removals, additions, degree_bound)
    for attempt in range(_ATTEMPTS):
        placer = _Placer(model, placement, rng)
        # Under a tight degree bound, removed edges that share no node leave the most ways to rejoin.
        removed = _removals(placer, removals, disjoint=change == "rewire" and attempt % 2 == 1)
        kept = np.delete(model.edges, removed, axis=0)
        added = _additions(placer, kept, additions, family.acyclic, degree_bound)
        if added is not None:
            new_weights = model.weights[removed[:additions]] if removals else np.full(s, weight or _usual_weight(model))
            weights = np.concatenate([np.delete(model.weights, removed), new_weights])
            result = IsingModel(model.p, np.vstack([kept, added]), weights, model.fields, model.names)
            _verify(family, result, s, degree_bound if additions else math.inf)
            return result
    kept_class = "a forest" if family.acyclic else f"every degree at most {min(degree_bound, model.p - 1):g}"
    raise InputError(f"Found no way to {change} s = {s} edges that keeps {kept_class}. Try another s.")


def differing_edges(first: IsingModel, second: IsingModel) -> Integers:
    """(k, 2): the edges in one model and not the other."""
    codes = np.setxor1d(edge_codes(first.p, first.edges), edge_codes(second.p, second.edges))
    return np.column_stack(np.divmod(codes, first.p))


def _refuse_impossible(family: Family, change: str, s: int, removals: int, additions: int, bound: float) -> None:
    p, k = family.model.p, len(family.model.edges)
    if change == "rewire" and s % 2:
        raise InputError(f"rewire removes s/2 edges and adds s/2, so s must be even, not {s}.")
    if removals > k:
        raise InputError(f"s = {s} is too large: {change} would remove {removals} edges, and P has {k}.")
    if additions > p * (p - 1) // 2 - k:
        raise InputError(f"s = {s} is too large: only {p * (p - 1) // 2 - k} pairs have no edge.")
    if change == "add" and family.acyclic and k + s > p - 1:
        raise InputError(
            f"s = {s} is too large: only {p - 1 - k} edges can be added before a cycle closes. "
            f"Use the dataset forest with trees = {s + 1} or more."
        )
    if change == "add" and 2 * (k + s) > p * bound:
        raise InputError(f"s = {s} is too large: more than {bound:g} edges at a node leave high temperature.")
    if change == "rewire" and s == 2 and family.model.degrees.min() >= bound:
        raise InputError("One edge of a regular graph cannot move within its degree bound. Use s = 4 or more.")


def _verify(family: Family, result: IsingModel, s: int, degree_bound: float) -> None:
    if len(differing_edges(family.model, result)) != s:
        raise InputError(f"The changed model does not differ from P by s = {s} edges.")
    if (family.acyclic and not result.is_forest) or result.degrees.max() > degree_bound:
        raise InputError("The changed model lies outside the class that its dataset states.")


def _usual_weight(model: IsingModel) -> float:
    if not len(model.weights):
        raise InputError("P has no edges, so there is no weight to give a new one.")
    return float(model.weights[np.argsort(np.abs(model.weights))[len(model.weights) // 2]])


class _Placer:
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

        reach = dijkstra(self._graph, indices=nodes, min_only=True, limit=self._distance.max())
        np.minimum(self._distance, reach, out=self._distance)

    def best(self, allowed: Flags) -> int:
        """The best allowed node, with ties broken at random."""
        nodes = np.flatnonzero(allowed)
        cost = self.cost[nodes]
        return int(self.rng.choice(nodes[cost == cost.min()]))


def _removals(placer: _Placer, count: int, disjoint: bool) -> Integers:
    i, j = placer.model.edges.T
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


def _additions(placer: _Placer, kept: Integers, count: int, acyclic: bool, bound: float) -> Integers | None:
    """`count` pairs that are not edges of P and keep the class, or None if this attempt got stuck."""
    p, original = placer.model.p, adjacency(placer.model.p, placer.model.edges)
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
