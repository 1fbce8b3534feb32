"""Counting named edges against the true ones."""

from functools import lru_cache

import numpy as np

from isingbench.datasets._support.arrays import Integers
from isingbench.datasets.instance import Instance
from isingbench.methods.edge_sets import EdgeSets
from isingbench.methods.reductions import graph_of


@lru_cache(maxsize=8)
def true_edges(instance: Instance) -> tuple[EdgeSets, EdgeSets]:
    """The pairs whose coupling differs, and the edges in one graph only: the same object if they are the same."""
    moved = EdgeSets.of([instance.changed_pairs], instance.model.p)
    in_one = graph_of(instance.model) ^ graph_of(instance.truth)
    return moved, moved if np.array_equal(moved.codes, in_one.codes) else in_one


def wrong_edges(named: EdgeSets, truth: EdgeSets) -> Integers:
    """For each trial, the pairs named wrongly plus those missed."""
    return (named ^ truth.repeated(named.trials) if len(truth.codes) else named).counts()


def correctly_named(named: EdgeSets, instance: Instance) -> Integers:
    moved = true_edges(instance)[0]
    return (named.counts() + len(moved.codes) - wrong_edges(named, moved)) // 2
