"""The default account of which pairs changed, and by how much."""

import numpy as np

from isingbench.datasets.samples import Samples
from isingbench.methods.calibration.edges import discoveries, simultaneous
from isingbench.methods.calibration.local_fdr import q_values
from isingbench.methods.calibration.resampling import Resampling
from isingbench.methods.findings import Findings
from isingbench.methods.solvers.columns import Columns
from isingbench.methods.solvers.edge_changes import edge_changes


def estimated_edges(first: Samples, second: Samples, resampling: Resampling) -> Findings:
    columns, m = Columns.of(first, second, varying=True), first.p * (first.p - 1) // 2
    change, error, rates = np.zeros(m), np.full(m, np.inf), np.ones(m)
    if len(columns.kept) > 1:
        found = edge_changes(columns.samples[0], columns.samples[1], resampling.subjects)
        change, error = columns.restored_pairs(found.change), columns.restored_pairs(found.error, np.inf)
        rates = columns.restored_pairs(q_values(found), 1) if resampling.fdr else rates
    findings = simultaneous(first.p, change, error, resampling.level)
    return discoveries(findings, first.p, rates, resampling.fdr) if resampling.fdr else findings
