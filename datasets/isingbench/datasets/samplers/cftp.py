"""Any other component: coupling from the past (Propp and Wilson 1996), with a bounding chain.

`low` and `high` bound every chain that could have started `sweeps` sweeps ago; across a negative edge they
swap roles. Once they meet, the draw is exact. Randomness is a function of (seed, time, node), so starting
further back reuses it, and the draw does not depend on how far back was tried.
"""

from typing import Any

import numpy as np

from isingbench.datasets._support.arrays import Flags, Floats, Integers, Words
from isingbench.datasets._support.compiling import kernel
from isingbench.datasets._support.errors import InputError
from isingbench.datasets._support.lanes import GOLDEN, WIDTH, any_set, load, mix, splat, store, top_bit, uniform
from isingbench.datasets.samplers.digits import logistic_digits

MAX_SWEEPS = 8192
MAX_UPDATES = 20_000_000  # sweeps × nodes: a large cold model is refused as quickly as a small one
_MAX_COUNTED_DEGREE = 32
_USUAL_DIGITS = 13  # of a uniform; they settle all 512 comparisons fifteen times in sixteen
_ONES = np.uint64(2**64 - 1)


def influence(graph: Any) -> Floats:
    """How far its neighbours can move each node. Below 1 everywhere, chains meet quickly (Dobrushin)."""
    return np.asarray(abs(graph).tanh().sum(axis=1))


class CftpSampler:
    def __init__(self, graph: Any, fields: Floats, nodes: Integers) -> None:
        starts, weights = graph.indptr.astype(np.int64), graph.data
        degrees, strengths = np.diff(starts), np.abs(weights)
        self._nodes = nodes
        # State 2j is node j's lower bound and 2j + 1 its upper. Each link names the one that pulls down most.
        flips = np.where(weights < 0, _ONES, np.uint64(0))
        self._links = (starts, 2 * graph.indices.astype(np.int64) + (weights < 0), flips)
        own_strength = strengths[starts[:-1]]
        if degrees.max() <= _MAX_COUNTED_DEGREE and (strengths == np.repeat(own_strength, degrees)).all():
            node = np.repeat(np.arange(len(nodes)), degrees + 1)
            agreeing = np.arange(len(node)) - (starts[node] + node)
            log_odds = 2 * (fields[node] + own_strength[node] * (2 * agreeing - degrees[node]))
            self._run: Any = _run_counting
            self._law: tuple[Any, ...] = (logistic_digits(log_odds),)
        else:
            pull = np.add.reduceat(strengths, starts[:-1])
            if (pull + np.abs(fields)).max() > 150:
                raise InputError("This model is too cold to sample: a node's weights and field sum past 150.")
            self._run = _run_weighing
            self._law = (np.exp(2 * (pull - fields)), np.exp(-4 * strengths))
        self._budget = min(MAX_SWEEPS, max(256, MAX_UPDATES // len(nodes)))
        contraction = float(np.clip(influence(graph).max(), 1e-3, 0.7))
        self._sweeps = int(np.log(2000 * len(nodes)) / np.log(2 / contraction - 1)) + 1

    def fill(self, words: Words, seeds: Words) -> None:
        pending, sweeps = np.arange(len(seeds)), self._sweeps
        head = pending[:WIDTH]  # a model that will not meet is found out on a few words
        while len(pending):
            met = self._run(*self._links, *self._law, self._nodes, sweeps, head, seeds, words)
            if met.all():
                head = pending = pending[len(head) :]
                sweeps = self._sweeps
                continue
            if sweeps >= self._budget:
                raise InputError(
                    f"Cannot sample this model exactly: its chains did not meet within {self._budget} sweeps. "
                    "It is too cold or too frustrated for its size; use weaker weights or fewer nodes."
                )
            pending = np.concatenate([head[~met], pending[len(head) :]])
            if met.mean() < 0.5 and sweeps == self._sweeps:
                self._sweeps = min(2 * sweeps, self._budget)
            head, sweeps = head[~met], min(2 * sweeps, self._budget)


@kernel
def _run_counting(
    starts: Integers,
    sources: Integers,
    flips: Words,
    chances: Words,
    nodes: Integers,
    sweeps: int,
    slots: Integers,
    seeds: Words,
    words: Words,
) -> Flags:
    """Equal weights at each node: one uniform a row against a threshold for each count of neighbours."""
    size = len(nodes)
    met = np.ones(len(slots), np.bool_)
    state = np.empty(2 * size * WIDTH, np.uint64)
    at_least = np.empty(2 * (_MAX_COUNTED_DEGREE + 1) * WIDTH, np.uint64)  # by count, for each bound
    random = np.empty(_USUAL_DIGITS * WIDTH, np.uint64)
    pair = 2 * WIDTH
    for first in range(0, len(slots), WIDTH):
        for lane in range(WIDTH):
            random[lane] = mix(~seeds[slots[min(first + lane, len(slots) - 1)]])
        seed = load(random, 0)
        for i in range(size):
            store(state, i * pair, splat(0))
            store(state, i * pair + WIDTH, ~splat(0))
        store(at_least, 0, ~splat(0))
        store(at_least, WIDTH, ~splat(0))
        for sweep in range(sweeps - 1, -1, -1):
            for i in range(size):
                degree = starts[i + 1] - starts[i]
                for seen in range(degree):
                    link = starts[i] + seen
                    down = load(state, sources[link] * WIDTH) ^ flips[link]
                    up = load(state, (sources[link] ^ 1) * WIDTH) ^ flips[link]
                    low = high = splat(0)
                    for at in range(seen * pair, -1, -pair):
                        fewer_low, fewer_high = load(at_least, at), load(at_least, at + WIDTH)
                        store(at_least, at + pair, low | (fewer_low & down))
                        store(at_least, at + pair + WIDTH, high | (fewer_high & up))
                        low, high = fewer_low, fewer_high
                counter = seed + GOLDEN * np.uint64((sweep * size + i) * 64)
                for digit in range(_USUAL_DIGITS):
                    store(random, digit * WIDTH, mix(counter + GOLDEN * np.uint64(digit)))
                low = high = splat(0)
                for count in range(degree + 1):
                    digits, below, tied = splat(chances[starts[i] + i + count]), splat(0), ~splat(0)
                    for digit in range(_USUAL_DIGITS):
                        differs = tied & (load(random, digit * WIDTH) ^ top_bit(digits))
                        below |= differs & top_bit(digits)
                        tied ^= differs
                        digits <<= 1
                    digit = _USUAL_DIGITS
                    while any_set(tied) and digit < 64:
                        differs = tied & (mix(counter + GOLDEN * np.uint64(digit)) ^ top_bit(digits))
                        below |= differs & top_bit(digits)
                        tied ^= differs
                        digits <<= 1
                        digit += 1
                    low |= below & load(at_least, count * pair)
                    high |= below & load(at_least, count * pair + WIDTH)
                store(state, i * pair, low)
                store(state, i * pair + WIDTH, high)
        for lane in range(min(WIDTH, len(slots) - first)):
            for i in range(size):
                words[slots[first + lane], nodes[i]] = state[i * pair + lane]
                met[first + lane] &= state[i * pair + lane] == state[i * pair + WIDTH + lane]
    return met


@kernel
def _run_weighing(
    starts: Integers,
    sources: Integers,
    flips: Words,
    worst_odds: Floats,
    factors: Floats,
    nodes: Integers,
    sweeps: int,
    slots: Integers,
    seeds: Words,
    words: Words,
) -> Flags:
    """Any weights: each row's odds against +1 shrink by a factor for every neighbour that favours it."""
    size = len(nodes)
    met = np.ones(len(slots), np.bool_)
    state = np.empty(2 * size, np.uint64)
    low_odds, high_odds = np.empty(64), np.empty(64)
    for at in range(len(slots)):
        seed = mix(~seeds[slots[at]])
        for i in range(size):
            state[2 * i], state[2 * i + 1] = 0, _ONES
        for sweep in range(sweeps - 1, -1, -1):
            for i in range(size):
                worst = worst_odds[i]
                for row in range(64):
                    low_odds[row] = high_odds[row] = worst
                for link in range(starts[i], starts[i + 1]):
                    down, up = state[sources[link]] ^ flips[link], state[sources[link] ^ 1] ^ flips[link]
                    factor = factors[link]
                    for row in range(64):
                        low_odds[row] *= factor if down & (np.uint64(1) << np.uint64(row)) else 1.0
                    for row in range(64):
                        high_odds[row] *= factor if up & (np.uint64(1) << np.uint64(row)) else 1.0
                counter = seed + GOLDEN * np.uint64((sweep * size + i) * 64)
                low = high = np.uint64(0)
                for row in range(64):
                    draw = uniform(mix(counter + GOLDEN * np.uint64(row)))
                    low |= np.uint64(draw * low_odds[row] < 1 - draw) << np.uint64(row)
                    high |= np.uint64(draw * high_odds[row] < 1 - draw) << np.uint64(row)
                state[2 * i], state[2 * i + 1] = low, high
        for i in range(size):
            words[slots[at], nodes[i]] = state[2 * i]
            met[at] &= state[2 * i] == state[2 * i + 1]
    return met
