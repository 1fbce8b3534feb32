"""Warm components: coupling from the past on the spins, with a bounding chain.

`low` and `high` bound every chain that could have started `sweeps` sweeps ago; across a negative edge they
swap roles. Once they meet, the draw is exact.
"""

import math
from typing import Any

import numpy as np

from isingbench.datasets._support.arrays import Flags, Floats, Integers, Words
from isingbench.datasets._support.compiling import kernel
from isingbench.datasets._support.lanes import GOLDEN, WIDTH, any_set, load, mix, splat, store, top_bit, uniform
from isingbench.datasets.samplers.digits import USUAL_DIGITS, logistic_digits
from isingbench.datasets.samplers.restarts import FromThePast

_MAX_COUNTED_DEGREE = 32
_MAX_PULL = 150  # a node's weights and field, summed; past it the odds of unequal weights may overflow
_ONES = np.uint64(2**64 - 1)
_LEAST_PATIENCE = 32  # sweeps before a pilot may give up: enough to read a rate of closing
_PILOT_WORK = 50_000_000  # sweeps × links, under a second: a large model is given up as quickly as a small one


def influence(graph: Any) -> Floats:
    """How far its neighbours can move each node. Below 1 everywhere, chains meet quickly (Dobrushin)."""
    sums, linked = np.zeros(graph.shape[0]), np.diff(graph.indptr) > 0
    sums[linked] = np.add.reduceat(np.tanh(np.abs(graph.data)), graph.indptr[:-1][linked])
    return sums


class CftpSampler(FromThePast):
    def __init__(self, graph: Any, fields: Floats, nodes: Integers) -> None:
        starts, weights = graph.indptr.astype(np.int64), graph.data
        degrees, strengths = np.diff(starts), np.abs(weights)
        self._nodes = nodes
        # State 2j is node j's lower bound and 2j + 1 its upper. Each link names the one that pulls down most.
        flips = np.where(weights < 0, _ONES, np.uint64(0))
        self._links = (starts, 2 * graph.indices.astype(np.int64) + (weights < 0), flips)
        pull = np.add.reduceat(strengths, starts[:-1])
        self.may_overflow = bool((pull + np.abs(fields)).max() > _MAX_PULL)
        own_strength = strengths[starts[:-1]]
        if degrees.max() <= _MAX_COUNTED_DEGREE and (strengths == np.repeat(own_strength, degrees)).all():
            node = np.repeat(np.arange(len(nodes)), degrees + 1)
            agreeing = np.arange(len(node)) - (starts[node] + node)
            log_odds = 2 * (fields[node] + own_strength[node] * (2 * agreeing - degrees[node]))
            self._kernel: Any = _run_counting
            self._law: tuple[Any, ...] = (logistic_digits(log_odds),)
            self._width = WIDTH  # words that the kernel runs at once
        else:
            self._kernel, self._width = _run_weighing, 1
            self._law = () if self.may_overflow else (np.exp(2 * (pull - fields)), np.exp(-4 * strengths))
        self.can_run = bool(self._law)
        self._influence = float(influence(graph).max())
        contraction = float(np.clip(self._influence, 1e-3, 0.7))
        self._sweeps = int(np.log(2000 * len(nodes)) / np.log(2 / contraction - 1)) + 1
        # Without fields a ferromagnet's bounds close ever more slowly. Others may stall, then close at once.
        self._may_stall = bool(flips.any() or fields.any())

    def meets_within(self, limit: int) -> bool:
        """Whether a pilot on fixed seeds forecasts that the bounds of 512 rows meet within `limit` sweeps."""
        if not self.can_run or self._influence < 1:
            return self.can_run
        patience = max(_LEAST_PATIENCE, min(limit // 4, _PILOT_WORK // len(self._links[1])) * self._may_stall)
        slots, bounds = np.arange(self._width), np.empty((len(self._nodes), 2, self._width), np.uint64)
        words = np.empty((self._width, len(self._nodes)), np.uint64)
        sweeps, unknown = 0, {0: 64 * words.size}  # spins whose bounds differ, after each number of sweeps
        while True:
            step, seeds = max(16, sweeps // 4), (slots + sweeps * WIDTH).astype(np.uint64)
            arguments = np.arange(len(self._nodes)), step, slots, seeds, words, bounds.ravel(), sweeps == 0
            self._kernel(*self._links, *self._law, *arguments)
            sweeps += step
            gaps = bounds[:, 0] ^ bounds[:, 1]
            unknown[sweeps] = int(np.bitwise_count(gaps).sum())
            apart = np.bitwise_count(np.bitwise_or.reduce(gaps)).mean() / 64  # the share of rows
            forecast = _forecast(unknown, apart)
            # Once half the rows meet in t sweeps, all but 2^-k meet in kt: no slower mode can be hiding.
            if apart <= 0.5 or (sweeps >= patience and forecast > limit):
                break
        while (
            apart <= 0.5 and self._sweeps < sweeps
        ):  # starts this near would fail, so skipping them pays for the pilot
            self._sweeps *= 2
        return forecast <= limit

    def _run(self, sweeps: int, slots: Integers, seeds: Words, words: Words) -> Flags:
        state = np.empty(2 * len(self._nodes) * self._width, np.uint64)
        met: Flags = self._kernel(*self._links, *self._law, self._nodes, sweeps, slots, seeds, words, state, True)
        return met


def _forecast(unknown: dict[int, int], apart: float) -> float:
    """The sweeps until one row in 512 is apart, if unknown spins dwindle as over the later half of the pilot."""
    now = max(unknown)
    if not apart:
        return now
    then = max(sweeps for sweeps in unknown if sweeps <= now // 2)
    rate = math.log(unknown[then] / unknown[now]) / (now - then)
    return now + math.log(512 * apart) / rate if rate > 0 else math.inf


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
    state: Words,
    afresh: bool,
) -> Flags:
    """Equal weights at each node: one uniform a row against a threshold for each count of neighbours."""
    size = len(nodes)
    met = np.ones(len(slots), np.bool_)
    at_least = np.empty(2 * (_MAX_COUNTED_DEGREE + 1) * WIDTH, np.uint64)  # by count, for each bound
    random = np.empty(USUAL_DIGITS * WIDTH, np.uint64)
    pair = 2 * WIDTH
    for first in range(0, len(slots), WIDTH):
        for lane in range(WIDTH):
            random[lane] = mix(~seeds[slots[min(first + lane, len(slots) - 1)]])
        seed = load(random, 0)
        for i in range(size if afresh else 0):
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
                for digit in range(USUAL_DIGITS):
                    store(random, digit * WIDTH, mix(counter + GOLDEN * np.uint64(digit)))
                low = high = splat(0)
                for count in range(degree + 1):
                    digits, below, tied = splat(chances[starts[i] + i + count]), splat(0), ~splat(0)
                    for digit in range(USUAL_DIGITS):
                        differs = tied & (load(random, digit * WIDTH) ^ top_bit(digits))
                        below |= differs & top_bit(digits)
                        tied ^= differs
                        digits <<= 1
                    digit = USUAL_DIGITS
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
    state: Words,
    afresh: bool,
) -> Flags:
    """Any weights: each row's odds against +1 shrink by a factor for every neighbour that favours it."""
    size = len(nodes)
    met = np.ones(len(slots), np.bool_)
    low_odds, high_odds = np.empty(64), np.empty(64)
    for at in range(len(slots)):
        seed = mix(~seeds[slots[at]])
        for i in range(size if afresh else 0):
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
