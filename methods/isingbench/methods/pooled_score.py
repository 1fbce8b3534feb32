"""A two-sample test of "same couplings" from one pooled fit. Prevalences may differ."""

import math
from dataclasses import replace

import numpy as np

from isingbench.datasets.samples import Floats, Samples
from isingbench.methods.contract import NotApplicable, two_sample_test
from isingbench.methods.inference import (
    SAME_COUPLINGS,
    Inference,
    PValue,
    Resampling,
    exceedances,
    simultaneous,
)
from isingbench.methods.pairs import upper
from isingbench.methods.permutation import relabellings
from isingbench.methods.solvers.columns import Columns
from isingbench.methods.solvers.debiasing import debiased
from isingbench.methods.solvers.pair_scores import PairScores
from isingbench.methods.solvers.sparse_mixture import Terms, log_mean_exp, shrinking

MAX_NODES = 1000
_SIZES = (1.3, 2.4, 4.0)  # of a changed pair's z-score
_CHUNK_CELLS = 2**25


def _log_ratio(z: Floats, pooled: Floats, ratio: float) -> Floats:
    """The log likelihood ratio of each row of `z` against a mixture of kinds, sizes and numbers of changes.

    Under the null, the pooled z-scores are independent of `z`, so they may say where to look: an edge that is in
    one group only leaves a pooled z of a known size and sign. `ratio` is the first group's size over the second's.
    """
    m, strength, sign = len(pooled), np.abs(pooled), np.where(pooled < 0, -1.0, 1.0)
    if not m:
        return np.zeros(len(z))
    edges = (1 + np.count_nonzero(strength > 2.5)) / (2 + m)
    if_edge, if_none = edges / 5, (1 - edges) * 2 * _density(strength)
    most = min(0.5, math.sqrt(1 / (2 * m)))  # about p/2 changed pairs
    chances = shrinking(1, 1 / (most * m), ratio=3)
    anywhere = most * (1 + if_edge / (if_edge + if_none) / edges) / 4
    kinds = []
    for size in _SIZES:
        one_sided = []
        for direction, expected in ((-1, size * math.sqrt(ratio)), (1, size / math.sqrt(ratio))):
            if_changed = most * (_density(strength - expected) + _density(strength + expected))
            shares = np.minimum(0.5, if_changed / (if_changed + if_edge + if_none))
            one_sided.append(Terms.of(direction * size * sign, size**2 / 2, shares, chances).log_products(z))
        lost, gained = one_sided
        either = (Terms.of(step, size**2 / 2, np.minimum(0.5, anywhere), chances) for step in (size, -size))
        kinds += [lost, gained, lost + gained, sum(terms.log_products(z) for terms in either)]
    return log_mean_exp(np.hstack(kinds))


def _density(z: Floats) -> Floats:
    return np.asarray(np.exp(-np.minimum(z**2, 400) / 2) / math.sqrt(2 * math.pi))


def _observed(columns: Columns) -> tuple[PairScores, Floats, float]:
    first, second = columns.samples
    if first.p > MAX_NODES:
        raise NotApplicable(f"pooled_score is limited to {MAX_NODES:,} variables. Use deviation or kliep.")
    scores = PairScores(first, second)
    z, pooled = scores.observed()
    return scores, pooled, float(_log_ratio(z[None] * scores.trust, pooled, first.n / second.n)[0])


def _explain(first: Samples, second: Samples, resampling: Resampling) -> Inference:
    columns = Columns.of(first, second, varying=True)
    scores, pooled, statistic = _observed(columns)
    null, largest, spread = [], [], None
    size = max(100, min(4 * _CHUNK_CELLS // (first.n + second.n), _CHUNK_CELLS // max(1, len(pooled))))
    for labels in relabellings(first.n, second.n, resampling, size):
        z = scores.relabelled(labels)
        null.append(_log_ratio(z * scores.trust, pooled, first.n / second.n))
        if (
            spread is None
        ):  # repeated measures make a difference vary more, or less, than independent rows would
            paired = resampling.subjects is not None
            spread = np.sqrt(((z**2).sum(axis=0) + 10) / (len(z) + 10)) if paired else np.ones(len(pooled))
        largest.append(np.abs(z / spread).max(axis=1, initial=0))
    pvalue = PValue.counted(statistic, np.concatenate(null), SAME_COUPLINGS, allows_pairs=True)

    # A pooled score also moves when a neighbouring edge changes, so edges are judged on a fit to each group.
    before, after = (debiased(x, relaxed=True) for x in columns.samples)
    change, error = after.estimate - before.estimate, np.sqrt(before.variance + after.variance)
    change = columns.restored_pairs(upper(change + change.T) / 2)
    error = columns.restored_pairs(upper(error + error.T) / 2 * spread, np.inf)
    edges = simultaneous(change / error, change, error, np.concatenate(largest), resampling.level)
    # Those fits are rough on small groups, so an edge must also pass its own permutation test.
    seen = exceedances(columns.restored_pairs(np.abs(scores.observed()[0] / spread)), np.concatenate(largest))
    doubted = seen > resampling.level
    edges = replace(
        edges,
        adjusted=np.maximum(edges.adjusted, seen),
        low=np.where(doubted, np.minimum(edges.low, 0), edges.low),
        high=np.where(doubted, np.maximum(edges.high, 0), edges.high),
    )
    return Inference(statistic, change, edges.adjusted <= resampling.level, pvalue, edges)


@two_sample_test(inference=_explain)
def pooled_score(first: Floats, second: Floats) -> float:
    """Score tests of every pair on one pooled fit, combined with weight where the pooled network has edges."""
    return _observed(Columns.of(first, second, varying=True))[2]
