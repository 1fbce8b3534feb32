"""A two-sample test of "same couplings" from one pooled fit. Prevalences may differ."""

import math
from dataclasses import replace

import numpy as np

from isingbench.datasets._support.arrays import Floats
from isingbench.datasets.samples import Samples
from isingbench.methods.calibration.permutation import relabellings
from isingbench.methods.calibration.resampling import (
    SAME_COUPLINGS,
    Resampling,
    calibrated,
    simultaneous,
)
from isingbench.methods.contract import NotApplicable, two_sample_test
from isingbench.methods.findings import Findings
from isingbench.methods.solvers.columns import Columns
from isingbench.methods.solvers.debiasing import debiased, edgewise
from isingbench.methods.solvers.pair_scores import PairScores
from isingbench.methods.solvers.sparse_mixture import Terms, log_mean_exp, shrinking

MAX_NODES = 1000
_SIZES = (1.4, 2.5, 4.0)  # of a changed pair's z-score
_LOG_ODDS_OF_ANY = math.log(0.4)  # of "any pair moved", against each kind of change in structure
_CHUNK_CELLS = 2**25


def _kinds_of_change(pooled: Floats, ratio: float) -> list[list[Terms]]:
    """For each size of change: edges that are lost, edges that are gained, and any pair raised or lowered.

    Under the null, the pooled z-scores are independent of the differences, so they may say where to look: an edge
    in one group only leaves a pooled z of a known size and sign. `ratio` is the first group's size over the second's.
    """
    m, strength, sign = len(pooled), np.abs(pooled), np.where(pooled < 0, -1.0, 1.0)
    if_none, if_edge = _pooled_densities(strength)
    is_edge = if_edge / (if_edge + if_none)
    most = min(0.5, math.sqrt(1 / (2 * m)))  # the share of pairs that change: about p/2 of them
    chances = shrinking(1, 1 / (most * m), ratio=3)
    anywhere = np.minimum(0.5, most * (1 + is_edge / is_edge.mean()) / 4)

    def in_one_group(step: float, expected: float) -> Terms:
        if_changed = most * (_density(strength - expected) + _density(strength + expected))
        shares = np.minimum(0.5, if_changed / (if_changed + if_edge + if_none))
        return Terms.of(step * sign, step**2 / 2, shares, chances)

    return [
        [
            in_one_group(-size, size * math.sqrt(ratio)),
            in_one_group(size, size / math.sqrt(ratio)),
            *(Terms.of(step, size**2 / 2, anywhere, chances) for step in (size, -size)),
        ]
        for size in _SIZES
    ]


def _pooled_densities(strength: Floats) -> tuple[Floats, Floats]:
    """The density of each pooled |z|, in two parts: from pairs with no edge, and from edges. Fitted by EM."""
    means, clipped = np.arange(9.0), np.minimum(strength, 9)[:, None]
    parts = _density(clipped - means) + _density(clipped + means)
    shares = np.append(0.9, np.full(8, 0.1 / 8))
    for _ in range(10):
        shares = (shares * (1 / (parts @ shares) @ parts) + 1 / 9) / (len(strength) + 1)
    return parts[:, 0] * shares[0], parts[:, 1:] @ shares[1:]


def _density(z: Floats) -> Floats:
    return np.asarray(np.exp(-np.minimum(z**2, 400) / 2) / math.sqrt(2 * math.pi))


class _PooledTest:
    def __init__(self, first: Samples, second: Samples) -> None:
        self.columns = Columns.of(first, second, varying=True)
        first, second = self.columns.samples
        if first.p > MAX_NODES:
            raise NotApplicable(f"pooled_score is limited to {MAX_NODES:,} variables. Use deviation or kliep.")
        self._scores = PairScores(first, second)
        self.z, pooled = self._scores.observed()
        self._kinds = _kinds_of_change(pooled, first.n / second.n) if len(pooled) else []
        self.statistic = float(self._log_ratio(self.z[None])[0])

    def _log_ratio(self, z: Floats) -> Floats:
        """For each row of z-scores, the log likelihood ratio against the whole mixture."""
        z = z * self._scores.trust
        ratios = [np.zeros((len(z), 1))] * (not self._kinds)
        for kinds in self._kinds:
            lost, gained, raised, lowered = (terms.log_products(z) for terms in kinds)
            ratios += [lost, gained, lost + gained, raised + lowered + _LOG_ODDS_OF_ANY]
        return log_mean_exp(np.hstack(ratios))

    def resample(self, resampling: Resampling) -> tuple[Floats, Floats, Floats]:
        """The statistic and the largest |z| under each relabelling, and the spread by which z was divided."""
        sizes = [x.n for x in self.columns.samples]
        chunk = max(50, min(4 * _CHUNK_CELLS // sum(sizes), _CHUNK_CELLS // max(1, len(self.z))))
        statistics: list[Floats] = []
        largest, spread = [], np.ones(len(self.z))
        for labels in relabellings(sizes[0], sizes[1], resampling, chunk):
            z = self._scores.relabelled(labels)
            if resampling.subjects is not None and not statistics:
                # Repeated measures make a difference vary more, or less, than independent rows would.
                spread = np.sqrt(((z**2).sum(axis=0) + 10) / (len(z) + 10))
            statistics.append(self._log_ratio(z))
            largest.append(np.abs(z / spread).max(axis=1, initial=0))
        return np.concatenate(statistics), np.concatenate(largest), spread


@two_sample_test(packed=True)
def pooled_score(first: Samples, second: Samples, *, resampling: Resampling | None) -> Findings:
    """Score tests of every pair on one pooled fit, combined with weight where the pooled network has edges."""
    test = _PooledTest(first, second)
    if resampling is None:
        return Findings(test.statistic)
    statistics, largest, spread = test.resample(resampling)
    # A pair's score also moves when a neighbouring edge changes, so edges are judged on a fit to each group.
    # Those fits are rough on small groups, so an edge must pass its own permutation test too.
    before, after = (debiased(x, relaxed=True) for x in test.columns.samples)
    change, error = edgewise(after.estimate - before.estimate, before.variance + after.variance)
    restored = test.columns.restored_pairs
    scores = restored(np.abs(test.z / spread))
    findings = simultaneous(
        first.p, restored(change), restored(error * spread, np.inf), largest, resampling.level, scores
    )
    return calibrated(replace(findings, score=test.statistic), statistics, SAME_COUPLINGS, paired=True)
