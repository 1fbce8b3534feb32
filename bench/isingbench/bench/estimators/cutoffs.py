"""Cutoffs learnt from calibration trials. A test rejects when its score is above the cutoff."""

import math
from collections.abc import Sequence

import numpy as np

from isingbench.bench.estimators.intervals import Interval, quantile
from isingbench.datasets._support.arrays import Floats

_CANDIDATES = 2000  # of each sample's values; the risk moves by under 0.001 between neighbours


def level_cutoff(nulls: Sequence[Floats], level: float) -> Interval:
    """The least cutoff that a fresh score from any null exceeds with chance at most `level`."""
    cutoffs = [quantile(scores, math.ceil((1 - level) * (len(scores) + 1) - 1e-9), 1 - level) for scores in nulls]
    return max(cutoffs, key=lambda cutoff: cutoff.value)


def best_cutoff(samples: Sequence[Floats], nulls: int) -> float:
    """The cutoff with the least worst type I plus worst type II error.

    The first `nulls` samples are unchanged and the rest changed. Each is sorted in place, to spare a copy.
    """
    for scores in samples:
        scores.sort()
    step = max(1, len(samples[0]) // _CANDIDATES)
    candidates = np.unique(np.concatenate([scores[::-step] for scores in samples]))
    accepted = np.array([np.searchsorted(scores, candidates, "right") for scores in samples])
    errors = accepted[nulls:].max(axis=0) - accepted[:nulls].min(axis=0)
    tied = np.flatnonzero(errors == errors.min())
    at = tied[len(tied) // 2]
    chosen = candidates[at]
    following = min(
        (scores[i] for scores, i in zip(samples, accepted[:, at], strict=True) if i < len(scores)), default=chosen
    )
    midpoint = chosen / 2 + following / 2  # leaves room on both sides where the samples are far apart
    return float(midpoint if midpoint < following else chosen)
