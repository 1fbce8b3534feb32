"""Small components: enumerate every state once, then draw from the table."""

import numpy as np
from numpy.typing import NDArray

from isingbench.datasets._support.arrays import Floats, Integers, Words
from isingbench.datasets._support.compiling import kernel
from isingbench.datasets._support.lanes import GOLDEN, mix, uniform

MAX_NODES = 22


def state_probabilities(couplings: Floats, fields: Floats) -> Floats:
    """The probability of each state. Bit i of a state's index is set when spin i is +1."""
    energy = np.zeros(1)
    for node, field in enumerate(fields):
        local = np.array([field])
        for weight in couplings[node, :node]:
            local = np.concatenate([local - weight, local + weight])
        energy = np.concatenate([energy - local, energy + local])
    weights = np.exp(energy - energy.max())
    return np.asarray(weights / weights.sum())


class TableSampler:
    def __init__(self, couplings: Floats, fields: Floats, blocks: Integers) -> None:
        cumulative = np.cumsum(state_probabilities(couplings, fields))
        self._cumulative = cumulative / cumulative[-1]
        # Where to start looking, for each slice of [0, 1): fine enough that the first state is usually it.
        slices = max(2048, len(cumulative))
        self._guide = np.searchsorted(self._cumulative, np.arange(slices) / slices, "right").astype(np.uint32)
        self._blocks = blocks

    def fill(self, words: Words, seeds: Words) -> None:
        _fill(self._cumulative, self._guide, self._blocks, words, seeds)


@kernel
def _fill(cumulative: Floats, guide: NDArray[np.uint32], blocks: Integers, words: Words, seeds: Words) -> None:
    states, draws = np.empty(64, np.uint64), np.empty(64)
    for slot in range(len(seeds)):
        for block in range(len(blocks)):
            seed = mix(seeds[slot] ^ mix(np.uint64(blocks[block, 0] + 1)))
            for row in range(64):
                draws[row] = uniform(mix(seed + GOLDEN * np.uint64(row)))
            for row in range(64):
                state = np.uint64(guide[np.uint32(draws[row] * len(guide))])
                while cumulative[state] <= draws[row]:
                    state += np.uint64(1)
                states[row] = state
            for member in range(blocks.shape[1]):
                word = np.uint64(0)
                for row in range(64):
                    word |= ((states[row] >> np.uint64(member)) & np.uint64(1)) << np.uint64(row)
                words[slot, blocks[block, member]] = word
