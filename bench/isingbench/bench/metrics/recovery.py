"""The figures that every [recovery] table has."""

from typing import Any

import numpy as np

from isingbench.bench.metrics import metric
from isingbench.bench.metrics._counts import correctly_named
from isingbench.datasets.instance import Instance
from isingbench.methods.findings import Findings


@metric(batched=True)
def recovery(findings: Findings, instance: Instance) -> dict[str, Any]:
    """Sensitivity, false discoveries, the coverage of all intervals at once, and the error of the estimates."""
    columns: dict[str, Any] = {}
    if findings.edges is not None:
        named, right = findings.edges.counts(), correctly_named(findings.edges, instance)
        columns |= {"sensitivity": right / instance.s} if instance.s else {}
        columns |= {"fdr": (named - right) / np.maximum(1, named), "familywise": named > right}
    if findings.low is not None:
        columns["coverage"] = ((findings.low <= instance.true_change) & (instance.true_change <= findings.high)).all(1)
    if findings.change is not None:
        columns["rmse"] = np.sqrt(((findings.change - instance.true_change) ** 2).mean(axis=1))
    return columns
