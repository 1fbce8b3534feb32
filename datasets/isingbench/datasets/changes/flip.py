"""Reversing signs."""

from numpy.random import Generator

from isingbench.datasets.changes._placement import Placer, choose_edges
from isingbench.datasets.contract import change
from isingbench.datasets.model import IsingModel


@change
def flip(model: IsingModel, s: int, placement: str, rng: Generator) -> IsingModel:
    """s edges change sign."""
    weights = model.weights.copy()
    weights[choose_edges(Placer(model, placement, rng), s)] *= -1
    return model.replace(weights=weights)
