"""Adding edges."""

from numpy.random import Generator

from isingbench.datasets._support.errors import InputError
from isingbench.datasets.amounts import Amount
from isingbench.datasets.changes._edits import edited
from isingbench.datasets.contract import Family, change
from isingbench.datasets.model import IsingModel


@change
def add(
    model: IsingModel, s: int, placement: str, family: Family, rng: Generator, weight: Amount | None = None
) -> IsingModel:
    """s edges are gained, with `weight` or P's median one."""
    k, bound = len(model.edges), family.added_degree
    if family.acyclic and k + s > model.p - 1:
        raise InputError(
            f"s = {s} is too large: only {model.p - 1 - k} edges can be added before a cycle closes. "
            f"Use the dataset forest with trees = {s + 1} or more."
        )
    if 2 * (k + s) > model.p * bound:
        raise InputError(f"s = {s} is too large: more than {bound:g} edges at a node leave high temperature.")
    return edited(family, 0, s, bound, placement, rng, weight)
