"""Fields as edges to one more spin, the ghost. Each spin times the ghost's then has the model's law."""

from typing import Any

import numpy as np

from isingbench.datasets._support.arrays import Floats, Integers


def ghost_edges(graph: Any, fields: Floats) -> tuple[Integers, Floats]:
    """The edges and weights of a model without fields, whose last node is the ghost."""
    links, held = graph.tocoo(), np.flatnonzero(fields)
    once = links.row < links.col
    ends = np.append(links.row[once], held), np.append(links.col[once], np.full(len(held), len(fields)))
    return np.column_stack(ends), np.append(links.data[once], fields[held])
