"""The graphs of Kim, Liu and Kolar (2021), from their KLIEPInference.jl (MIT licence)."""

import pandas as pd

from isingbench.datasets import IsingModel, dataset


@dataset
def graphs(file: str, graph: str, delta: float | None = None) -> tuple[IsingModel, IsingModel]:
    """Their y and x, with their target pair as nodes 0 and 1. With `delta`, x is y with that pair alone moved."""
    rows, p = pd.read_csv(file).query("graph == @graph"), int(graph.partition("_")[2])
    order = list(dict.fromkeys([*((5, 6) if graph.startswith("chain") else (1, 3)), *range(1, p + 1)]))
    edges = rows[["i", "j"]].map(order.index)
    second = rows["theta_x"] if delta is None else rows["theta_y"] + delta * (edges.max(axis=1) == 1)
    return IsingModel(p, edges, rows["theta_y"], names=order), IsingModel(p, edges, second, names=order)
