"""Exact samplers, chosen for each connected component."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from isingbench.datasets._support.arrays import Floats, Integers, Words
from isingbench.datasets._support.compiling import kernel
from isingbench.datasets._support.graphs import adjacency, component_labels
from isingbench.datasets._support.lanes import GOLDEN, mix
from isingbench.datasets.samplers import cftp, cliques, forests, tables

_SMALL = 10  # nodes; up to here a table beats the chains even at high temperature


class Sampler(Protocol):
    def fill(self, words: Words, seeds: Words) -> None:
        """Write this sampler's nodes in each row of `words`: 64 draws from each seed."""


def samplers_for(edges: Integers, weights: Floats, fields: Floats) -> tuple[Sampler, ...]:
    """Samplers that together cover every node. Run them in order."""
    p = len(fields)
    labels = component_labels(p, edges)
    sizes = np.bincount(labels)
    has_cycle = np.bincount(labels[edges[:, 0]], minlength=len(sizes)) >= sizes
    in_tree = ~has_cycle[labels[edges[:, 0]]]
    chosen: list[Sampler] = []
    if not has_cycle.all():  # first, since it writes to every node
        chosen.append(forests.ForestSampler(forests.root_forest(edges[in_tree], weights[in_tree], fields)))

    graph = adjacency(p, edges, weights)
    hot = np.ones(len(sizes), bool)
    hot[labels[cftp.influence(graph) >= 1]] = False
    chained = has_cycle & hot & (sizes > _SMALL)
    members = np.split(np.argsort(labels, kind="stable"), np.cumsum(sizes)[:-1]) if has_cycle.any() else []
    copies: dict[bytes, tuple[Floats, list[Integers]]] = {}
    for label in np.flatnonzero(has_cycle & ~chained):
        nodes = members[label]
        if len(nodes) > cliques.MAX_NODES:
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
        nodes = np.flatnonzero(chained[labels])
        chosen.append(cftp.CftpSampler(graph[nodes][:, nodes], fields[nodes], nodes))
    return tuple(chosen)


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
