"""Naming edges, and giving them intervals, with an error held over all pairs."""

import math
from dataclasses import replace

import numpy as np

from isingbench.datasets._support.arrays import Floats
from isingbench.datasets._support.pairs import all_pairs
from isingbench.datasets.samples import Samples
from isingbench.methods.calibration.resampling import Resampling, exceedances
from isingbench.methods.findings import Findings


def two_sided(change: Floats, error: Floats) -> Floats:
    from scipy.special import ndtr

    return np.asarray(2 * ndtr(-np.abs(change / error)))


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


def estimated_edges(first: Samples, second: Samples, resampling: Resampling) -> Findings:
    """The default account of which pairs changed, and by how much."""
    from isingbench.methods.calibration.local_fdr import q_values
    from isingbench.methods.solvers.columns import Columns
    from isingbench.methods.solvers.edge_changes import edge_changes

    columns, m = Columns.of(first, second, varying=True), first.p * (first.p - 1) // 2
    change, error, rates = np.zeros(m), np.full(m, np.inf), np.ones(m)
    if len(columns.kept) > 1:
        found = edge_changes(columns.samples[0], columns.samples[1], resampling.subjects)
        change, error = columns.restored_pairs(found.change), columns.restored_pairs(found.error, np.inf)
        rates = columns.restored_pairs(q_values(found), 1) if resampling.fdr else rates
    findings = simultaneous(first.p, change, error, resampling.level)
    return discoveries(findings, first.p, rates, resampling.fdr) if resampling.fdr else findings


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
