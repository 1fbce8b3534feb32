"""A method's findings on a user's data, as the user reads them."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from isingbench.datasets._support.arrays import Floats, Integers
from isingbench.datasets._support.pairs import all_pairs, position, upper
from isingbench.datasets.data import Data
from isingbench.datasets.samples import Samples
from isingbench.methods.calibration.edges import gated, two_sided
from isingbench.methods.findings import Findings

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """The outcome of `compare` or `goodness_of_fit`.

    Attributes
    ----------
    method : str
    findings : Findings
        All that the method said, with no edge named unless the test rejects.
    data : Data
        The rows as they were read.
    level : float
    """

    method: str
    findings: Findings
    data: Data
    level: float

    def __post_init__(self) -> None:
        object.__setattr__(self, "findings", gated(self.findings, self.level))

    @property
    def statistic(self) -> float:
        """Larger means more changed."""
        return float(self.findings.score)

    @property
    def pvalue(self) -> float:
        return float(self.findings.pvalue)

    @property
    def resamples(self) -> int:
        """0 if the p-value comes from a formula."""
        return self.findings.resamples

    @property
    def pvalue_error(self) -> float:
        """The Monte Carlo standard error."""
        return math.sqrt(self.pvalue * (1 - self.pvalue) / self.resamples) if self.resamples else 0.0

    @property
    def null(self) -> str:
        """The hypothesis that `pvalue` tests."""
        return self.findings.null or f"nothing changed, in the sense of {self.method}'s own test"

    @property
    def adjustment(self) -> str | None:
        """The error that the named edges and the column `adjusted` hold."""
        return self.findings.adjustment

    @property
    def n(self) -> tuple[int, ...]:
        """The rows used in each group."""
        return self.data.n

    @property
    def notes(self) -> tuple[str, ...]:
        """How values were read, and what was set aside."""
        return self.data.notes

    @property
    def changed(self) -> Integers | None:
        """(k, 2): the edges named, as column positions. None if the method names no edges."""
        edges: Integers | None = self.findings.edges
        return edges

    @cached_property
    def edges(self) -> "pd.DataFrame":
        """A row for each pair that the data say something about, the most changed first."""
        import pandas as pd

        p, columns = self.data.p, self._columns()
        size = np.abs(columns.get("z", columns.get("change", columns["selected"] * 0)))
        order = np.argsort(-size - columns["selected"] * (size.max(initial=0) + 1), kind="stable")
        for name in ("error", "low", "high"):
            if (values := getattr(self.findings, name)) is not None:
                order = order[np.isfinite(values[order])]
        ends = (
            all_pairs(p)[order] if self.data.names is None else np.array(self.data.names, object)[all_pairs(p)[order]]
        )
        return pd.DataFrame({"source": ends[:, 0], "target": ends[:, 1]} | {k: v[order] for k, v in columns.items()})

    def _columns(self) -> dict[str, np.ndarray]:
        found, p = self.findings, self.data.p
        change, selected = found.change, np.zeros(p * (p - 1) // 2, bool)
        if change is None and len(self.n) == 2:
            first, second = map(pairwise_couplings, self.data.samples)
            change = second - first
        if found.edges is not None:
            selected[position(p, found.edges)] = True
        z = None if found.error is None else change / found.error
        pvalues = found.edge_pvalues if found.edge_pvalues is not None or z is None else two_sided(change, found.error)
        columns = {"change": change, "selected": selected, "z": z, "low": found.low, "high": found.high}
        columns |= {"pvalue": pvalues, "adjusted": found.adjusted}
        return {name: values for name, values in columns.items() if values is not None}

    def __repr__(self) -> str:
        return f"Result(method={self.method!r}, statistic={self.statistic:.4g}, pvalue={self.pvalue:.3g}, n={self.n})"


def pairwise_couplings(x: Samples) -> Floats:
    """A quarter of each pair's log odds ratio, with half a row in each cell. In a forest, an edge's weight."""
    moments = x.moments()
    means, products = moments[-1, :-1], moments[:-1, :-1]
    cells = [(a * b, 1 + a * means[:, None] + b * means + a * b * products) for a in (1, -1) for b in (1, -1)]
    return upper(np.sum([sign * np.log(x.n * share / 4 + 0.5) for sign, share in cells], axis=0) / 4)
