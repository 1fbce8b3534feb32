"""What is kept of each trial: named columns of numbers, in which NaN means that the trial has no such value."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from isingbench.bench.metrics import Metric
from isingbench.bench.metrics.errors import errors
from isingbench.bench.metrics.recovery import recovery
from isingbench.datasets._support.arrays import Floats
from isingbench.datasets.draws import Draws
from isingbench.datasets.instance import Instance
from isingbench.datasets.model import IsingModel
from isingbench.methods.assessment import Calibration, assess
from isingbench.methods.contract import Method, NoAnswer
from isingbench.methods.edge_sets import EdgeSets
from isingbench.methods.findings import ContractError, Findings

Columns = dict[str, Floats]
Records = NDArray[np.void]

# The columns that the problems read. All others are a study's [recovery] figures.
BASIC = ("score", "pvalue", "found", "wrong", "graph_errors", "unanswered")


def run_trials(
    method: Method,
    draws: Draws,
    trials: range,
    calibration: Calibration | None = None,
    metrics: Sequence[Metric] = (),
    before_call: Callable[[], None] = lambda: None,
) -> Columns:
    try:
        findings = assess(method, draws.known, draws.data(trials), draws.seeds(trials), calibration, before_call)
        columns = {}
    except NoAnswer:
        if len(trials) > 1:
            singly = (range(at, at + 1) for at in trials)
            return joined([run_trials(method, draws, each, calibration, metrics, before_call) for each in singly])
        findings, columns = _nothing_found(method, draws.model.p), {"unanswered": np.ones(1)}
        metrics = [each for each in metrics if each.function is recovery.function]  # others may expect estimates
    columns["score"] = findings.score
    if findings.pvalue is not None:
        columns["pvalue"] = findings.pvalue
    for metric in metrics if findings.edges is None else (errors, *metrics):
        own = metric.columns(findings, _instance(draws.model, draws.truth))
        if taken := own.keys() & (columns.keys() if metric is errors else {*columns, *BASIC}):
            raise ContractError(f"The metric {metric.name} gives the column {min(taken)}, which is taken. Rename it.")
        columns |= own
    return columns


def joined(parts: Sequence[Columns]) -> Columns:
    names = {name: None for part in parts for name in part}
    return {
        name: np.concatenate([part[name] if name in part else np.full(len(part["score"]), np.nan) for part in parts])
        for name in names
    }


def as_records(columns: Columns) -> Records:
    """Counts and flags lose nothing in single precision, which halves their room in the store."""
    with np.errstate(over="ignore"):
        exact = {name: np.array_equal(v.astype(np.float32), v, equal_nan=True) for name, v in columns.items()}
    records = np.empty(len(columns["score"]), [(name, "<f4" if exact[name] else "<f8") for name in columns])
    for name, values in columns.items():
        records[name] = values
    return records


def _nothing_found(method: Method, p: int) -> Findings:
    edges = EdgeSets(np.empty(0, np.int64), 1, p) if method.returns_edges or method.resamples else None
    return Findings(np.array([-np.inf]), edges, pvalue=np.ones(1))


@lru_cache(maxsize=8)
def _instance(model: IsingModel, truth: IsingModel) -> Instance:
    return Instance.of_pair(model, truth)
