"""Moving weights."""

from typing import Literal

import numpy as np
from numpy.random import Generator

from isingbench.datasets._support.graphs import weights_at
from isingbench.datasets.amounts import Amount, draw_weights
from isingbench.datasets.changes._placement import Placer, choose_edges, choose_pairs
from isingbench.datasets.contract import change
from isingbench.datasets.model import IsingModel


@change
def reweight(
    model: IsingModel,
    s: int,
    placement: str,
    rng: Generator,
    amount: Amount = 0.2,
    among: Literal["edges", "pairs"] | None = None,
) -> IsingModel:
    """`amount` is added to s weights: among P's edges if it has any, or among all pairs."""
    if among == "pairs" or (among is None and not len(model.edges)):
        moved = choose_pairs(model, s, placement, rng)
    else:
        moved = model.edges[choose_edges(Placer(model, placement, rng), s)]
    pairs = np.vstack([model.edges, moved[weights_at(model.p, model.edges, model.weights, moved) == 0]])
    before = weights_at(model.p, model.edges, model.weights, pairs)
    steps = weights_at(model.p, moved, draw_weights("amount", amount, s, rng), pairs)
    return model.replace(edges=pairs, weights=before + steps)
