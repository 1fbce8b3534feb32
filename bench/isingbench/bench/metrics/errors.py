"""The counts by which the problems judge a method's edges."""

from typing import Any

from isingbench.bench.metrics import metric
from isingbench.bench.metrics._counts import true_edges, wrong_edges
from isingbench.datasets.instance import Instance
from isingbench.methods.findings import Findings


@metric(batched=True)
def errors(findings: Findings, instance: Instance) -> dict[str, Any]:
    """The pairs named, those wrong about the change, and those wrong about which edges came or went."""
    if findings.edges is None:
        return {}
    moved, in_one = true_edges(instance)
    wrong = wrong_edges(findings.edges, moved)
    graph_errors = wrong if in_one is moved else wrong_edges(findings.edges, in_one)
    return {"found": findings.edges.counts(), "wrong": wrong, "graph_errors": graph_errors}
