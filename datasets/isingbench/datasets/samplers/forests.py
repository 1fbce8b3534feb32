"""Forests: a node's word is its parent's, flipped by a word of biased coins."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from isingbench.datasets._support.arrays import Floats, Integers, Words
from isingbench.datasets._support.compiling import kernel
from isingbench.datasets._support.graphs import adjacency, component_labels
from isingbench.datasets._support.lanes import GOLDEN, WIDTH, Lanes, any_set, load, mix, splat, store, top_bit
from isingbench.datasets.samplers.digits import logistic_digits

_LANE_COUNTERS = GOLDEN * np.arange(1, 3 * WIDTH + 1, dtype=np.uint64)
_BLOCK = 4  # words flipped together, so that a long path is not one chain of dependent loads


@dataclass(frozen=True, eq=False)
class RootedForest:
    """Given its parent's spin s, node i is +1 with log-odds 2(fields[i] + weights[i]·s)."""

    children: Integers  # every node but the roots, parents first
    parents: Integers  # of each of `children`
    weights: Floats  # to a node's parent; 0 at a root
    fields: Floats  # with each node's subtree summed out


def root_forest(edges: Integers, weights: Floats, fields: Floats) -> RootedForest:
    from scipy.sparse.csgraph import breadth_first_order

    p = len(fields)
    roots = np.unique(component_labels(p, edges), return_index=True)[1]
    joined = np.vstack([edges, np.column_stack([roots, np.full(len(roots), p)])])
    order, parent_of = breadth_first_order(adjacency(p + 1, joined), p)
    children = order[1 + len(roots) :].astype(np.int64)
    parents = parent_of[children].astype(np.int64)
    upward = np.zeros(p)
    upward[np.where(parent_of[edges[:, 0]] == edges[:, 1], edges[:, 0], edges[:, 1])] = weights
    summed = fields.copy()
    if fields.any():
        _pass_messages_up(children, parents, upward, summed)
    return RootedForest(children, parents, upward, summed)


@kernel
def _pass_messages_up(children: Integers, parents: Integers, weights: Floats, fields: Floats) -> None:
    for at in range(len(children) - 1, -1, -1):
        plus, minus = (fields[children[at]] + weights[children[at]], fields[children[at]] - weights[children[at]])
        fields[parents[at]] += (np.logaddexp(plus, -plus) - np.logaddexp(minus, -minus)) / 2


class ForestSampler:
    def __init__(self, forest: RootedForest) -> None:
        # The chance of differing from a parent at -1, which a root is taken to have, and from one at +1.
        log_odds = 2 * np.stack([forest.fields - forest.weights, -forest.fields - forest.weights])
        sides = 2 if forest.fields[forest.children].any() else 1
        self._chances = np.pad(logistic_digits(log_odds[:sides]), ((0, 0), (0, -len(forest.fields) % WIDTH)))
        self._links = np.column_stack([forest.children, forest.parents]).astype(np.uint32)

    def fill(self, words: Words, seeds: Words) -> None:
        _fill(self._chances, self._links, words, seeds)


@kernel(inline="always")
def _sfc64(a: Lanes, b: Lanes, c: Lanes, counter: int) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """One step of Doty-Humphrey's SFC64 in each lane: the output, then the new state."""
    output = a + b + counter
    return output, b ^ (b >> 11), c + (c << 3), ((c << 24) | (c >> 40)) + output


@kernel
def _toss(seed: np.uint64, chances: Words, coins: Words) -> None:
    """Set each bit of `coins[i]` with the chance whose binary digits are `chances[i]`.

    A bit takes digit k with probability 2^-k: at the first random word in which it is set.
    """
    a = mix(load(_LANE_COUNTERS, 0) + seed)
    b = mix(load(_LANE_COUNTERS, WIDTH) + seed)
    c = mix(load(_LANE_COUNTERS, 2 * WIDTH) + seed)
    counter = 0
    for i in range(0, len(chances), WIDTH):
        digits, heads, undecided = load(chances, i), splat(0), ~splat(0)
        steps = 12  # enough for all 512 bits seven times in eight, and a fixed count predicts well
        while True:
            for _ in range(steps):
                counter += 1
                random, a, b, c = _sfc64(a, b, c, counter)
                heads |= undecided & random & top_bit(digits)
                undecided &= ~random
                digits <<= 1
            if not any_set(undecided):
                break
            steps = 4
        store(coins, i, heads)


@kernel
def _fill(chances: Words, links: NDArray[np.uint32], words: Words, seeds: Words) -> None:
    sides, padded = chances.shape
    p = words.shape[1]
    coins = np.zeros((sides, _BLOCK, padded), np.uint64)
    spins, from_plus = coins[0], coins[sides - 1]
    for start in range(0, len(seeds), _BLOCK):
        count = min(_BLOCK, len(seeds) - start)
        for w in range(count):
            for side in range(sides):  # the two sides may share randomness: each bit uses only one
                _toss(seeds[start + w], chances[side], coins[side, w])
        if sides == 1:
            for at in range(len(links)):
                child, parent = links[at, 0], links[at, 1]
                for w in range(_BLOCK):
                    spins[w, child] ^= spins[w, parent]
        else:
            for at in range(len(links)):
                child, parent = links[at, 0], links[at, 1]
                for w in range(_BLOCK):
                    above = spins[w, parent]
                    spins[w, child] = (above & ~from_plus[w, child]) | (~above & spins[w, child])
        for w in range(count):
            for i in range(0, p - WIDTH + 1, WIDTH):
                store(words, (start + w) * p + i, load(spins, w * padded + i))
            for i in range(p - p % WIDTH, p):
                words[start + w, i] = spins[w, i]
