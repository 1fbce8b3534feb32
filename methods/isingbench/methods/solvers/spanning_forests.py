"""Maximum spanning forests on mutual information, by Prim's algorithm.

With ρ a pair's correlation and d the gap of each cell from independence, n·MI ≤ (nρ²/2) / (1 − |d|/least cell).
That bound vectorises and is nearly tight, so few pairs need their exact value.
"""

from functools import lru_cache

import numpy as np

from isingbench.datasets._support.arrays import Counts, Floats, Integers
from isingbench.datasets._support.compiling import kernel
from isingbench.datasets._support.lanes import popcount
from isingbench.datasets.samples import Batch
from isingbench.methods.edge_sets import EdgeSets

_LAST = 2**15 - 1  # above every node number


def most_informative_forests(x: Batch, least: float) -> EdgeSets:
    """Each trial's forest of greatest information, among the pairs whose n·MI exceeds `least`."""
    codes = _prim(x.padded_pair_sums(), x.sums(), x.n, _count_log_count(x.n), least)
    codes.sort()
    return EdgeSets(codes, len(x), x.p)


@lru_cache(maxsize=2)
def _count_log_count(n: int) -> Floats:
    counts = np.arange(n + 1.0)
    return np.asarray(counts * np.log(np.maximum(counts, 1)))


@kernel(inline="always")
def _rank(information: float, node: np.int64) -> np.int64:
    """An integer that orders as `information` does, since a positive float's bits do, and ends in the node."""
    return (np.float64(max(information, 1e-300)).view(np.int64) | _LAST) - node


@kernel(fastmath={"contract"})
def _prim(pair_sums: Counts, sums: Counts, n: int, c_log_c: Floats, least: float) -> Integers:
    trials, p = sums.shape
    padded = -(-p // 64) * 64
    codes, found = np.empty(trials * p, np.int64), 0
    # Each outside node's best link into the forest, with its information and its rank.
    links, best, ranks = np.empty(padded, np.int64), np.empty(padded), np.empty(padded, np.int64)
    entropies = np.empty(padded)
    # In single precision, for the bound: `bars` is `best` a little low, and infinite inside the forest.
    bars, totals = np.empty(padded, np.float32), np.empty(padded, np.float32)
    precisions, rarities = np.empty(padded, np.float32), np.empty(padded, np.float32)
    slack = np.float32(1e-6 * n)
    for trial in range(trials):
        own = sums[trial]
        for i in range(padded):
            ups = (n + own[min(i, p - 1)]) >> 1
            links[i], best[i] = -1, least
            ranks[i], bars[i] = (_LAST - i, least * 0.999) if i < p else (-1, np.inf)
            entropies[i], totals[i] = c_log_c[n] - (c_log_c[ups] + c_log_c[n - ups]), 2 * ups - n
            precisions[i], rarities[i] = 1 / max(4 * ups * (n - ups), 1), 1 / max(min(ups, n - ups), 1)
        for _ in range(p):
            top = -1
            for i in range(padded):
                top = max(top, ranks[i])
            node = _LAST - (top & _LAST)
            ranks[node], bars[node] = -1, np.inf
            if links[node] >= 0:
                codes[found] = (trial * p + min(node, links[node])) * p + max(node, links[node])
                found += 1
            row, node_ups, mean = pair_sums[trial, node], (n + own[node]) >> 1, np.float32(totals[node] / n)
            precision, rarity = precisions[node] * np.float32(n * n * (n / 2)), rarities[node] * np.float32(n / 4)
            for start in range(0, padded, 32):
                promising = np.uint32(0)  # a bit for each of 32 nodes
                for lane in range(32):
                    j = np.uint64(start + lane)
                    gap = abs(np.float32(row[j]) - mean * totals[j]) + slack
                    room = max(np.float32(1) - gap * rarity * rarities[j], np.float32(1e-30))
                    promising |= np.uint32(gap * gap * precision * precisions[j] > bars[j] * room) << np.uint32(lane)
                while promising:
                    below = np.uint32(promising - np.uint32(1))
                    j = np.uint64(start + popcount(np.uint64(np.uint32(~promising) & below)))
                    promising &= below
                    both = (row[j] + own[node] + own[j] + n) >> 2
                    only_other = ((n + own[j]) >> 1) - both
                    agreeing = c_log_c[np.uint64(both)] + c_log_c[np.uint64(n - node_ups - only_other)]
                    differing = c_log_c[np.uint64(node_ups - both)] + c_log_c[np.uint64(only_other)]
                    information = (agreeing + differing) + (entropies[node] + entropies[j]) - c_log_c[n]
                    if information > best[j]:
                        links[j], best[j], bars[j] = node, information, information * 0.999
                        ranks[j] = _rank(information, np.int64(j))
    return codes[:found]
