"""Deleting edges."""

from numpy.random import Generator

from isingbench.datasets.changes._edits import edited
from isingbench.datasets.contract import Family, change
from isingbench.datasets.model import IsingModel


@change
def delete(model: IsingModel, s: int, placement: str, family: Family, rng: Generator) -> IsingModel:
    """s edges are lost."""
    return edited(family, s, 0, family.added_degree, placement, rng)
