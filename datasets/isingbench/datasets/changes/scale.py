"""Changing the temperature."""

from isingbench.datasets._support.errors import InputError, number
from isingbench.datasets.contract import change
from isingbench.datasets.model import IsingModel


@change
def scale(model: IsingModel, factor: float = 1.5) -> IsingModel:
    """Every weight is multiplied by `factor`."""
    if not len(model.edges):
        raise InputError("P has no weights to scale.")
    return model.replace(weights=model.weights * number("factor", factor, -1000, 1000))
