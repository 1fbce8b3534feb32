"""The reductions that let every method compete on every problem within its reach."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from isingbench.datasets._support.pairs import upper
from isingbench.datasets.data import Data
from isingbench.datasets.model import IsingModel
from isingbench.datasets.samples import Batch
from isingbench.methods.calibration.resampling import Resampling
from isingbench.methods.contract import Method, NotApplicable, Question
from isingbench.methods.edge_sets import EdgeSets
from isingbench.methods.findings import Findings


@lru_cache(maxsize=8)
def graph_of(model: IsingModel) -> EdgeSets:
    return EdgeSets.of([model.edges], model.p)


def needs_first_sample(method: Method, model_is_known: bool) -> bool:
    """Whether the method meets P as rows drawn from it, in place of the model itself."""
    if method.takes == "model" and not model_is_known:
        raise NotApplicable(f"{method.name} needs the model P, and only two samples are given.")
    return method.takes == "two samples" or not model_is_known


def detect(
    method: Method, model: IsingModel | None, data: Data, seeds: Sequence[int], resampling: Resampling | None = None
) -> Findings:
    """What the method finds in each trial: always a score, and the changed edges if it can name them.

    The last group is judged against the first, or against `model` if it is the only one.
    """
    before, after = data.groups[0] if len(data.groups) > 1 else model, data.groups[-1]
    assert before is not None
    if method.takes != "one sample" or (resampling and method.inference and isinstance(before, Batch)):
        findings = method.run(before, after, seeds=seeds, resampling=resampling)
    else:
        findings = _difference(method, before, method.run(after, seeds=seeds), seeds)
    if findings.score is None:
        score = findings.edges.counts().astype(np.float64) if findings.pvalue is None else -findings.pvalue
        return replace(findings, score=score)
    return findings


def _difference(method: Method, before: IsingModel | Batch, learnt: Findings, seeds: Sequence[int]) -> Findings:
    if isinstance(before, Batch):
        known = method.run(before, seeds=seeds)
    else:
        weights = None if learnt.weights is None else upper(before.couplings())
        known = Findings(edges=graph_of(before).repeated(learnt.edges.trials), weights=weights)
    return Findings(
        edges=learnt.edges ^ known.edges, change=None if learnt.weights is None else learnt.weights - known.weights
    )


def count_cutoff(question: Question) -> float:
    """The published rule for a count of changed edges: reject from midway between tolerated and s."""
    return (question.s + question.tolerated) / 2 - 0.25
