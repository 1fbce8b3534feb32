"""One column across tables, as the texts that it holds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from isingbench.datasets._support.arrays import Integers
from isingbench.datasets.reading.cells import clean
from isingbench.datasets.reading.table import Table


@dataclass(frozen=True, eq=False)
class Column:
    """`codes` index `texts`. An empty cell has the text "", and so has every cell of a table that lacks the column."""

    name: str
    tables: Sequence[Table]
    codes: Integers
    texts: list[str]
    categories: list[str]  # in their own order, if the column has them
    is_ordered: bool  # whether that order runs from less to more
    numbers: Mapping[str, float]  # the code behind each value label

    @classmethod
    def read(cls, name: str, tables: Sequence[Table], respelt: Sequence[Mapping[str, str]] = ()) -> "Column":
        """`respelt` has, for each table, texts to be read as others."""
        position: dict[str, int] = {}
        parts, categories, is_ordered, numbers = [], [], False, dict[str, float]()
        for at, table in enumerate(tables):
            own = table.lookup(name)
            cells = pd.Series(np.nan, table.cells.index) if own is None else table.cells[own]
            codes, distinct = pd.factorize(cells)
            texts = [*map(clean, distinct.tolist()), *[""] * bool((codes < 0).any())]
            texts = [respelt[at].get(text, text) for text in texts] if respelt else texts
            parts.append(np.array([position.setdefault(text, len(position)) for text in texts], np.int32)[codes])
            numbers |= table.numbers.get(own or "", {})
            if isinstance(cells.dtype, pd.CategoricalDtype):
                categories, is_ordered = [*map(clean, cells.dtype.categories)], bool(cells.dtype.ordered)
        return cls(name, tables, np.concatenate(parts), list(position), categories, is_ordered, numbers)

    @cached_property
    def counts(self) -> Integers:
        return np.bincount(self.codes, minlength=len(self.texts))

    def place_of(self, code: int) -> str:
        """Where the first cell with this code stands."""
        row = int((self.codes == code).argmax())
        for table in self.tables:
            if row < len(table.cells):
                break
            row -= len(table.cells)
        return f"{table.source}, {table.place} {table.cells.index[row]}"


def listed(names: Sequence[str], most: int = 12) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
