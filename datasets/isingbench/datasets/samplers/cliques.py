"""Cliques of exchangeable groups: draw each group's count of +1, then which members they are."""

from dataclasses import dataclass

import numpy as np

from isingbench.datasets._support.arrays import Floats, Integers, Words
from isingbench.datasets._support.compiling import kernel
from isingbench.datasets._support.graphs import component_labels
from isingbench.datasets._support.lanes import GOLDEN, mix, uniform

MAX_NODES = 1024


@dataclass(frozen=True, eq=False)
class Partition:
    """Nodes in different groups are joined by `between`. A group has one inner weight and one field."""

    members: list[Integers]
    inside: list[float]
    fields: list[float]
    between: float


def find_groups(couplings: Floats, fields: Floats) -> Partition | None:
    for between in np.unique(couplings[0, 1:])[:2]:  # node 0 meets at most two weights in such a clique
        labels = component_labels(len(fields), np.argwhere(np.triu(couplings != between, 1)))
        members = [np.flatnonzero(labels == label) for label in range(labels.max() + 1)]
        inner = [couplings[np.ix_(group, group)][np.triu_indices(len(group), 1)] for group in members]
        if all(len(set(weights)) <= 1 for weights in inner) and all(np.ptp(fields[g]) == 0 for g in members):
            inside = [float(weights[0]) if len(weights) else 0.0 for weights in inner]
            return Partition(members, inside, [float(fields[group[0]]) for group in members], float(between))
    return None


class CliqueSampler:
    """The energy is a term for each group plus between·(Σx)²/2, so only the running count links groups."""

    def __init__(self, groups: Partition, blocks: Integers) -> None:
        from scipy.special import gammaln, logsumexp

        self._sizes = np.array([len(group) for group in groups.members])
        total = int(self._sizes.sum())
        self._blocks = np.ascontiguousarray(blocks[:, np.concatenate(groups.members)])
        ahead = groups.between * (2 * np.arange(total + 1) - total) ** 2 / 2  # log weight of each final count
        tables = []
        for size, inside, field in zip(self._sizes[::-1], groups.inside[::-1], groups.fields[::-1], strict=True):
            count = np.arange(size + 1)
            spin_sum = 2 * count - size
            own = (inside - groups.between) * spin_sum**2 / 2 + field * spin_sum
            own -= gammaln(count + 1) + gammaln(size - count + 1)
            joint = np.lib.stride_tricks.sliding_window_view(ahead, size + 1) + own
            ahead = logsumexp(joint, axis=1)
            cumulative = np.cumsum(np.exp(joint - ahead[:, None]), axis=1)
            tables.append((cumulative / cumulative[:, -1:]).ravel())
        # Group by group: for each count so far, the cumulative law of this group's count.
        self._cumulative = np.concatenate(tables[::-1])

    def fill(self, words: Words, seeds: Words) -> None:
        _fill(self._cumulative, self._sizes, self._blocks, words, seeds)


@kernel
def _fill(cumulative: Floats, sizes: Integers, blocks: Integers, words: Words, seeds: Words) -> None:
    so_far, left = np.empty(64, np.int64), np.empty(64, np.int64)
    for slot in range(len(seeds)):
        for block in range(len(blocks)):
            counter = mix(seeds[slot] ^ mix(np.uint64(blocks[block, 0] + 1)))
            table = member = 0
            for row in range(64):
                so_far[row] = 0
            for size in sizes:
                for row in range(64):
                    counter += GOLDEN
                    draw, law, count = uniform(mix(counter)), table + so_far[row] * (size + 1), 0
                    for below in range(size):
                        count += cumulative[law + below] <= draw
                    left[row] = count
                    so_far[row] += count
                table += (member + 1) * (size + 1)
                for places in range(size, 0, -1):
                    word = np.uint64(0)
                    for row in range(64):
                        up = uniform(mix(counter + GOLDEN * np.uint64(row + 1))) * places < left[row]
                        left[row] -= up
                        word |= np.uint64(up) << np.uint64(row)
                    counter += GOLDEN * np.uint64(64)
                    words[slot, blocks[block, member]] = word
                    member += 1
