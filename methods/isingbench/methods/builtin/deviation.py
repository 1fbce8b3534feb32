"""The deviation-of-estimates test (Cai, Li, Ma and Xia 2019)."""

import math
from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri

from isingbench.datasets._support.arrays import Flags, Floats
from isingbench.datasets._support.errors import number
from isingbench.datasets._support.pairs import all_pairs, upper
from isingbench.datasets.samples import Samples
from isingbench.methods.calibration.resampling import (
    Resampling,
    same_couplings,
)
from isingbench.methods.contract import Question, two_sample_locator
from isingbench.methods.findings import Findings
from isingbench.methods.solvers.columns import Columns
from isingbench.methods.solvers.debiasing import debiased

_ASSUMPTION = "each group follows a sparse Ising model exactly, and that no item is rare"


def _differences(first: Samples, second: Samples, fields: bool, scale: float) -> tuple[Floats, Floats]:
    """Each pair's change and its standard error, from whichever of its two regressions deviates more."""
    columns = Columns.of(first, second, varying=True)
    before, after = (debiased(x, fields, number("scale", scale, 0.01, 100)) for x in columns.samples)
    change, error = after.estimate - before.estimate, np.sqrt(before.variance + after.variance)
    own = np.abs(change / error) >= np.abs(change / error).T
    change, error = upper(np.where(own, change, change.T)), upper(np.where(own, error, error.T))
    return columns.restored_pairs(change), columns.restored_pairs(error, np.inf)


def _centre(p: int) -> float:
    return 4 * math.log(p) - math.log(math.log(p))


def _discoveries(z: Floats, p: int, rate: float) -> tuple[Flags, float]:
    """The pairs past the least threshold that holds the false discovery rate, and that threshold."""
    highest = math.sqrt(4 * math.log(p) - 2 * math.log(math.log(p)))
    sizes = np.sort(np.abs(z))[::-1]
    sizes = sizes[: 1 + np.count_nonzero(sizes > -ndtri(number("rate", rate, 0, 1) / 2))]
    thresholds = -ndtri(rate * np.arange(1, len(sizes) + 1) / (2 * len(z)))
    passing = thresholds[(sizes > thresholds) & (thresholds <= highest)]
    threshold = float(passing[-1]) if len(passing) else 2 * math.sqrt(math.log(p))
    return np.abs(z) > threshold, threshold


def _cutoff(question: Question, **_: Any) -> float:
    return _centre(question.model.p) - 2 * math.log(-math.sqrt(8 * math.pi) * math.log(0.95))


@two_sample_locator(packed=True, cutoff=_cutoff)
def deviation(
    first: Samples,
    second: Samples,
    fields: bool = True,
    rate: float = 0.05,
    scale: float = 0.5,
    *,
    resampling: Resampling | None,
) -> Findings:
    """The largest squared z-score between the two samples' debiased lasso estimates."""
    change, error = _differences(first, second, fields, scale)
    z = change / error
    score, (selected, threshold) = float((z**2).max()), _discoveries(z, first.p, rate)
    if resampling is None:
        return Findings(score, all_pairs(first.p)[selected])

    from scipy.stats import false_discovery_control

    pvalues = 2 * ndtr(-np.abs(z))
    return Findings(
        score,
        all_pairs(first.p)[selected],
        pvalue=max(-math.expm1(-math.exp((_centre(first.p) - score) / 2) / math.sqrt(8 * math.pi)), 1e-300),
        null=same_couplings(fields, _ASSUMPTION),
        change=change,
        error=error,
        low=change - threshold * error,
        high=change + threshold * error,
        edge_pvalues=pvalues,
        adjusted=false_discovery_control(pvalues),
        adjustment=f"false discovery rate {rate:g}",
    )
