"""The reductions that let every method compete on every problem within its reach."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from isingbench.datasets._support.arrays import Floats
from isingbench.datasets.model import IsingModel
from isingbench.datasets.samples import Batch
from isingbench.methods.contract import Findings, Method, NotApplicable, Question
from isingbench.methods.edge_sets import EdgeSets


@lru_cache(maxsize=8)
def graph_of(model: IsingModel) -> EdgeSets:
    return EdgeSets.of([model.edges], model.p)


def needs_first_sample(method: Method, model_is_known: bool) -> bool:
    """Whether the method meets P as rows drawn from it, in place of the model itself."""
    if method.takes == "model" and not model_is_known:
        raise NotApplicable(f"{method.name} needs the model P, and only two samples are given.")
    return method.takes == "two samples" or not model_is_known


def detect(
    method: Method, before: IsingModel | Batch, after: Batch, seeds: Sequence[int]
) -> tuple[Floats, EdgeSets | None]:
    """Each trial's score, and its changed edges if the method can name them.

    `before` is P, or rows from P where `needs_first_sample` says so.
    """
    if method.takes == "one sample":
        learnt = method.run(after, seeds=seeds).edges
        if isinstance(before, Batch):
            known = method.run(before, seeds=seeds).edges
        else:
            known = graph_of(before).repeated(len(after))
        assert learnt is not None
        assert known is not None
        findings = Findings(edges=learnt ^ known)
    else:
        findings = method.run(before, after, seeds=seeds)
    if findings.scores is not None:
        return np.asarray(findings.scores, np.float64), findings.edges
    assert findings.edges is not None
    return findings.edges.counts().astype(np.float64), findings.edges


def count_cutoff(question: Question) -> float:
    """The published rule for a count of changed edges: reject from midway between tolerated and s."""
    return (question.s + question.tolerated) / 2 - 0.25
