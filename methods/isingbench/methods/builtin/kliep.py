"""Direct change estimation by KLIEP (Liu et al. 2014), with the penalty of Kim, Liu and Kolar (2021)."""

import math
from contextlib import suppress
from dataclasses import dataclass
from itertools import count

import numpy as np
from scipy.special import ndtr, ndtri

from isingbench.datasets._support.arrays import Floats
from isingbench.datasets._support.errors import number
from isingbench.datasets._support.pairs import all_pairs, upper
from isingbench.datasets.samples import Samples
from isingbench.methods.calibration.resampling import same_couplings
from isingbench.methods.contract import NoAnswer, two_sample_locator
from isingbench.methods.findings import Findings
from isingbench.methods.solvers.columns import Columns
from isingbench.methods.solvers.density_ratio import DensityRatio, Solution, Unbounded
from isingbench.methods.solvers.primitives import NotConverged

ASSUMPTION = "few pairs change, and the first group has many rows of every kind that the second has"
_ROWS_PER_FREE_FIELD = 4  # with fewer, fitting every field would pile the weights onto a few rows
_CLEAR_SHIFT = 4.5  # standard errors


@dataclass(frozen=True, eq=False)
class SparseChange:
    problem: DensityRatio
    solution: Solution
    score: float  # the multiple of γ at which the first edge enters


def fit_change(first: Samples, second: Samples, fields: bool, penalty: float | None) -> SparseChange:
    problem = DensityRatio(first, second)
    start, field_penalties = _fit_fields(problem) if fields else (problem.origin, np.full(first.p, np.inf))
    score = float(upper(np.abs(start.gradient / problem.errors(start))[:-1, :-1]).max(initial=0))

    def solve(penalties: Floats, at: Solution) -> Solution:
        penalties[:-1, -1] = field_penalties
        return problem.solve(penalties, at)

    if penalty is not None:
        solution = solve(np.full_like(start.gradient, number("penalty", penalty, -1e-12, np.inf)), start)
        return SparseChange(problem, solution, score)
    solution, multiple = start, -1.01 * ndtri(0.05 / max(1, first.p * (first.p - 1) // 2))
    for _ in range(2):
        for raised in count():  # ends at the latest where no edge enters
            with suppress(Unbounded, NotConverged):
                solution = solve(multiple * 1.25**raised * problem.errors(solution), solution)
                break
    return SparseChange(problem, solution, score)


def _fit_fields(problem: DensityRatio) -> tuple[Solution, Floats]:
    """Unpenalised where the rows allow it; otherwise at the least of 1, 2, 4, ... standard errors that works."""
    errors = problem.errors(problem.origin)[:-1, -1]
    penalties = np.full_like(problem.target, np.inf)
    multiple = 0 if problem.n_first >= _ROWS_PER_FREE_FIELD * len(errors) else 1
    while True:
        penalties[:-1, -1] = multiple * errors
        if multiple > 1 and (np.abs(problem.origin.gradient[:-1, -1]) > _CLEAR_SHIFT * errors).any():
            raise NoAnswer(
                "The groups differ too much in how often items occur for KLIEP, which must reweight the first "
                "group's rows to look like the second's. Use pooled_score or deviation."
            )
        with suppress(Unbounded, NotConverged):
            return problem.solve(penalties, problem.origin), multiple * errors
        multiple = max(1, 2 * multiple)


@two_sample_locator(packed=True)
def kliep(first: Samples, second: Samples, fields: bool = True, penalty: float | None = None) -> Findings:
    """An L1-penalised fit of the density ratio. The score is the penalty at which the first edge enters."""
    columns = Columns.of(first, second, varying=True)
    fit = fit_change(columns.samples[0], columns.samples[1], fields, penalty)
    change = columns.restored_pairs(upper(fit.solution.matrix()[:-1, :-1]))
    # Šidák's bound on the largest of the z-scores, from which the authors' penalty also comes.
    pvalue = -math.expm1(len(change) * math.log1p(-min(2 * ndtr(-fit.score), 1 - 1e-16)))
    edges = all_pairs(first.p)[change != 0]
    return Findings(
        fit.score, edges, pvalue=max(pvalue, 1e-300), null=same_couplings(fields, ASSUMPTION), change=change
    )
