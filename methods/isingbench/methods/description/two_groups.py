"""The tables that describe two groups. They rest on the default estimates, whichever method gave the verdict."""

from functools import cached_property

import numpy as np
import pandas as pd

from isingbench.datasets._support.arrays import Flags, Floats
from isingbench.datasets.data import Data
from isingbench.methods.calibration.edge_estimates import estimated_edges
from isingbench.methods.calibration.resampling import Resampling
from isingbench.methods.description.networks import Networks
from isingbench.methods.description.strength import Strength, as_matrix
from isingbench.methods.findings import Findings
from isingbench.methods.solvers.pooled_rows import PooledRows


class Description:
    """`estimates` are the default ones, if the method has already made them."""

    def __init__(self, data: Data, level: float, verdict: float, estimates: Findings | None = None) -> None:
        self._data, self._level, self._verdict, self._given = data, level, verdict, estimates
        self._names: list[object] = list(data.names or range(data.p))
        self._settings = Resampling(np.random.default_rng(0), 1, level, data.subjects, None, data.gaps, data.covariates)

    @cached_property
    def _rows(self) -> PooledRows:
        first, second = self._data.samples
        return PooledRows.of(first, second, self._settings).informative()

    @cached_property
    def estimates(self) -> Findings:
        return self._given or estimated_edges(self._rows, self._settings)

    @cached_property
    def networks(self) -> Networks:
        return Networks(self._data)

    @cached_property
    def _strength(self) -> Strength:
        p, found = self._data.p, self.estimates
        return Strength(
            self._rows, as_matrix(p, found.change), as_matrix(p, found.error, np.inf), np.sign(self.networks.common)
        )

    def strength(self, named: Flags) -> pd.DataFrame:
        first = self.networks.weights(named, as_matrix(self._data.p, self.estimates.change))[0]
        return self._strength.table(self._names, first, self._level, self._verdict)

    def items(self, named: Flags) -> pd.DataFrame:
        pvalues = self._strength.item_pvalues()
        adjusted = np.maximum(
            np.minimum(1, pvalues * len(pvalues)), self._verdict if self._verdict > self._level else 0
        )
        columns = {"item": self._names, "pvalue": pvalues, "adjusted": adjusted, "selected": adjusted <= self._level}
        table = pd.DataFrame(columns | {"named_edges": named.sum(axis=1)})
        return table.sort_values("pvalue", kind="stable", ignore_index=True)

    def bounds(self) -> Floats:
        """For each pair that the data say something about, the largest size of change that its interval allows."""
        sizes = np.maximum(np.abs(self.estimates.low), np.abs(self.estimates.high))
        return np.asarray(sizes[np.isfinite(sizes)])
