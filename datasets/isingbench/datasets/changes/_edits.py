"""Removing and adding edges while the model stays in its class."""

import numpy as np
from numpy.random import Generator

from isingbench.datasets._support.arrays import Floats
from isingbench.datasets._support.errors import InputError
from isingbench.datasets.amounts import Amount, draw_weights
from isingbench.datasets.changes._placement import Placer, choose_edges, choose_new_edges
from isingbench.datasets.contract import Family
from isingbench.datasets.model import IsingModel

_ATTEMPTS = 60  # a greedy placement can get stuck under a tight degree bound


class NoRoom(InputError):
    """The new edges found no place within the class."""


def edited(
    family: Family,
    removals: int,
    additions: int,
    bound: float,
    placement: str,
    rng: Generator,
    weight: Amount | None = None,
) -> IsingModel:
    """P with exactly these numbers of edges removed and added, and at most `bound` edges at a node.

    New edges get `weight`, or else the removed edges' weights and then P's median one.
    """
    model, s = family.model, removals + additions
    if removals > len(model.edges):
        raise InputError(f"s = {s} is too large: {removals} edges would go, and P has {len(model.edges)}.")
    if additions > (free := model.p * (model.p - 1) // 2 - len(model.edges)):
        raise InputError(f"s = {s} is too large: only {free} pairs have no edge.")
    for attempt in range(_ATTEMPTS):
        placer = Placer(model, placement, rng)
        # Under a tight degree bound, removed edges that share no node leave the most ways to rejoin.
        removed = choose_edges(placer, removals, disjoint=additions > 0 and removals > 0 and attempt % 2 == 1)
        kept = np.delete(model.edges, removed, axis=0)
        added = choose_new_edges(placer, model.edges, kept, additions, family.acyclic, bound)
        if added is None:
            continue
        if weight is None:
            new = _inherited(model, model.weights[removed], additions)
        else:
            new = draw_weights("weight", weight, additions, rng)
        result = model.replace(
            edges=np.vstack([kept, added]), weights=np.append(np.delete(model.weights, removed), new)
        )
        if (family.acyclic and not result.is_forest) or (additions and result.degrees.max() > bound):
            raise InputError("The changed model lies outside the class that its dataset states.")
        return result
    kept_class = "a forest" if family.acyclic else f"every degree at most {min(bound, model.p - 1):g}"
    raise NoRoom(f"Found no way to remove {removals} edges and add {additions} that keeps {kept_class}. Try another s.")


def _inherited(model: IsingModel, removed: Floats, count: int) -> Floats:
    if count <= len(removed):
        return removed[:count]
    if not len(model.weights):
        raise InputError("P has no edges, so there is no weight to give a new one. Set weight.")
    median = model.weights[np.argsort(np.abs(model.weights))[len(model.weights) // 2]]
    return np.append(removed, np.full(count - len(removed), median))
