"""Where the data of numbered trials come from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from isingbench.datasets.data import Data
from isingbench.datasets.model import IsingModel
from isingbench.datasets.samples import Batch, Samples

_BATCH_BYTES = 2_000_000  # a batch and its pair counts stay in the processor's cache


@dataclass(frozen=True)
class Draws:
    """Each trial is n rows from `truth`, after `n_first` rows from `model`."""

    model: IsingModel
    truth: IsingModel
    n: int
    n_first: int  # 0 if the method is given the model itself
    key: int
    paired: float = 0.0  # for repeated measures: the chance that a subject repeats its row, if nothing changes

    @property
    def known(self) -> IsingModel | None:
        """P, if the method is given it."""
        return None if self.n_first else self.model

    def data(self, trials: range) -> Data:
        second = self.truth.sample_trials(self.n, self.key, trials)
        if not self.n_first:
            return Data((second,), ("second",))
        first = self.model.sample_trials(self.n_first, self.key ^ 1, trials)
        if not self.paired:
            return Data((first, second))
        words = [self.repeated(first[at], second[at], trial).words for at, trial in enumerate(trials)]
        subjects = np.concatenate([np.arange(self.n_first), np.arange(self.n)])
        return Data((first, Batch(np.array(words), self.n)), subjects=subjects)

    def repeated(self, first: Samples, second: Samples, trial: int) -> Samples:
        """The second group, after some subjects propose their first row to a Metropolis step for `truth`.

        The step leaves the second group's law exactly as it was. With no change, it always accepts.
        """
        shared = min(first.n, second.n)
        proposed, rows = np.asarray(first)[:shared], np.asarray(second)
        gain = [self.truth.log_weights(x) - self.model.log_weights(x) for x in (proposed, rows[:shared])]
        chances = self.paired * np.exp(np.minimum(0, gain[0] - gain[1]))
        repeats = np.flatnonzero(np.random.default_rng([self.key, trial]).random(shared) < chances)
        rows[repeats] = proposed[repeats]
        return Samples.pack(rows)[0]

    def seeds(self, trials: range) -> Sequence[int]:
        """One a trial, for the method's own use."""
        return range(self.key + trials.start, self.key + trials.stop)

    @property
    def batch_size(self) -> int:
        p = self.model.p
        return max(1, _BATCH_BYTES // ((self.n + self.n_first + 64) * p // 8 + 4 * p * p))

    def batches(self, trials: range, singly: bool = False) -> Iterator[range]:
        size = 1 if singly else self.batch_size
        return (trials[start : start + size] for start in range(0, len(trials), size))
