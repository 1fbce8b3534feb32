"""The columns that a fit should see."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isingbench.datasets._support.arrays import Integers
from isingbench.datasets._support.pairs import all_pairs, position
from isingbench.datasets.reading.in_memory import as_samples
from isingbench.datasets.samples import Samples, unchecked


@dataclass(frozen=True, eq=False)
class Columns:
    """Groups whose columns are sorted by content, so that a tie between fits never falls by column order."""

    samples: tuple[Samples, ...]
    kept: Integers  # the original position of each column
    p: int  # how many there were

    @classmethod
    def of(cls, *groups: Any, varying: bool = False) -> "Columns":
        """With `varying`, without the columns that are constant in some group: they say nothing about change."""
        samples = [as_samples(group) for group in groups]
        contents = np.ascontiguousarray(np.vstack([each.words for each in samples]).T)
        kept = np.argsort(contents.view(f"V{8 * contents.shape[1]}").ravel(), kind="stable")
        for each in samples if varying else ():
            kept = kept[np.abs(each.batch().sums()[0, kept]) < each.n]
        return cls(
            tuple(unchecked(Samples, words=x.words.take(kept, axis=1), n=x.n, names=None) for x in samples),
            kept,
            samples[0].p,
        )

    def restored_pairs(self, values: NDArray[Any], fill: float = 0) -> NDArray[Any]:
        """One value for each pair of kept columns, as one for each pair of the original columns."""
        whole = np.full(self.p * (self.p - 1) // 2, fill, values.dtype)
        whole[position(self.p, self.kept[all_pairs(len(self.kept))])] = values
        return whole
