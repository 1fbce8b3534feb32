"""A table of cells, whatever it was read from."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from isingbench.datasets._support.errors import InputError, unknown
from isingbench.datasets.reading.cells import clean, folded, token_of

MAX_ROWS, MAX_COLUMNS, MAX_CELLS = 2_000_000, 20_000, 50_000_000


def refuse_too_large(source: str, rows: int, columns: int) -> None:
    """A small file can hold a huge table, so this comes before the table is built."""
    for count, limit, what in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise InputError(f"{source} is past the limit of {limit:,} {what}. Use a part of it.")


@dataclass(frozen=True, eq=False)
class Table:
    cells: pd.DataFrame  # columns are names; the index is where each row stands in its source
    source: str
    named: bool  # False if the names are only positions
    place: str = "line"
    notes: tuple[str, ...] = ()
    not_items: frozenset[str] = frozenset()  # columns that came from an index
    numbers: Mapping[str, Mapping[str, float]] = field(default_factory=dict)  # the code behind each value label

    def __post_init__(self) -> None:
        if self.cells.empty:
            raise InputError(f"{self.source} holds no data.")
        if repeated := [name for name, count in Counter(self.cells.columns).items() if count > 1]:
            raise InputError(f"{self.source} has more than one column named {repeated[0]!r}. Rename one.")

    @classmethod
    def of(cls, data: Any, source: str) -> "Table":
        """From a DataFrame or a two-dimensional array."""
        if np.ndim(data) != 2:
            raise InputError(f"{source} must have rows and columns, but has shape {np.shape(data)}.")
        frame = pd.DataFrame(data)
        named = not frame.columns.equals(pd.RangeIndex(frame.shape[1]))
        indexed = [name for name in frame.index.names if name is not None and name not in frame.columns]
        if indexed and named:
            frame = frame.reset_index(indexed)
        frame = frame.set_axis(_names(frame.columns), axis=1)
        nested = [
            at for at, kind in enumerate(frame.dtypes) if kind == np.dtype(object) and _is_nested(frame.iloc[:, at])
        ]
        notes = (f"Set aside as lists or records: {', '.join(frame.columns[nested])}.",) if nested else ()
        frame = frame.drop(columns=frame.columns[nested])
        return cls(frame, source, named, "row", notes, frozenset(map(clean, indexed)))

    @cached_property
    def _by_folded_name(self) -> dict[str, list[str]]:
        names = defaultdict(list)
        for name in self.cells.columns:
            names[folded(name)].append(name)
        return names

    def lookup(self, name: str) -> str | None:
        """The column with this name, whatever its letter case."""
        if name in self.cells.columns:
            return name
        matches = self._by_folded_name.get(folded(name), [])
        return matches[0] if len(matches) == 1 else None

    def column(self, name: str) -> str:
        if (found := self.lookup(name)) is None:
            raise unknown(f"column of {self.source}:", name, self.cells.columns[:200])
        return found

    @property
    def has_row_names(self) -> bool:
        names = self.cells.iloc[:, 0]
        return names.is_unique and all(isinstance(token_of(name), str) for name in names[:1000])

    def transposed(self) -> "Table":
        """For a file with one item on each line. Its first column, if that is of names, names them."""
        refuse_too_large(self.source, *self.cells.shape[::-1])
        cells, named = self.cells, self.has_row_names
        names = _names(cells.iloc[:, 0] if named else range(len(cells)))
        # A last column of text, such as the taxonomy in a table of counts, is no sample.
        last = [token_of(cell) for cell in cells.iloc[:1000, -1]]
        if (
            cells.shape[1] > 3
            and len(set(last)) > 2
            and all(isinstance(each, str) for each in last)
            and isinstance(token_of(cells.iloc[-1, -2]), float)
        ):
            return replace(
                self, cells=cells.iloc[:, :-1], notes=(*self.notes, f"Set aside as text: {cells.columns[-1]}.")
            ).transposed()
        turned = pd.DataFrame(
            cells.iloc[:, int(named) :].to_numpy(object).T, cells.columns[int(named) :], names, dtype=object
        )
        return replace(self, cells=turned, named=named, place="column", not_items=frozenset(), numbers={})


def _names(cells: Iterable[object]) -> list[str]:
    return [clean(cell) or f"(unnamed column {at})" for at, cell in enumerate(cells, 1)]


def _is_nested(cells: "pd.Series[Any]") -> bool:
    return any(kind.__hash__ is None for kind in set(map(type, cells)))
