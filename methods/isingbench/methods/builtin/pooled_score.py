"""A two-sample test of "same couplings", whose level rests on no model of the network. Prevalences may differ."""

from functools import partial

from isingbench.datasets.samples import Samples
from isingbench.methods.calibration.edge_estimates import estimated_edges, with_edges
from isingbench.methods.calibration.resampling import SAME_COUPLINGS, Resampling, until_settled
from isingbench.methods.contract import NotApplicable, two_sample_test
from isingbench.methods.findings import Findings
from isingbench.methods.solvers.pooled_rows import PooledRows
from isingbench.methods.solvers.pooled_test import PooledTest

MAX_NODES = 1000
_CHUNK_CELLS = 2**25  # resamples × pairs, or resamples × rows, held at once
_TIE = 1e-4  # the statistic is summed in single precision, and rounding must not break a tie in favour of rejecting


@two_sample_test(packed=True, adjusts=True)
def pooled_score(first: Samples, second: Samples, *, resampling: Resampling | None) -> Findings:
    """Whether products of items predict a row's group beyond the items themselves, weighted by the pooled network."""
    rows = PooledRows.of(first, second, resampling)
    items = rows.spins
    if len(items) > MAX_NODES:
        raise NotApplicable(f"pooled_score is limited to {MAX_NODES:,} variables. Use deviation or kliep.")
    test = PooledTest(rows) if len(items) > 1 else None
    score = test.statistic if test else 0.0
    if resampling is None:
        return Findings(score)

    pvalue, resamples = 1.0, 0
    if test:
        most = max(16, _CHUNK_CELLS // max(len(rows.in_second), len(items) ** 2 // 2))
        pvalue, resamples = until_settled(score - _TIE, partial(test.resampled, rng=resampling.rng), resampling, most)
    given = f", given {' and '.join(each.name for each in resampling.covariates)}" * bool(resampling.covariates)
    null = SAME_COUPLINGS.replace(";", f"{given};")
    verdict = Findings(score, [], pvalue=pvalue, null=null, resamples=resamples, paired=True)
    if resampling.comparisons > 1 and pvalue > resampling.level and not resampling.fdr:
        return verdict  # no edge can be named, and among hundreds of comparisons few tables are ever read
    return with_edges(verdict, estimated_edges(rows, resampling), resampling.level)
