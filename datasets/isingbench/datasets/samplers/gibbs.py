"""Components that no exact sampler covers: each row is the end of its own Gibbs chain, from a uniform start.

The ghost is updated like any spin. That is a heat-bath flip of all the others, which carries a chain between a
state and its mirror image.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from isingbench.datasets._support.arrays import Floats, Integers, Singles, Words
from isingbench.datasets._support.compiling import kernel
from isingbench.datasets._support.errors import InputError
from isingbench.datasets._support.graphs import adjacency
from isingbench.datasets._support.lanes import GOLDEN, mix
from isingbench.datasets.samplers.convergence import largest_rhat
from isingbench.datasets.samplers.ghost import ghost_edges

MAX_RHAT = 1.01  # the usual bar
_MIN_SWEEPS, _MAX_SWEEPS = 32, 4096  # of a row
_MAX_WORK = 10_000_000  # a row's sweeps × links: a large model is refused within seconds too
_PILOT_WORDS = 4  # of 64 chains each
_DRAWS = 64  # of each pilot chain
_STRIDES = 16  # between those draws, in a row's sweeps. At the bar, a stride is about one autocorrelation time
_CHUNK = 2**14  # words × nodes in hand at once: 4 MiB of spins


class GibbsSampler:
    def __init__(self, graph: Any, fields: Floats, nodes: Integers) -> None:
        """Double a row's sweeps until pilot chains, on fixed seeds, agree."""
        self._nodes = nodes
        self._graph = adjacency(len(nodes) + 1, *ghost_edges(graph, fields)).astype(np.float32)
        self._links = self._graph.indptr.astype(np.int64), self._graph.indices.astype(np.int64)
        self.sweeps = _MIN_SWEEPS
        while not (rhat := largest_rhat(self._graph, self._pilot())) <= MAX_RHAT:
            if 2 * self.sweeps > min(_MAX_SWEEPS, _MAX_WORK // self._graph.nnz):
                raise InputError(
                    f"Cannot sample this model, even approximately: on a component of {len(nodes)} nodes, Gibbs "
                    f"chains did not converge within {self.sweeps} sweeps (R-hat is {rhat:.3f}, over {MAX_RHAT}). "
                    "Use weaker weights or fewer nodes."
                )
            self.sweeps *= 2
        self.rhat = rhat

    def fill(self, words: Words, seeds: Words) -> None:
        step = _CHUNK // len(self._nodes) + 1
        for first in range(0, len(seeds), step):
            chunk = seeds[first : first + step]
            spins = self._start(chunk)
            self._advance(spins, chunk, 1, self.sweeps)
            rows = np.packbits(spins[:, :-1] == spins[:, -1:], axis=2, bitorder="little")
            words[first : first + step, self._nodes] = rows.view("<u8")[..., 0]

    def _pilot(self) -> Iterator[Singles]:
        """Draws that begin after half a row's sweeps, so that what is left of the start shows."""
        seeds, stride = np.arange(_PILOT_WORDS, dtype=np.uint64), self.sweeps // _STRIDES
        spins = self._start(seeds)
        spins[0] = 1  # ordered starts may stay in a mode that uniform ones never find
        self._advance(spins, seeds, 1, self.sweeps // 2)
        for draw in range(_DRAWS):
            yield np.hstack(tuple(spins))
            self._advance(spins, seeds, 1 + self.sweeps // 2 + draw * stride, stride)

    def _start(self, seeds: Words) -> Singles:
        """(words, nodes and ghost, 64) fair spins: sweep 0, without weights."""
        spins = np.zeros((len(seeds), len(self._nodes) + 1, 64), np.float32)
        _sweep(*self._links, np.zeros_like(self._graph.data), self._nodes[0], seeds, 0, 1, spins)
        return spins

    def _advance(self, spins: Singles, seeds: Words, first: int, sweeps: int) -> None:
        _sweep(*self._links, self._graph.data, self._nodes[0], seeds, first, sweeps, spins)


@kernel(inline="always")
def _odds_against(field: np.float32) -> np.float32:
    """exp(−2·field) as a Taylor series to the 32nd power, since `exp` does not vectorise. Chances err by under 1e-6."""
    one, reach = np.float32(1), np.float32(16)  # past this field, no 32-bit uniform tells the chance from 0 or 1
    x = -(reach if field > reach else -reach if field < -reach else field) / reach
    odds = one + x * (one + x * (np.float32(1 / 2) + x * (np.float32(1 / 6) + x * np.float32(1 / 24))))
    for _ in range(5):
        odds *= odds
    return odds


@kernel
def _sweep(
    starts: Integers,
    others: Integers,
    weights: Singles,
    name: int,
    seeds: Words,
    first: int,
    sweeps: int,
    spins: Singles,
) -> None:
    size = spins.shape[1]
    fields, random = np.empty(64, np.float32), np.empty(32, np.uint64)
    halves = random.view(np.uint32)
    for slot in range(len(seeds)):
        seed = mix(seeds[slot] ^ mix(np.uint64(name + 1)))
        for sweep in range(first, first + sweeps):
            for node in range(size):
                for row in range(64):
                    fields[row] = 0
                for link in range(starts[node], starts[node + 1]):
                    weight, other = weights[link], np.uint64(others[link])
                    for row in range(64):
                        fields[row] += weight * spins[slot, other, row]
                counter = seed + GOLDEN * np.uint64((sweep * size + node) * 32)
                for pair in range(32):
                    random[pair] = mix(counter + GOLDEN * np.uint64(pair))
                for row in range(64):
                    up = np.float32(halves[row]) * (np.float32(1) + _odds_against(fields[row])) <= np.float32(2**32)
                    spins[slot, node, row] = np.float32(1) if up else np.float32(-1)
