"""Chow and Liu (1968): the spanning tree of greatest mutual information."""

import math
from functools import lru_cache

import numpy as np

from isingbench.datasets.compiling import kernel
from isingbench.datasets.samples import Batch, Counts, Floats, Integers
from isingbench.methods.contract import Findings, learner
from isingbench.methods.edge_sets import EdgeSets


@learner(batched=True)
def chow_liu(x: Batch, prune: bool = True) -> Findings:
    """The tree of greatest mutual information, pruned to the edges with 2n·MI > log n + log p."""
    least = math.log(x.n * x.p) / 2 if prune else -1.0
    codes = _spanning_forests(x.pair_sums(), x.sums(), x.n, _count_log_count(x.n), least)
    codes.sort()
    return Findings(edges=EdgeSets(codes, len(x), x.p))


@lru_cache(maxsize=2)
def _count_log_count(n: int) -> Floats:
    counts = np.arange(n + 1.0)
    return counts * np.log(np.maximum(counts, 1))


@kernel
def _spanning_forests(pair_sums: Counts, sums: Counts, n: int, c_log_c: Floats, least: float) -> Integers:
    """Prim's algorithm on n·MI, over the pairs that exceed `least`. Returns the codes of `EdgeSets`."""
    trials, p = sums.shape
    codes, found = np.empty(trials * p, np.int64), 0
    # The nodes still outside the forest are kept in front, each with its best link into it.
    outside, link = np.empty(p, np.int64), np.empty(p, np.int64)
    best, ups, entropy = np.empty(p), np.empty(p, np.int64), np.empty(p)
    for trial in range(trials):
        for i in range(p):
            outside[i], link[i], best[i] = i, -1, least
            ups[i] = (n + sums[trial, i]) >> 1
            entropy[i] = c_log_c[n] - (c_log_c[ups[i]] + c_log_c[n - ups[i]])
        pick = 0
        for left in range(p - 1, -1, -1):
            node, node_ups, own = outside[pick], ups[pick], entropy[pick] - c_log_c[n]
            if link[pick] >= 0:
                codes[found] = (trial * p + min(node, link[pick])) * p + max(node, link[pick])
                found += 1
            outside[pick], link[pick], best[pick] = outside[left], link[left], best[left]
            ups[pick], entropy[pick] = ups[left], entropy[left]
            row, top = pair_sums[trial, node], -2.0
            for at in range(left):
                both = (row[np.uint64(outside[at])] + 2 * (node_ups + ups[at]) - n) >> 2
                only_other = ups[at] - both
                agreeing = c_log_c[np.uint64(both)] + c_log_c[np.uint64(n - node_ups - only_other)]
                differing = c_log_c[np.uint64(node_ups - both)] + c_log_c[np.uint64(only_other)]
                information = (agreeing + differing) + (own + entropy[at])
                better = information > best[at]
                link[at] = node if better else link[at]
                best[at] = score = information if better else best[at]
                pick = at if score > top else pick
                top = max(top, score)
    return codes[:found]
