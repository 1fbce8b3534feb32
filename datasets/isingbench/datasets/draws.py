"""Where the data of numbered trials come from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from isingbench.datasets.model import IsingModel
from isingbench.datasets.samples import Batch

_BATCH_BYTES = 2_000_000  # a batch and its pair counts stay in the processor's cache


@dataclass(frozen=True)
class Source:
    """Each trial is n rows from `truth`, with `model` itself, or with `n_first` rows from it."""

    model: IsingModel
    truth: IsingModel
    n: int
    n_first: int  # 0 if the method is given the model
    key: int

    def draw(self, trials: range) -> tuple[IsingModel | Batch, Batch, Sequence[int]]:
        """What `detect` takes: P or its rows, the rows to judge, and seeds for the method's own use."""
        before = self.model.sample_trials(self.n_first, self.key ^ 1, trials) if self.n_first else self.model
        seeds = range(self.key + trials.start, self.key + trials.stop)
        return before, self.truth.sample_trials(self.n, self.key, trials), seeds

    @property
    def batch_size(self) -> int:
        p = self.model.p
        return max(1, _BATCH_BYTES // ((self.n + self.n_first + 64) * p // 8 + 4 * p * p))

    def batches(self, trials: range) -> Iterator[range]:
        size = self.batch_size
        return (trials[start : start + size] for start in range(0, len(trials), size))
