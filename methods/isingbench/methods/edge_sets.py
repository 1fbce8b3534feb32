"""One set of edges for each trial of a batch."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from isingbench.datasets.graphs import edge_codes
from isingbench.datasets.samples import Integers


@dataclass(frozen=True, eq=False)
class EdgeSets:
    """Edge i < j of trial t is the code (t·p + i)·p + j, so set algebra runs on one sorted array."""

    codes: Integers
    trials: int
    p: int

    @classmethod
    def of(cls, graphs: Sequence[Integers], p: int) -> "EdgeSets":
        """From one (k, 2) array a trial. An edge given twice, in either order, counts once."""
        codes = [np.unique(edge_codes(p, edges)) + trial * p**2 for trial, edges in enumerate(graphs)]
        return cls(np.concatenate(codes), len(graphs), p)

    def repeated(self, trials: int) -> "EdgeSets":
        """This single trial's edges, in each of `trials` trials."""
        return EdgeSets((np.arange(trials)[:, None] * self.p**2 + self.codes).ravel(), trials, self.p)

    def __xor__(self, other: "EdgeSets") -> "EdgeSets":
        return EdgeSets(np.setxor1d(self.codes, other.codes, assume_unique=True), self.trials, self.p)

    def counts(self) -> Integers:
        return np.diff(np.searchsorted(self.codes, np.arange(self.trials + 1) * self.p**2))

    def pairs(self) -> Integers:
        """The (k, 2) edges of a batch of one."""
        pairs = np.empty((len(self.codes), 2), np.int64)
        np.divmod(self.codes, self.p, pairs[:, 0], pairs[:, 1])
        return pairs
