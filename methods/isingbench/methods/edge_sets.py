"""One set of edges for each trial of a batch."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from isingbench.datasets._support.arrays import Integers
from isingbench.datasets._support.compiling import kernel
from isingbench.datasets._support.errors import InputError, whole_number
from isingbench.datasets._support.graphs import edge_codes


@dataclass(frozen=True, eq=False)
class EdgeSets:
    """Edge i < j of trial t is the code (t·p + i)·p + j, so set algebra runs on one sorted array."""

    codes: Integers
    trials: int
    p: int

    def __post_init__(self) -> None:
        codes, span = self.codes, whole_number("p", self.p, 1, 10**7) ** 2
        if not isinstance(codes, np.ndarray) or codes.dtype != np.int64 or codes.ndim != 1:
            raise InputError("codes must be a vector of int64. To give pairs, use EdgeSets.of.")
        if not _are_edges(codes, self.p, whole_number("trials", self.trials, 0, 2**62 // span)):
            raise InputError(
                f"Edges must be pairs of different nodes from 0 to {self.p - 1}, in order. Use EdgeSets.of."
            )

    @classmethod
    def of(cls, graphs: Sequence[Integers], p: int) -> "EdgeSets":
        """From one (k, 2) array a trial. An edge given twice, in either order, counts once."""
        graphs = [np.asarray(edges) if np.size(edges) else np.empty((0, 2), np.int64) for edges in graphs]
        for edges in graphs:
            if edges.dtype.kind not in "iu" or edges.shape[1:] != (2,):
                raise InputError(f"Edges must be whole numbers of shape (k, 2), not {edges.dtype} of {edges.shape}.")
            if edges.size and (edges.min() < 0 or edges.max() >= p or (edges[:, 0] == edges[:, 1]).any()):
                raise InputError(f"Edges must be pairs of different nodes from 0 to {p - 1}.")
        codes = [np.unique(edge_codes(p, edges.astype(np.int64))) + trial * p**2 for trial, edges in enumerate(graphs)]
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
def _are_edges(codes: Integers, p: int, trials: int) -> bool:
    """Whether the codes rise, and each has i < j. They are walked row by row, which spares two divisions an edge."""
    last, row_start, i = -1, 0, 0
    for code in codes:
        if code <= last:
            return False
        if code - row_start >= 8 * p:
            row_start, i = code - code % p, code // p % p
        while code - row_start >= p:
            row_start, i = row_start + p, i + 1 if i + 1 < p else 0
        if code - row_start <= i:
            return False
        last = code
    return last < trials * p * p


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
