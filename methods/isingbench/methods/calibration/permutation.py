"""Relabelling rows between two groups."""

from collections.abc import Iterator

import numpy as np

from isingbench.datasets._support.arrays import Flags, Words
from isingbench.datasets._support.compiling import kernel
from isingbench.datasets._support.lanes import GOLDEN, mix, uniform
from isingbench.datasets.data import Data
from isingbench.datasets.samples import Samples
from isingbench.methods.calibration.resampling import Resampling


def relabellings(n_first: int, n_second: int, resampling: Resampling, size: int) -> Iterator[Flags]:
    """(at most `size`, rows) at a time: whether each row goes to the second group.

    A subject seen in both groups swaps them or not. Subjects seen in only one are shuffled whole.
    """
    in_second, rng, subjects = np.arange(n_first + n_second) >= n_first, resampling.rng, resampling.subjects
    for done in range(0, resampling.resamples, size):
        count = min(size, resampling.resamples - done)
        if subjects is None:
            yield _shuffled(in_second, count, rng)
            continue
        share = np.bincount(subjects, in_second) / np.bincount(subjects)
        swaps, alone = rng.integers(2, size=(count, len(share)), dtype=bool), share % 1 == 0
        swaps[:, alone] = _shuffled(share[alone] == 1, count, rng) != share[alone]
        moved = in_second ^ swaps[:, subjects]
        moved[moved.all(axis=1) | ~moved.any(axis=1)] = in_second
        yield moved


def permuted_groups(data: Data, resampling: Resampling) -> Iterator[Data]:
    """The two groups under each of `resampling.resamples` random relabellings."""
    first, second = data.samples
    rows = np.vstack([np.asarray(first, np.int8), np.asarray(second, np.int8)])
    for labels in relabellings(first.n, second.n, resampling, size=64):
        for moved in labels:
            yield Data((Samples.pack(rows[~moved])[0].batch(), Samples.pack(rows[moved])[0].batch()))


def _shuffled(flags: Flags, count: int, rng: np.random.Generator) -> Flags:
    shuffles = np.empty((count, len(flags)), np.bool_)
    _choose(int(flags.sum()), rng.integers(2**64, size=count, dtype=np.uint64), shuffles)
    return shuffles


@kernel
def _choose(wanted: int, seeds: Words, chosen: Flags) -> None:
    """A uniform subset of `wanted` places in each row, by selection sampling."""
    n = chosen.shape[1]
    for row in range(len(chosen)):
        left = wanted
        for place in range(n):
            taken = int(uniform(mix(seeds[row] + GOLDEN * np.uint64(place))) * (n - place)) < left
            chosen[row, place] = taken
            left -= taken
