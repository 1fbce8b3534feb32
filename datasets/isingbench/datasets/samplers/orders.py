"""Orders of variable elimination that keep its tables small."""

import heapq
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

MAX_WIDTH = 20  # neighbours of a node when it is eliminated; its table has an entry for each of their states
MAX_ENTRIES = 2**23  # in all tables: 64 MiB to keep, and about a quarter of a second to fill
_CHEAP_ENTRIES = 1024  # a node; such tables are filled sooner than a better order is found
_MAX_SEARCHED = 30_000  # nodes; the search for little fill takes about a second here


@dataclass(frozen=True)
class Order:
    scopes: dict[int, set[int]]  # for each node, in order, its neighbours when it is eliminated
    entries: int


def find_order(graph: Any) -> Order | None:
    """The better of a sweep and the greedy order of least fill, for a connected graph. None if it is too wide."""
    from scipy.sparse.csgraph import breadth_first_order

    size = graph.shape[0]
    if graph.nnz > 2 * MAX_WIDTH * size:
        return None
    neighbours = _neighbours(graph)
    corner = int(breadth_first_order(graph, 0, return_predecessors=False)[-1])
    swept = _eliminate(neighbours, _sweep(neighbours, corner), MAX_ENTRIES)
    if size > _MAX_SEARCHED or (swept and swept.entries <= _CHEAP_ENTRIES * size):
        return swept
    neighbours = _neighbours(graph)
    return _eliminate(neighbours, _least_fill(neighbours), swept.entries if swept else MAX_ENTRIES) or swept


def _neighbours(graph: Any) -> list[set[int]]:
    others = graph.indices.tolist()
    return [set(others[start:stop]) for start, stop in pairwise(graph.indptr.tolist())]


def _eliminate(neighbours: list[set[int]], nodes: Iterable[int], most_entries: int) -> Order | None:
    """Remove each node in turn and join its neighbours, in place, until a limit is passed."""
    scopes, entries = {}, 0
    for node in nodes:
        scope = scopes[node] = neighbours[node]
        entries += 1 << len(scope)
        if len(scope) > MAX_WIDTH or entries > most_entries:
            return None
        for other in scope:
            joined = neighbours[other]
            joined |= scope
            joined.remove(node)
            joined.remove(other)
    return Order(scopes, entries)


def _sweep(neighbours: list[set[int]], corner: int) -> list[int]:
    """Front by front towards a corner (reverse Cuthill-McKee): good for a grid or a strip, however it is numbered."""
    nodes, seen = [corner], {corner}
    for node in nodes:
        if new := neighbours[node] - seen:
            seen |= new
            nodes += sorted(new, key=lambda other: (len(neighbours[other]), other)) if len(new) > 1 else new
    return nodes[::-1]


def _least_fill(neighbours: list[set[int]]) -> Iterator[int]:
    """Next, the node whose neighbours lack the fewest edges. The caller eliminates it before asking again."""

    def score(node: int) -> tuple[int, int, int]:
        scope = neighbours[node]
        if len(scope) > MAX_WIDTH:  # last, and without counting: a hub would make the search quadratic
            return MAX_WIDTH**2, 0, node
        return sum(len(scope - neighbours[other]) - 1 for other in scope), len(scope), node

    scores = {node: score(node) for node in range(len(neighbours))}
    heap = sorted(scores.values())
    while scores:
        entry = heapq.heappop(heap)
        if scores.get(node := entry[-1]) == entry:
            del scores[node]
            yield node
            for other in neighbours[node]:
                scores[other] = score(other)
                heapq.heappush(heap, scores[other])
