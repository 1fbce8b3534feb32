"""Naming edges, and giving them intervals, with an error held over all pairs."""

import math
from dataclasses import replace

import numpy as np

from isingbench.datasets._support.arrays import Floats
from isingbench.datasets._support.pairs import all_pairs
from isingbench.methods.calibration.resampling import exceedances
from isingbench.methods.findings import Findings


def two_sided(change: Floats, error: Floats) -> Floats:
    from scipy.special import ndtr

    return np.asarray(np.maximum(2 * ndtr(-np.abs(change / error)), 1e-300))  # no p-value is 0


def simultaneous(p: int, change: Floats, error: Floats, level: float, largest: Floats | None = None) -> Findings:
    """Family-wise inference, from resampled values of the `largest` |z|, or else by Šidák's inequality.

    An infinite `error` means that the data say nothing about the pair.
    """
    from scipy.special import ndtri

    pvalues = two_sided(change, error)
    if largest is None:
        count = max(1, np.isfinite(error).sum())
        critical = -ndtri(-math.expm1(math.log1p(-level) / count) / 2)
        adjusted = -np.expm1(count * np.log1p(-np.minimum(pvalues, 1 - 1e-16)))
    else:
        rank = min(len(largest), math.ceil((1 - level) * (len(largest) + 1) - 1e-9))
        critical = max(np.sort(largest)[rank - 1], 1e-9)
        adjusted = np.maximum(pvalues, exceedances(np.abs(change / error), largest))
    return Findings(
        edges=all_pairs(p)[adjusted <= level],
        change=change,
        error=error,
        low=change - critical * error,
        high=change + critical * error,
        edge_pvalues=pvalues,
        adjusted=adjusted,
        adjustment=f"family-wise error {level:g}",
    )


def discoveries(findings: Findings, p: int, q_values: Floats, fdr: float) -> Findings:
    """The findings with their edges named at a false discovery rate. The intervals stay as they were."""
    edges, adjustment = all_pairs(p)[q_values <= fdr], f"false discovery rate {fdr:g}"
    return replace(findings, edges=edges, adjusted=q_values, adjustment=adjustment, fdr=fdr)


def gated(findings: Findings, level: float) -> Findings:
    """One trial's findings, with no edge named unless the test of the whole network rejects."""
    if findings.pvalue <= level:
        return findings
    adjusted = None if findings.adjusted is None else np.maximum(findings.adjusted, findings.pvalue)
    return replace(findings, edges=None if findings.edges is None else findings.edges[:0], adjusted=adjusted)


def reconciled(findings: Findings, level: float) -> Findings:
    """As `gated`, and no interval excludes 0 unless the test rejects.

    Where one would, all intervals widen by one factor. It is just enough when the test only just fails, and grows with
    the p-value.
    """
    findings = gated(findings, level)
    if findings.pvalue <= level or not ((findings.low > 0) | (findings.high < 0)).any():
        return findings
    change, below, above = findings.change, findings.change - findings.low, findings.high - findings.change
    needed = (np.abs(change) / np.maximum(np.where(change > 0, below, above), 1e-12)).max()
    factor = needed * (1 + findings.pvalue - level)
    return replace(findings, low=change - factor * below, high=change + factor * above)
