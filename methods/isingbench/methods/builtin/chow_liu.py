"""Chow and Liu (1968): the spanning tree of greatest mutual information."""

import math

from isingbench.datasets.samples import Batch
from isingbench.methods.contract import learner
from isingbench.methods.findings import Findings
from isingbench.methods.solvers.spanning_forests import most_informative_forests


@learner(batched=True)
def chow_liu(x: Batch, prune: bool = True) -> Findings:
    """The tree of greatest mutual information. Pruning keeps the edges with 2n·MI > log n + log p."""
    return Findings(edges=most_informative_forests(x, least=math.log(x.n * x.p) / 2 if prune else -1.0))
