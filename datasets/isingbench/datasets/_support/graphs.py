"""Views of an edge list."""

from typing import Any

import numpy as np

from isingbench.datasets._support.arrays import Floats, Integers


def adjacency(p: int, edges: Integers, weights: Floats | None = None) -> Any:
    """The symmetric CSR matrix of a graph."""
    from scipy.sparse import csr_array

    values = np.ones(len(edges)) if weights is None else weights
    ends = edges.astype(np.int32)
    return csr_array((np.tile(values, 2), (ends.T.ravel(), ends[:, ::-1].T.ravel())), shape=(p, p))


def component_labels(p: int, edges: Integers) -> Integers:
    from scipy.sparse.csgraph import connected_components

    return np.asarray(connected_components(adjacency(p, edges), directed=False)[1], np.int64)


def dense_couplings(p: int, edges: Integers, weights: Floats) -> Floats:
    couplings = np.zeros((p, p))
    couplings[edges[:, 0], edges[:, 1]] = couplings[edges[:, 1], edges[:, 0]] = weights
    return couplings


def edge_codes(p: int, edges: Integers) -> Integers:
    """One integer an edge, the same whichever end comes first."""
    return np.asarray(np.minimum(edges[:, 0], edges[:, 1]) * p + np.maximum(edges[:, 0], edges[:, 1]))


def weights_at(p: int, edges: Integers, weights: Floats, pairs: Integers) -> Floats:
    """The weight of each of `pairs`: 0 where it is not among `edges`."""
    codes, wanted = np.append(edge_codes(p, edges), p * p), edge_codes(p, pairs)
    order = np.argsort(codes)
    at = order[np.searchsorted(codes, wanted, sorter=order)]
    return np.where(codes[at] == wanted, np.append(weights, 0.0)[at], 0.0)
