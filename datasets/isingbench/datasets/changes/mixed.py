"""The s-change of Gangrade, Nazer and Saligrama: any Q of the class whose graph differs in at least s edges."""

from contextlib import suppress

from numpy.random import Generator

from isingbench.datasets._support.errors import InputError
from isingbench.datasets.amounts import Amount
from isingbench.datasets.changes._edits import NoRoom, edited
from isingbench.datasets.contract import Family, change
from isingbench.datasets.model import IsingModel


@change
def mixed(
    model: IsingModel, s: int, placement: str, family: Family, rng: Generator, weight: Amount | None = None
) -> IsingModel:
    """s edges are lost or gained, each by a fair coin as far as the class allows."""
    p, k = model.p, len(model.edges)
    most = p - 1 if family.acyclic else p * min(family.added_degree, p - 1) // 2  # edges that Q may have
    fewest = int(max(0, s - (p * (p - 1) // 2 - k), -((most - k - s) // 2)))
    if fewest > min(s, k):
        raise InputError(f"s = {s} is too large: no graph of P's class differs from it in so many edges.")
    drawn = min(max(int(rng.binomial(s, 0.5)), fewest), k)
    for removals in range(drawn, min(s, k)):  # where the new edges find no room, remove one more instead
        with suppress(NoRoom):
            return edited(family, removals, s - removals, family.added_degree, placement, rng, weight)
    return edited(family, min(s, k), s - min(s, k), family.added_degree, placement, rng, weight)
