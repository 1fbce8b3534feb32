"""Precision, as Haslbeck reports it."""

from typing import Any

import numpy as np

from isingbench.bench.metrics import metric
from isingbench.bench.metrics._counts import correctly_named
from isingbench.datasets.instance import Instance
from isingbench.methods.findings import Findings


@metric(batched=True)
def precision(findings: Findings, instance: Instance) -> dict[str, Any]:
    """The share of the named pairs that changed, over the trials that name any."""
    if findings.edges is None:
        return {}
    named = findings.edges.counts()
    return {"precision": correctly_named(findings.edges, instance) / np.where(named, named, np.nan)}
