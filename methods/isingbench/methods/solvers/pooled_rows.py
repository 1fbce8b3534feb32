"""Two groups as one table, with all that the regression of a row's group needs."""

from dataclasses import dataclass, replace

import numpy as np

from isingbench.datasets._support.arrays import Flags, Floats, Integers, Singles
from isingbench.datasets.samples import Samples
from isingbench.methods.calibration.resampling import Resampling
from isingbench.methods.contract import NoAnswer
from isingbench.methods.solvers.adjustment import covariate_blocks, gap_blocks, imputed, overlapping, uncomparable
from isingbench.methods.solvers.columns import Columns
from isingbench.methods.solvers.propensity import Propensity


@dataclass(frozen=True, eq=False)
class PooledRows:
    columns: Columns  # which items the rows of `spins` are
    spins: Singles  # (p, n): ±1, or a prediction where the cell is missing
    in_second: Floats
    varies_in_both: Flags
    gaps: Flags | None = None  # (p, n)
    blocks: tuple[Singles, ...] = ()
    subjects: Integers | None = None

    @classmethod
    def of(cls, first: Samples, second: Samples, resampling: Resampling | None = None) -> "PooledRows":
        """Dropping an item that is constant in one group would look at the labels. One that is constant in each goes,
        since it may give away every row's group."""
        subjects, gaps, covariates = (
            (resampling.subjects, resampling.gaps, resampling.covariates) if resampling else (None, None, ())
        )
        columns, in_second = Columns.of(first, second), np.repeat([0.0, 1.0], [first.n, second.n])
        spins = np.hstack([x.by_node() for x in columns.samples])
        if not (rows := overlapping(covariates, first.n, len(in_second))).all():
            if min(rows[: first.n].sum(), rows[first.n :].sum()) < 2:
                names = ", ".join(each.name for each in covariates)
                raise NoAnswer(f"The groups do not overlap in {names}, so no rows can be compared after adjusting.")
            spins, in_second = spins[:, rows], in_second[rows]
            subjects = None if subjects is None else np.unique(subjects[rows], return_inverse=True)[1]
        varies = np.array([np.ptp(side, axis=1) > 0 for side in np.hsplit(spins, [int((in_second == 0).sum())])])
        kept = varies.any(axis=0) & (True if gaps is None else ~uncomparable(gaps, first.n)[columns.kept])
        columns, spins, blocks = replace(columns, samples=(), kept=columns.kept[kept]), spins[kept], []
        if gaps is not None and (gaps := gaps[rows].T[columns.kept]).any():
            spins, blocks = imputed(spins, gaps), gap_blocks(gaps)
        for each in covariates:
            blocks += covariate_blocks(replace(each, values=each.values[rows]), spins)
        return cls(columns, spins, in_second, varies[:, kept].min(axis=0), gaps, tuple(blocks), subjects)

    @property
    def n_first(self) -> int:
        return int((self.in_second == 0).sum())

    def informative(self) -> "PooledRows":
        """Without the items that are constant in a group, whose edges have no estimate there."""
        kept = self.varies_in_both
        columns, gaps = (
            replace(self.columns, kept=self.columns.kept[kept]),
            None if self.gaps is None else self.gaps[kept],
        )
        return replace(self, columns=columns, spins=self.spins[kept], varies_in_both=kept[kept], gaps=gaps)

    def propensity(self, terms: Singles | None = None) -> Propensity:
        return Propensity(self.spins, self.in_second, terms, self.blocks)
