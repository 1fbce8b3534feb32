"""Real rows as a population, whose couplings and fields are changed exactly by reweighting them."""

import hashlib
from functools import cached_property
from typing import Any

import numpy as np

from isingbench.datasets._support.arrays import Floats, Words
from isingbench.datasets._support.compiling import kernel
from isingbench.datasets._support.errors import InputError
from isingbench.datasets._support.lanes import GOLDEN, mix, uniform
from isingbench.datasets.model import IsingModel
from isingbench.datasets.reading.in_memory import as_samples
from isingbench.datasets.samplers import Sampler
from isingbench.datasets.samples import Samples


class RealRows(IsingModel):
    """A table's rows, each drawn with a chance in proportion to exp(Σ weights·x_i x_j + Σ fields·x_i).

    The rows keep all of their own structure, pairwise or not, and `weights` and `fields` are what is added to it.
    So methods are never given this model, only rows from it. Build one with `RealRows.of`.
    """

    is_known = False

    def __init__(
        self, p: int, edges: Any, weights: Any, fields: Any, names: Any, approximate: bool, rows: Samples
    ) -> None:
        super().__init__(p, edges, weights, fields, names, approximate)
        if not isinstance(rows, Samples) or rows.p != self.p:
            raise InputError(f"rows must be Samples of {self.p} items. Build RealRows with RealRows.of.")
        self.rows = rows

    @classmethod
    def of(cls, rows: Any) -> "RealRows":
        """Every row with the same chance. Constant columns are left out, since no reweighting can change them.

        Parameters
        ----------
        rows : array_like or DataFrame, shape (n, p)
            Complete binary rows.
        """
        x = as_samples(rows, "rows")
        varying = np.flatnonzero(np.abs(x.batch().sums()[0]) < x.n)
        if len(varying) < 2:
            raise InputError(f"A network needs at least two items that vary, and these rows have {len(varying)}.")
        names = x.names and [x.names[at] for at in varying]
        return cls(len(varying), [], 0.0, None, names, False, Samples(x.words.take(varying, axis=1), x.n))

    def _parts(self) -> dict[str, Any]:
        return super()._parts() | {"rows": self.rows}

    def check_sampleable(self) -> None:
        """Any weights can be sampled."""

    @property
    def rhat(self) -> None:
        return None

    @cached_property
    def fingerprint(self) -> str:
        tilt = IsingModel(self.p, self.edges, self.weights, self.fields).fingerprint
        return hashlib.sha256(f"{tilt} {self.rows.n}".encode() + self.rows.words.tobytes()).hexdigest()

    @cached_property
    def _samplers(self) -> tuple[Sampler, ...]:
        return (_RowSampler(x := np.asarray(self.rows), self.log_weights(x)),)

    def __repr__(self) -> str:
        return f"RealRows({self.rows.n} rows, p={self.p}, {len(self.edges)} pairs reweighted)"


class _RowSampler:
    def __init__(self, x: Floats, log_weights: Floats) -> None:
        cumulative = np.cumsum(np.exp(log_weights - log_weights.max()))
        self._cumulative, self._rows = cumulative / cumulative[-1], (x > 0).view(np.uint8)

    def fill(self, words: Words, seeds: Words) -> None:
        _fill(self._cumulative, self._rows, words, seeds)


@kernel
def _fill(cumulative: Floats, rows: Any, words: Words, seeds: Words) -> None:
    for slot in range(len(seeds)):
        word, seed = words[slot], mix(seeds[slot])
        for i in range(len(word)):
            word[i] = 0
        for bit in range(64):
            draw, low, count = uniform(mix(seed + GOLDEN * np.uint64(bit))), 0, len(cumulative)
            while count > 1:  # a binary search with no branch to mispredict
                half = count // 2
                low, count = low + half * (cumulative[low + half - 1] <= draw), count - half
            row = rows[low]
            for i in range(len(word)):
                word[i] |= np.uint64(row[i]) << np.uint64(bit)
