"""A two-sample test of "same couplings", whose level rests on no model of the network. Prevalences may differ."""

from dataclasses import replace
from functools import partial

import numpy as np

from isingbench.datasets.samples import Samples
from isingbench.methods.calibration.edge_estimates import estimated_edges
from isingbench.methods.calibration.edges import reconciled
from isingbench.methods.calibration.resampling import SAME_COUPLINGS, Resampling, until_settled
from isingbench.methods.contract import NotApplicable, two_sample_test
from isingbench.methods.findings import Findings
from isingbench.methods.solvers.columns import Columns
from isingbench.methods.solvers.pooled_test import PooledTest

MAX_NODES = 1000
_CHUNK_CELLS = 2**25  # resamples × pairs, or resamples × rows, held at once
_TIE = 1e-4  # the statistic is summed in single precision, and rounding must not break a tie in favour of rejecting


@two_sample_test(packed=True)
def pooled_score(first: Samples, second: Samples, *, resampling: Resampling | None) -> Findings:
    """Whether products of items predict a row's group beyond the items themselves, weighted by the pooled network."""
    # Dropping an item that is constant in one group would look at the labels. One that is constant in each must go,
    # since it may give away every row's group.
    spins = [x.by_node() for x in Columns.of(first, second).samples]
    items = np.hstack(spins)[np.ptp(spins[0], axis=1) + np.ptp(spins[1], axis=1) > 0]
    if len(items) > MAX_NODES:
        raise NotApplicable(f"pooled_score is limited to {MAX_NODES:,} variables. Use deviation or kliep.")
    in_second, subjects = np.repeat([0.0, 1.0], [first.n, second.n]), resampling.subjects if resampling else None
    test = PooledTest(items, in_second, subjects) if len(items) > 1 else None
    score = test.statistic if test else 0.0
    if resampling is None:
        return Findings(score)

    pvalue, resamples = 1.0, 0
    if test:
        most = max(16, _CHUNK_CELLS // max(len(in_second), len(items) ** 2 // 2))
        pvalue, resamples = until_settled(score - _TIE, partial(test.resampled, rng=resampling.rng), resampling, most)
    findings = estimated_edges(first, second, resampling)
    findings = replace(findings, score=score, pvalue=pvalue, null=SAME_COUPLINGS, resamples=resamples, paired=True)
    return reconciled(findings, resampling.level)
