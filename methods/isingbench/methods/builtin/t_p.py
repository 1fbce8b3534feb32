"""T_P (Gangrade, Nazer and Saligrama 2020): how strongly the ends of P's edges still agree."""

import numpy as np

from isingbench.datasets.model import IsingModel
from isingbench.datasets.moments import edge_moments
from isingbench.datasets.samples import Batch
from isingbench.methods.contract import NotApplicable, Question, one_sample_test
from isingbench.methods.findings import Findings


def _cutoff(question: Question) -> float:
    """Halfway between the drop that a tolerated change can cause and the least that an s-change must."""
    model, s = question.model, question.s
    is_ferromagnet = (model.weights > 0).all()
    if model.fields.any() or not (model.is_forest or is_ferromagnet):
        raise NotApplicable("T_P has a published cutoff only for forests and ferromagnets without fields.")
    if not model.is_forest and (question.change != "delete" or question.tolerated):
        raise NotApplicable("On a graph with cycles, T_P has a published cutoff only for exact deletions.")
    if question.change not in ("delete", "add", "rewire"):
        raise NotApplicable("T_P has a published cutoff only for the changes delete, add and rewire.")
    agreement = edge_moments(model) * np.sign(model.weights)
    tau = np.tanh(np.abs(model.weights))
    without_edge = 0.0 if model.is_forest else (agreement - tau) / (1 - agreement * tau)
    drops = np.sort(agreement - without_edge)
    least_drop = {
        "delete": drops[:s].sum(),
        "rewire": drops[: s // 2].sum() * (1 - tau.max(initial=0)),
        "add": 0.0,  # T_P is blind to additions in a forest
    }[question.change]
    tolerated_drop = 0.0 if question.change == "add" else drops[::-1][: question.tolerated].sum()
    return float((least_drop + tolerated_drop) / 2 - agreement.sum())


@one_sample_test(batched=True, cutoff=_cutoff)
def t_p(model: IsingModel, x: Batch) -> Findings:
    """Minus the mean agreement along P's edges."""
    return Findings(scores=x.edge_sums(model.edges) @ np.sign(model.weights) / -x.n)
