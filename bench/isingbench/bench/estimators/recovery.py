"""The mean of each metric over trials: how well a method finds and measures the change."""

from typing import Any

import numpy as np

from isingbench.bench.engine.outcomes import BASIC
from isingbench.bench.estimators.experiment import Experiment, GraphTrials, on_each
from isingbench.bench.estimators.intervals import mean, mean_share
from isingbench.datasets import InputError, IsingModel
from isingbench.datasets._support.arrays import Floats
from isingbench.methods import NotApplicable
from isingbench.reports.schema import RECOVERY_FIGURES, RESERVED_COLUMNS

_SHARES = ("sensitivity", "fdr", "precision")


async def estimate_recovery(experiment: Experiment, n: int, trials: int) -> dict[str, Any]:
    """Every placement gets the same number of trials, and they are pooled."""
    graphs, method = experiment.graphs(n, trials), experiment.spec.method
    first = await graphs[0].columns(_truths(graphs[0])[0], "recovery", trials=1)
    if len(experiment.design.metrics) == 1 and not {"unanswered", *RECOVERY_FIGURES} & {*first}:
        raise NotApplicable(f"{method.name} gives a score, and neither names edges nor estimates them.")
    found = await on_each(graphs, _columns)
    unanswered = float(np.mean([await each.unanswered(_truths(each), "recovery") for each in graphs]))
    row: dict[str, Any] = {"unanswered": unanswered or None}
    for name in sorted({name for columns in found for name in columns}):
        if name in (RESERVED_COLUMNS - {*RECOVERY_FIGURES}) | experiment.scenario.columns.keys():
            raise InputError(f"A metric gives the column {name}, as the tables name another. Rename it.")
        if values := [each[name] for each in found if len(each.get(name, ()))]:
            is_share = name in _SHARES or all(np.isin(each, (0, 1)).all() for each in values)
            row |= (mean_share if is_share and name != "rmse" else mean)(values).columns(name)
    if row.get("rmse_low", 0) < 0:
        row["rmse_low"] = 0.0
    return row


def _truths(graph: GraphTrials) -> list[IsingModel]:
    return [*graph.instance.alternatives.values()] or [graph.instance.truth]


async def _columns(graph: GraphTrials) -> dict[str, Floats]:
    """Each metric's values, without the trials that have none."""
    truths = _truths(graph)
    names = {name for truth in truths for name in await graph.columns(truth, "recovery")} - {*BASIC}
    columns = {name: np.concatenate(await graph.evaluation(truths, name, "recovery")) for name in names}
    return {name: values[~np.isnan(values)] for name, values in columns.items()}
