"""Samplers, chosen for each connected component."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from isingbench.datasets._support.arrays import Floats, Integers, Words
from isingbench.datasets._support.compiling import kernel
from isingbench.datasets._support.errors import InputError
from isingbench.datasets._support.graphs import adjacency
from isingbench.datasets._support.lanes import GOLDEN, mix
from isingbench.datasets.samplers import cftp, cliques, clusters, elimination, forests, gibbs, orders, tables

_SMALL = 10  # nodes; up to here a table beats the chains even at high temperature
_QUICK_SWEEPS = 1500  # spin chains that meet within this many are kept, without a search for another sampler
_SLOW_SWEEPS = 16_384  # and within this many if no other exact sampler applies
_CLUSTER_COST = 12  # near the critical point, random clusters cost about this many spin sweeps for each node


class Sampler(Protocol):
    def fill(self, words: Words, seeds: Words) -> None:
        """Write this sampler's nodes in each row of `words`: 64 draws from each seed."""


def samplers_for(edges: Integers, weights: Floats, fields: Floats, approximate: bool = False) -> tuple[Sampler, ...]:
    """Samplers that together cover every node. Run them in order."""
    from scipy.sparse.csgraph import connected_components

    graph = adjacency(len(fields), edges, weights)
    labels = connected_components(graph, connection="strong")[1]  # the graph is symmetric: this spares a transpose
    sizes = np.bincount(labels)
    has_cycle = np.bincount(labels[edges[:, 0]], minlength=len(sizes)) >= sizes
    in_tree = ~has_cycle[labels[edges[:, 0]]]
    chosen: list[Sampler] = []
    if not has_cycle.all():  # first, since it writes to every node
        chosen.append(forests.ForestSampler(forests.root_forest(edges[in_tree], weights[in_tree], fields)))

    hot = np.ones(len(sizes), bool)
    hot[labels[cftp.influence(graph) >= 1]] = False
    chained = has_cycle & hot & (sizes > _SMALL)
    members = np.split(np.argsort(labels, kind="stable"), np.cumsum(sizes)[:-1]) if has_cycle.any() else []
    degrees = np.diff(graph.indptr)
    copies: dict[bytes, tuple[Floats, list[Integers]]] = {}
    for label in np.flatnonzero(has_cycle & ~chained):
        nodes = members[label]
        dense = 2 * degrees[nodes].max() >= len(nodes)  # in a clique of groups, the smallest meets half the nodes
        if len(nodes) > (cliques.MAX_NODES if dense else tables.MAX_NODES):
            chained[label] = True
            continue
        couplings = graph[nodes][:, nodes].toarray()
        copies.setdefault(couplings.tobytes() + fields[nodes].tobytes(), (couplings, []))[1].append(nodes)
    for couplings, blocks in copies.values():
        direct = _direct_sampler(couplings, fields[blocks[0]], np.array(blocks))
        if direct is None:
            chained[labels[np.concatenate(blocks)]] = True
        else:
            chosen.append(direct)

    if chained.any():
        chosen += _large_samplers(graph, fields, [members[c] for c in np.flatnonzero(chained)], approximate)
    return tuple(chosen)


def _large_samplers(graph: Any, fields: Floats, components: list[Integers], approximate: bool) -> list[Sampler]:
    """One set of spin chains for all the components that it suits, and a sampler for each of the others."""

    def restricted(parts: list[Integers]) -> tuple[Any, Floats, Integers]:
        nodes = np.sort(np.concatenate(parts))
        return graph if len(nodes) == len(fields) else graph[nodes][:, nodes], fields[nodes], nodes

    together = cftp.CftpSampler(*restricted(components))
    if together.meets_within(_QUICK_SWEEPS):
        return [together]
    chosen: list[Sampler] = []
    chained = []
    for nodes in components:
        part = restricted([nodes])
        chains = together if len(components) == 1 else cftp.CftpSampler(*part)
        usable = together.can_run or not chains.may_overflow  # or it would spoil the set that it joins
        quick = usable and chains is not together and chains.meets_within(_QUICK_SWEEPS)
        if not quick and (other := _cold_sampler(*part, chains if usable else None, approximate)):
            chosen.append(other)
        else:
            chained.append(nodes)
    if not chosen:
        return [together]
    return [*chosen, cftp.CftpSampler(*restricted(chained))] if chained else chosen


def _cold_sampler(
    graph: Any, fields: Floats, nodes: Integers, chains: cftp.CftpSampler | None, approximate: bool
) -> Sampler | None:
    """The sampler for a component whose spin chains are slow. None if they are still the best."""
    if order := orders.find_order(graph):
        return elimination.EliminationSampler(graph, fields, nodes, order)
    flipped = clusters.find_gauge(graph, fields)
    limit = _SLOW_SWEEPS if flipped is None else min(_SLOW_SWEEPS, _CLUSTER_COST * len(nodes))
    if chains and limit > _QUICK_SWEEPS and chains.meets_within(limit):
        return None
    if flipped is not None:
        return clusters.ClusterSampler(graph, fields, nodes, flipped)
    if approximate:
        return gibbs.GibbsSampler(graph, fields, nodes)
    raise InputError(
        f"Cannot sample this model exactly: a component of {len(nodes)} nodes is too cold for coupling from the past "
        "(its chains did not meet), too wide for variable elimination, and too frustrated for random clusters. "
        "Set approximate = true to allow Gibbs sampling, or use weaker weights."
    )


def _direct_sampler(couplings: Floats, fields: Floats, blocks: Integers) -> Sampler | None:
    """A sampler that needs no chain, for equal components on the rows of `blocks`."""
    if len(fields) > 16 and (grouped := cliques.find_groups(couplings, fields)):
        return cliques.CliqueSampler(grouped, blocks)
    return tables.TableSampler(couplings, fields, blocks) if len(fields) <= tables.MAX_NODES else None


def draw_words(samplers: Sequence[Sampler], p: int, n: int, key: int, first: int, trials: int) -> Words:
    """(trials, ⌈n/64⌉, p) words. Each has a seed of its own, so no draw depends on the batch."""
    depth = -(-n // 64)
    words = np.empty((trials * depth, p), np.uint64)
    seeds = _word_seeds(np.uint64(key), first, trials, depth)
    for sampler in samplers:
        sampler.fill(words, seeds)
    if n % 64:
        words[depth - 1 :: depth] &= np.uint64((1 << n % 64) - 1)
    return words.reshape(trials, depth, p)


@kernel
def _word_seeds(key: np.uint64, first: int, trials: int, depth: int) -> Words:
    seeds = np.empty(trials * depth, np.uint64)
    for trial in range(trials):
        trial_seed = mix(mix(key) + GOLDEN * np.uint64(first + trial + 1))
        for w in range(depth):
            seeds[trial * depth + w] = mix(trial_seed + GOLDEN * np.uint64(w + 1))
    return seeds
