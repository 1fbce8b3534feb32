"""Strength, and which items' edges changed.

The sum of |weight| grows with the noise in the weights, so it is larger in a smaller group, and where items are rare.
Here each weight takes the sign that the groups share instead. A difference in strength is then a plain sum of changes.
"""

import numpy as np
import pandas as pd
from scipy.special import chdtrc, ndtri

from isingbench.datasets._support.arrays import Floats
from isingbench.datasets._support.graphs import dense_couplings
from isingbench.datasets._support.pairs import all_pairs, upper
from isingbench.methods.calibration.edges import two_sided
from isingbench.methods.solvers.edge_changes import Tables
from isingbench.methods.solvers.pooled_rows import PooledRows

GLOBAL = "(global)"


class Strength:
    """From (p, p) arrays. Entry 0 of each result is the whole network's, and the rest are the items'."""

    def __init__(self, rows: PooledRows, change: Floats, error: Floats, signs: Floats) -> None:
        self.signs = signs * np.isfinite(error)
        self.change, self.error = self.of(change), np.full(len(signs) + 1, np.inf)
        self._z, self._overlap = change / error, 1.0
        self._counts = np.isfinite(error).sum(axis=1)
        if len(rows.spins) > 1:
            self._estimate_errors(rows, error)

    def of(self, weights: Floats) -> Floats:
        items = (self.signs * weights).sum(axis=1)
        return np.append(items.sum() / 2, items)

    def _estimate_errors(self, rows: PooledRows, error: Floats) -> None:
        """The table's errors say how large each edge's is, and the rows' influences how they vary together."""
        tables, propensity, kept = Tables(rows), rows.propensity(), rows.columns.kept
        signs, errors = (upper(each[np.ix_(kept, kept)]) for each in (self.signs, error))
        self._overlap = tables.overlap()

        def variance(influences: Floats) -> Floats:
            independent = influences**2 @ propensity.variances
            if rows.subjects is None:
                return np.asarray(independent)
            summed = np.array([np.bincount(rows.subjects, each) for each in influences * propensity.net_residuals])
            return np.asarray(np.maximum((summed**2).sum(axis=1), independent / 10))

        sums = np.zeros((len(kept) + 1, len(rows.in_second)), np.float32)
        for pair in np.flatnonzero(signs).tolist():
            influence = tables.influence(pair, propensity.variances)
            scale = signs[pair] * errors[pair] / np.sqrt(variance(influence[None])[0] + 1e-300)
            sums[[0, *(1 + all_pairs(len(kept))[pair])]] += scale * influence
        variances = variance(sums.astype(float))
        # The total score, as a covariate, can absorb nearly all of a strength.
        is_free = variance(propensity.unexplained(sums).astype(float)) > variances / 10
        self.error[np.append(0, 1 + kept)] = np.where(is_free, np.sqrt(variances), np.inf)

    def table(self, names: list[object], first: Floats, level: float, verdict: float) -> pd.DataFrame:
        """The global strength holds the level alone, and the items hold it between them. `verdict` gates both."""
        tested = np.isfinite(self.error)
        shares = np.append(1, np.full(len(names), max(1, tested[1:].sum())))
        pvalues, half_width = two_sided(self.change, self.error), -ndtri(level / 2 / shares) * self.error
        adjusted = np.maximum(np.minimum(1, pvalues * shares), verdict if verdict > level else 0)
        if verdict > level:  # as for the edges, no interval may contradict the verdict
            half_width = np.maximum(half_width, np.abs(self.change) * (1 + verdict - level))
        before = self.of(first)
        columns = {"item": [GLOBAL, *names], "first": before, "second": before + self.change, "change": self.change}
        columns |= {"low": self.change - half_width, "high": self.change + half_width, "pvalue": pvalues}
        table = pd.DataFrame(columns | {"adjusted": adjusted, "selected": adjusted <= level})
        return table.take(np.flatnonzero(tested)).reset_index(drop=True)

    def item_pvalues(self) -> Floats:
        """For "none of this item's edges changed": from the sum of their z², and from the change in its strength."""
        freedom = np.maximum(self._counts, 1) / self._overlap
        squares = chdtrc(freedom, (self._z**2).sum(axis=1) / self._overlap)
        return np.asarray(np.clip(2 * np.minimum(squares, two_sided(self.change, self.error)[1:]), 1e-300, 1))


def as_matrix(p: int, values: Floats, diagonal: float = 0.0) -> Floats:
    matrix = dense_couplings(p, all_pairs(p), values)
    np.fill_diagonal(matrix, diagonal)
    return matrix
