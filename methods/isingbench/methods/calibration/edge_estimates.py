"""The default account of which pairs changed, and by how much."""

from dataclasses import replace

import numpy as np

from isingbench.methods.calibration.edges import discoveries, reconciled, simultaneous
from isingbench.methods.calibration.local_fdr import q_values
from isingbench.methods.calibration.resampling import Resampling
from isingbench.methods.findings import Findings
from isingbench.methods.solvers.edge_changes import edge_changes
from isingbench.methods.solvers.pooled_rows import PooledRows


def estimated_edges(rows: PooledRows, resampling: Resampling) -> Findings:
    rows = rows.informative()
    columns, m = rows.columns, rows.columns.p * (rows.columns.p - 1) // 2
    change, error, rates = np.zeros(m), np.full(m, np.inf), np.ones(m)
    if len(columns.kept) > 1:
        found = edge_changes(rows)
        change, error = columns.restored_pairs(found.change), columns.restored_pairs(found.error, np.inf)
        rates = columns.restored_pairs(q_values(found), 1) if resampling.fdr else rates
    findings = simultaneous(columns.p, change, error, resampling.level)
    return discoveries(findings, columns.p, rates, resampling.fdr) if resampling.fdr else findings


def with_edges(verdict: Findings, estimates: Findings, level: float) -> Findings:
    """The test of the whole network, with edges that do not contradict it."""
    parts = {name: getattr(verdict, name) for name in ("score", "pvalue", "null", "resamples", "paired")}
    return reconciled(replace(estimates, **parts), level)
