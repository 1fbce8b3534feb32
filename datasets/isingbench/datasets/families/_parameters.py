"""The checks and the relabelling that the families share."""

from numpy.random import Generator

from isingbench.datasets._support.arrays import Integers
from isingbench.datasets._support.errors import InputError, number, whole_number
from isingbench.datasets.amounts import LARGEST
from isingbench.datasets.model import IsingModel

MAX_NODES = 1_000_000
MAX_EDGES = 5_000_000


def checked_size(p: int, least: int = 2) -> int:
    return whole_number("p", p, least, MAX_NODES)


def checked_weight(name: str, weight: float) -> float:
    if number(name, weight, -LARGEST, LARGEST) == 0:
        raise InputError(f"{name} must not be 0: an edge of weight 0 is no edge.")
    return float(weight)


def relabelled(p: int, edges: Integers, alpha: float, rng: Generator) -> IsingModel:
    return IsingModel(p, rng.permutation(p)[edges], checked_weight("alpha", alpha))


def refuse_too_many_edges(count: float) -> None:
    if count > MAX_EDGES:
        raise InputError(f"This graph would have {count:,.0f} edges, past the limit of {MAX_EDGES:,}.")
