"""Moving edges."""

from numpy.random import Generator

from isingbench.datasets._support.errors import InputError
from isingbench.datasets.changes._edits import edited
from isingbench.datasets.contract import Family, change
from isingbench.datasets.model import IsingModel


def _largest(family: Family, size: int) -> int:
    """Edges move in pairs, and those of a regular graph in at least two pairs."""
    fewest = 4 if family.model.degrees.min() >= family.rewired_degree else 2
    return size - size % 2 if size >= fewest else 0


@change(largest=_largest)
def rewire(model: IsingModel, s: int, placement: str, family: Family, rng: Generator) -> IsingModel:
    """s/2 edges move, each with its weight."""
    if s % 2:
        raise InputError(f"rewire removes s/2 edges and adds s/2, so s must be even, not {s}.")
    if _largest(family, s) != s:
        raise InputError("One edge of a regular graph cannot move within its degree bound. Use s = 4 or more.")
    return edited(family, s // 2, s // 2, family.rewired_degree, placement, rng)
