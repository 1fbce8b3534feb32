"""Reading a reference network: an edge list or a matrix."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from isingbench.datasets._support.arrays import Floats
from isingbench.datasets._support.errors import InputError
from isingbench.datasets.reading.cells import Token, clean, folded, is_missing, token_of
from isingbench.datasets.reading.table import Table

_END_NAMES = [("source", "target"), ("from", "to"), ("i", "j"), ("node1", "node2"), ("u", "v")]
_INFINITE: dict[Token, float] = {
    sign + word: float(sign + "inf") for sign in ("", "+", "-") for word in ("inf", "infinity")
}
_LARGEST_FIELD = 20.0  # an item with it is as good as constant
_WEIGHT_NAMES = ("weight", "coupling", "theta", "value")


@dataclass(frozen=True, eq=False)
class Network:
    """Couplings and fields on the ±1 scale, in the order of the data's columns."""

    couplings: Floats
    fields: Floats | None  # None if the file gives none


def looks_like_network(table: Table) -> bool:
    if len(table.cells.columns) <= 3 and _end_columns(table) and table.cells.iloc[:, 0].nunique() > 2:
        return True
    square = _square(table)
    if square is None or len(square) < 3:
        return False
    labelled = square.shape != table.cells.shape
    values = square.map(token_of).to_numpy()
    return labelled or (len(values) > 3 and (values == values.T).all() and len(set(values.diagonal())) == 1)


def read_network(table: Table, variables: Sequence[str], coding: str | None, weight: float | None = None) -> Network:
    """`coding` is "pm1" or "01": the scale of the weights. A node's edge to itself is its field.

    `weight` is for a file that says only which edges exist.
    """
    square = None if _end_columns(table) else _square(table)
    matrix = _from_edge_list(table, variables) if square is None else _from_matrix(table, square, variables)
    diagonal = matrix.diagonal().clip(-2 * _LARGEST_FIELD, 2 * _LARGEST_FIELD)
    np.fill_diagonal(matrix, 0)
    if not np.isfinite(matrix).all() or not np.isfinite(weight or 0):
        raise InputError(f"A weight of {table.source} is infinite. Only a node's own threshold may be.")
    if (diagonal == 1).all():  # as in a correlation matrix, or an adjacency matrix with loops
        diagonal[:] = 0
    if not matrix.any() and not diagonal.any():
        return Network(matrix, None)
    unweighted = set(np.unique(matrix)) == {0, 1}
    if unweighted and weight is None:
        raise InputError(
            f"{table.source} says which edges exist but not how strong they are. Add a column named weight, "
            "or give every edge one with --weight."
        )
    if weight is not None:
        if not unweighted:
            raise InputError(f"{table.source} has weights of its own, so --weight does not apply.")
        matrix *= weight
    if coding is None:
        raise InputError(
            f"State the coding of the weights in {table.source}: --coding pm1 if they multiply spins of ±1, "
            "or --coding 01 if they multiply values of 0 and 1, as IsingFit's do. The two differ fourfold."
        )
    if coding == "pm1":
        return Network(matrix, diagonal if diagonal.any() else None)
    return Network(matrix / 4, diagonal / 2 + matrix.sum(axis=1) / 4 if diagonal.any() else None)


def _end_columns(table: Table) -> list[str]:
    found = ([table.lookup(name) for name in names] for names in _END_NAMES)
    return next(([str(name) for name in names] for names in found if all(names)), [])


def _square(table: Table) -> pd.DataFrame | None:
    """The cells as a square matrix with rows in the order of its columns, if they are one."""
    cells = table.cells
    if cells.shape[1] == len(cells) + 1:
        labels, names = ([folded(cell) for cell in cells.iloc[:, 0]], [folded(name) for name in cells.columns[1:]])
        if sorted(labels) == sorted(names):
            return cells.iloc[[labels.index(name) for name in names], 1:]
    is_square = cells.shape[1] == len(cells) and not any(isinstance(_weight(cell), str) for cell in cells.iloc[:, 0])
    return cells if is_square else None


def _weight(cell: object) -> Token | None:
    """IsingFit gives a constant item an infinite threshold."""
    token = token_of(cell)
    return None if is_missing(token) or pd.isna([cell])[0] else _INFINITE.get(token, token)


def _number(table: Table, line: object, cell: object, empty: float | None = None) -> float:
    value = _weight(cell)
    if value is None and empty is not None:
        return empty
    if not isinstance(value, float):
        raise InputError(f"{table.source}, {table.place} {line}: {clean(cell)!r} is not a weight.")
    return value


def _positions(table: Table, nodes: Sequence[object], variables: Sequence[str]) -> list[int]:
    position: dict[object, int] = {token_of(name): at for at, name in enumerate(variables)}
    position |= {name: at for at, name in enumerate(variables)}  # an exact spelling wins
    keys = [clean(node) if clean(node) in position else token_of(node) for node in nodes]
    if strangers := sorted({clean(node) for node, key in zip(nodes, keys, strict=True) if key not in position}):
        raise InputError(
            f"{table.source} names {', '.join(strangers)}, but the data's items are {', '.join(variables)}."
        )
    return [position[key] for key in keys]


def _from_matrix(table: Table, square: pd.DataFrame, variables: Sequence[str]) -> Floats:
    p = len(variables)
    if len(square) != p:
        raise InputError(f"{table.source} has {len(square)} nodes, but the data have {p} items. Use --columns.")
    values = np.array([[_number(table, line, cell, 0.0) for cell in row] for line, row in square.iterrows()])
    if not np.triu(values, 1).any() or not np.tril(values, -1).any():
        values = np.where(values != 0, values, values.T)
    if not np.allclose(values, values.T, atol=1e-6):
        i, j = np.argwhere(~np.isclose(values, values.T, atol=1e-6))[0]
        raise InputError(f"{table.source} is not symmetric between {square.columns[i]} and {square.columns[j]}.")
    positions = _positions(table, list(square.columns), variables) if table.named else list(range(p))
    if len(set(positions)) < p:
        raise InputError(f"{table.source} names one item twice.")
    order = np.argsort(positions)
    return np.asarray((values + values.T)[np.ix_(order, order)] / 2)


def _from_edge_list(table: Table, variables: Sequence[str]) -> Floats:
    cells, ends = table.cells, _end_columns(table)
    if not ends and cells.shape[1] not in (2, 3):
        raise InputError(f"{table.source} is neither a square matrix nor columns source, target and weight.")
    ends = ends or list(cells.columns[:2])
    others = [name for name in cells.columns if name not in ends and not name.startswith("(unnamed")]
    weight = next((name for name in others if folded(name) in _WEIGHT_NAMES or len(others) == 1), None)
    if others and weight is None:
        raise InputError(f"{table.source} has the columns {', '.join(others)}. Name one of them weight.")
    rows = list(
        zip(cells.index, cells[ends[0]], cells[ends[1]], cells[weight] if weight else [1] * len(cells), strict=True)
    )
    if table.named and {folded(end) for end in ends} <= set(map(folded, variables)) and not _end_columns(table):
        rows.insert(0, (1, ends[0], ends[1], weight or 1))  # with no header, the first edge was read as one
    matrix = np.zeros((len(variables),) * 2)
    nodes = _positions(table, [node for row in rows for node in row[1:3]], variables)
    for (line, first, second, cell), i, j in zip(rows, nodes[::2], nodes[1::2], strict=True):
        value = _number(table, line, cell)
        if matrix[i, j] not in (0, value):
            raise InputError(f"{table.source}, {table.place} {line}: {first} and {second} already have a weight.")
        matrix[i, j] = matrix[j, i] = value
    return matrix
