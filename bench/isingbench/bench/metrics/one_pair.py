"""Inference on a pair that was chosen in advance, as Kim, Liu and Kolar report it."""

from typing import Any

import numpy as np
from scipy.special import ndtri

from isingbench.bench.metrics import metric
from isingbench.datasets._support.pairs import position
from isingbench.datasets.instance import Instance
from isingbench.methods.edge_sets import EdgeSets
from isingbench.methods.findings import Findings


@metric(batched=True)
def one_pair(findings: Findings, instance: Instance, source: int = 0, target: int = 1) -> dict[str, Any]:
    """Whether one pair's own 95% interval holds its true change, and whether it excludes 0."""
    p = instance.model.p
    pair = EdgeSets.of([np.array([[source, target]])], p).pairs()
    if findings.error is None:
        return {}
    (at,) = position(p, pair)
    change, half_width = findings.change[:, at], ndtri(0.975) * findings.error[:, at]
    return {
        "pair_coverage": np.abs(change - instance.true_change[at]) <= half_width,
        "pair_power": np.abs(change) > half_width,
    }
