"""Cold ferromagnets: coupling from the past on the bonds of Fortuin and Kasteleyn's random-cluster model.

An edge's bond is open with chance 1 − exp(−2|θ|) if other bonds join its ends, and at half those odds if not.
That is monotone, and forgets its start quickly however cold the model is. Each cluster then gets a fair spin.
Every search runs on 512 rows at once, one to a bit.
"""

from typing import Any

import numpy as np

from isingbench.datasets._support.arrays import Flags, Floats, Integers, Words
from isingbench.datasets._support.compiling import kernel
from isingbench.datasets._support.graphs import adjacency, component_labels
from isingbench.datasets._support.lanes import GOLDEN, WIDTH, Lanes, any_set, load, mix, splat, store, top_bit
from isingbench.datasets.samplers.digits import USUAL_DIGITS, logistic_digits
from isingbench.datasets.samplers.ghost import ghost_edges
from isingbench.datasets.samplers.restarts import FromThePast

_FIRST_SWEEPS = 4  # enough when very cold; twice as many nearly always are
_BLOCKS = 8  # of edges in a sweep. More leave a larger core while one is updated, but each costs a flood
_ROOTS = 6  # nodes from which the core is sought; in a cold row, one of them is nearly sure to lie in it

Links = tuple[Integers, Integers, Integers]  # where each node's links start; each link's far node, and its edge
Queue = tuple[Integers, Flags]  # a ring whose length is a power of two, and who is waiting in it
Trail = tuple[Words, Integers, Flags]  # the rows in which a search saw each place; its visits, as a list and as flags

# Helpers take lanes, which Python cannot pass, and are called too often to count references.
_helper = kernel(no_cpython_wrapper=True, _nrt=False)


def find_gauge(graph: Any, fields: Floats) -> Flags | None:
    """The spins to flip, the ghost last, so that no weight or field is negative. None if the model is frustrated."""
    edges, weights = ghost_edges(graph, fields)
    size = len(fields) + 1
    # Node i + size stands for node i flipped. Frustration is a path from one to the other.
    edges[:, 1] += size * (weights < 0)
    labels = component_labels(2 * size, np.vstack([edges, (edges + size) % (2 * size)]))
    return None if labels[0] == labels[size] else np.asarray(labels[:size] != labels[0])


class ClusterSampler(FromThePast):
    def __init__(self, graph: Any, fields: Floats, nodes: Integers, flipped: Flags) -> None:
        edges, weights = ghost_edges(graph, fields)
        shuffled = np.random.default_rng(0).permutation(len(edges))  # so that no block cuts the graph
        self._edges, doubled = edges[shuffled], 2 * np.abs(weights[shuffled])
        log_odds = doubled + np.log(-np.expm1(-doubled))
        self._chances = logistic_digits(np.column_stack([log_odds - np.log(2), log_odds]))
        numbered = adjacency(len(flipped), self._edges, np.arange(len(edges), dtype=float))
        self._links = tuple(part.astype(np.int64) for part in (numbered.indptr, numbered.indices, numbered.data))
        self._nodes, self._flips = nodes, -(flipped[:-1] ^ flipped[-1]).astype(np.uint64)
        self._sweeps = _FIRST_SWEEPS

    def _run(self, sweeps: int, slots: Integers, seeds: Words, words: Words) -> Flags:
        size, name, met = len(self._nodes) + 1, np.uint64(self._nodes[0] + 1), []
        queue = np.empty(2 << size.bit_length(), np.int64), np.zeros(2 * size, np.bool_)
        trail = np.zeros((2 * size, WIDTH), np.uint64), np.empty(2 * size + 1, np.int64), np.zeros(2 * size, np.bool_)
        for group in np.split(slots, range(WIDTH, len(slots), WIDTH)):
            keys = np.resize(seeds[group], WIDTH)  # spare lanes repeat the others, and so add no searches
            low, high, spare = np.zeros((3, len(self._edges), WIDTH), np.uint64)
            plus, minus, low_core, high_core = np.zeros((4, size, WIDTH), np.uint64)
            scratch = spare, low_core, high_core, queue, trail
            _couple(self._links, self._edges, self._chances, name, keys, sweeps, low, high, *scratch)
            _colour(self._links, name, keys, low, plus, minus, queue)
            words[group[:, None], self._nodes] = (plus[:-1] ^ minus[-1]).T[: len(group)] ^ self._flips
            met.append((low == high).all(axis=0)[: len(group)])
        return np.concatenate(met)


@kernel(_nrt=False)
def _couple(
    links: Links,
    edges: Integers,
    chances: Words,
    name: np.uint64,
    keys: Words,
    sweeps: int,
    low: Words,
    high: Words,
    spare: Words,
    low_core: Words,
    high_core: Words,
    queue: Queue,
    trail: Trail,
) -> None:
    """Sweep the lower and upper bounds on the bonds up to time 0."""
    seed, count = mix(load(keys, 0) ^ mix(name)), len(edges)
    for edge in range(count):  # the earliest sweep needs no search: these bounds hold whatever one would find
        surely, at_best = _toss(seed, sweeps * count + edge, chances, edge)
        store(low, edge * WIDTH, surely)
        store(high, edge * WIDTH, at_best)
    for sweep in range(sweeps - 1, -1, -1):
        for block in range(_BLOCKS):
            first, last = block * count // _BLOCKS, (block + 1) * count // _BLOCKS
            apart = splat(0)  # rows whose bounds have met need only one search
            for edge in range(count):
                apart |= load(low, edge * WIDTH) ^ load(high, edge * WIDTH)
            _find_core(links, edges, low, first, last, ~splat(0), spare, low_core, queue)
            _find_core(links, edges, high, first, last, apart, spare, high_core, queue)
            for edge in range(first, last):
                surely, at_best = _toss(seed, sweep * count + edge, chances, edge)
                i, j, at = edges[edge, 0], edges[edge, 1], edge * WIDTH
                store(low, at, splat(0))
                store(high, at, splat(0))
                bond = surely | _joined(links, low, low_core, i, j, at_best & ~surely, queue, trail)
                store(low, at, bond)
                store(high, at, bond | _joined(links, high, high_core, i, j, at_best & ~bond & apart, queue, trail))


@_helper
def _toss(seed: Lanes, update: int, chances: Words, edge: int) -> tuple[Lanes, Lanes]:
    """The rows in which this update opens the bond if its ends are apart, and if they are joined."""
    counter = seed + GOLDEN * np.uint64(update * 64)
    return _below(counter, chances[edge, 0]), _below(counter, chances[edge, 1])


@_helper
def _below(counter: Lanes, chance: np.uint64) -> Lanes:
    """The rows whose uniform, read one binary digit at a time from `counter`, is below `chance`."""
    digits, below, tied = splat(chance), splat(0), ~splat(0)
    for digit in range(64):
        differs = tied & (mix(counter + GOLDEN * np.uint64(digit)) ^ top_bit(digits))
        below |= differs & top_bit(digits)
        tied ^= differs
        digits <<= 1
        if digit >= USUAL_DIGITS and not any_set(tied):
            break
    return below


@_helper
def _flood(links: Links, bonds: Words, root: int, rows: Lanes, reached: Words, queue: Queue) -> None:
    """Add the root's cluster to `reached`, in `rows`."""
    (starts, others, via), (ring, waiting) = links, queue
    store(reached, root * WIDTH, load(reached, root * WIDTH) | rows)
    ring[0], head, tail, wrap = root, 0, 1, len(ring) - 1
    while head < tail:
        node = ring[head & wrap]
        head += 1
        waiting[node] = False
        here = load(reached, node * WIDTH) & rows
        for link in range(starts[node], starts[node + 1]):
            other = others[link]
            before = load(reached, other * WIDTH)
            new = here & load(bonds, via[link] * WIDTH) & ~before
            store(reached, other * WIDTH, before | new)
            joins = any_set(new) & ~waiting[other]  # no branch: it would be mispredicted
            ring[tail & wrap] = other
            tail += joins
            waiting[other] |= joins


@_helper
def _find_core(
    links: Links,
    edges: Integers,
    bonds: Words,
    first: int,
    last: int,
    rows: Lanes,
    kept: Words,
    core: Words,
    queue: Queue,
) -> None:
    """One cluster, if possible the giant, that holds whatever edges `first` to `last` do. It cuts searches short."""
    if not any_set(rows):
        return
    for edge in range(len(edges)):
        store(kept, edge * WIDTH, splat(0) if first <= edge < last else load(bonds, edge * WIDTH))
    roots = _ROOTS if len(edges) > _ROOTS else len(edges)
    for root in range(roots - 1):
        for node in range(len(core)):
            store(core, node * WIDTH, load(core, node * WIDTH) & ~rows)
        _flood(links, kept, edges[root, 0], rows, core, queue)
        for other in range(root + 1, roots):  # a cluster that holds two roots is taken for the giant
            rows &= ~load(core, edges[other, 0] * WIDTH)


@_helper
def _joined(links: Links, bonds: Words, core: Words, i: int, j: int, asked: Lanes, queue: Queue, trail: Trail) -> Lanes:
    """The rows among `asked` in which bonds join i to j.

    A search spreads from each end by turns, until they touch, both reach the core, or one has nowhere to go.
    Place 2k is node k as seen from i, and 2k + 1 as seen from j.
    """
    (starts, others, via), (ring, waiting), (seen, visits, visited) = links, queue, trail
    anchored, other_anchored = load(core, i * WIDTH), load(core, j * WIDTH)
    joined = asked & anchored & other_anchored
    asked ^= joined
    if not any_set(asked):
        return joined
    ring[0], ring[1] = 2 * i, 2 * j + 1
    store(seen, ring[0] * WIDTH, asked)
    store(seen, ring[1] * WIDTH, asked)
    head, turn_ends, tail, wrap, count = 0, 1, 2, len(ring) - 1, 0
    while head < tail:
        next_turn_ends, grown = tail, splat(0)
        while head < turn_ends:
            place = ring[head & wrap]
            head += 1
            visits[count] = place
            count += not visited[place]
            waiting[place], visited[place] = False, True
            here = load(seen, place * WIDTH) & asked & ~(anchored | joined)
            if not any_set(here):
                continue
            for link in range(starts[place >> 1], starts[(place >> 1) + 1]):
                other = 2 * others[link] + (place & 1)
                before = load(seen, other * WIDTH)
                new = here & load(bonds, via[link] * WIDTH) & ~before
                store(seen, other * WIDTH, before | new)
                grown |= new
                anchored |= new & load(core, others[link] * WIDTH)
                joined |= new & load(seen, (other ^ 1) * WIDTH)
                joins = any_set(new) & ~waiting[other]
                ring[tail & wrap] = other
                tail += joins
                waiting[other] |= joins
        joined |= asked & anchored & other_anchored
        asked &= ~joined & (grown | anchored)
        anchored, other_anchored, turn_ends = other_anchored, anchored, next_turn_ends
    for visit in range(count):
        store(seen, visits[visit] * WIDTH, splat(0))
        visited[visits[visit]] = False
    return joined


@kernel(_nrt=False)
def _colour(links: Links, name: np.uint64, keys: Words, bonds: Words, plus: Words, minus: Words, queue: Queue) -> None:
    """Give each cluster the fair coin of its first node."""
    seed = mix(load(keys, 0) ^ mix(name))
    for node in range(len(plus)):
        blank = ~(load(plus, node * WIDTH) | load(minus, node * WIDTH))
        coin = mix(seed - GOLDEN * np.uint64(node + 1))  # the bonds' counters run the other way
        _flood(links, bonds, node, blank & coin, plus, queue)
        _flood(links, bonds, node, blank & ~coin, minus, queue)
