"""One set of edges for each trial of a batch."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from isingbench.datasets._support.arrays import Integers
from isingbench.datasets._support.compiling import kernel
from isingbench.datasets._support.errors import InputError
from isingbench.datasets._support.graphs import edge_codes


@dataclass(frozen=True, eq=False)
class EdgeSets:
    """Edge i < j of trial t is the code (t·p + i)·p + j, so set algebra runs on one sorted array."""

    codes: Integers
    trials: int
    p: int

    @classmethod
    def of(cls, graphs: Sequence[Integers], p: int) -> "EdgeSets":
        """From one (k, 2) array a trial. An edge given twice, in either order, counts once."""
        for edges in map(np.asarray, graphs):
            if edges.size and (edges.min() < 0 or edges.max() >= p or (edges[:, 0] == edges[:, 1]).any()):
                raise InputError(f"Edges must be pairs of different nodes from 0 to {p - 1}.")
        codes = [np.unique(edge_codes(p, edges)) + trial * p**2 for trial, edges in enumerate(graphs)]
        return cls(np.concatenate(codes), len(graphs), p)

    def repeated(self, trials: int) -> "EdgeSets":
        """This single trial's edges, in each of `trials` trials."""
        return EdgeSets((np.arange(trials)[:, None] * self.p**2 + self.codes).ravel(), trials, self.p)

    def __xor__(self, other: "EdgeSets") -> "EdgeSets":
        return EdgeSets(_in_one_only(self.codes, other.codes), self.trials, self.p)

    def counts(self) -> Integers:
        return np.diff(np.searchsorted(self.codes, np.arange(self.trials + 1) * self.p**2))

    def pairs(self, trial: int = 0) -> Integers:
        """One trial's (k, 2) edges."""
        codes, span = self.codes, self.p**2
        if self.trials > 1:
            codes = codes[slice(*np.searchsorted(codes, [trial * span, (trial + 1) * span]))] - trial * span
        pairs = np.empty((len(codes), 2), np.int64)
        np.divmod(codes, self.p, pairs[:, 0], pairs[:, 1])
        return pairs


@kernel
def _in_one_only(first: Integers, second: Integers) -> Integers:
    """np.setxor1d for sorted arrays, by merging: sorting them again would cost a sixth of a Chow-Liu trial."""
    merged = np.empty(len(first) + len(second), np.int64)
    i = j = count = 0
    while i < len(first) and j < len(second):
        a, b = first[np.uint64(i)], second[np.uint64(j)]
        merged[np.uint64(count)] = min(a, b)
        i, j, count = i + (a <= b), j + (b <= a), count + (a != b)
    rest = first[i:] if i < len(first) else second[j:]
    for at in range(len(rest)):
        merged[count + at] = rest[at]
    return merged[: count + len(rest)]
