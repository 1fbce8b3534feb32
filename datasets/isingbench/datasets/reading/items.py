"""Deciding, from all groups together, whether a column is a binary item and which value is which."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from isingbench.datasets._support.arrays import Integers
from isingbench.datasets._support.errors import InputError
from isingbench.datasets.reading.cells import Value, clean, rank, value_of
from isingbench.datasets.reading.table import Table

MISSING = -1
_MANY_VALUES = 12  # with fewer, a column may be a rating scale, which must not vanish unasked


@dataclass(frozen=True, eq=False)
class Column:
    """One column across tables. `codes` index `values` in order of first appearance, or are MISSING."""

    name: str
    codes: Integers
    values: list[float | str]
    spellings: list[str]
    ordered: list[Value]  # a categorical column's own order

    @classmethod
    def read(cls, name: str, tables: Sequence[Table], meaning: Callable[[object], Value] = value_of) -> "Column":
        found: dict[float | str, str] = {}
        position: dict[Value, int] = {None: MISSING}
        parts, ordered = [], []
        for table in tables:
            cells = table.cells[table.column(name)]
            codes, distinct = pd.factorize(cells)
            meanings = [meaning(cell) for cell in distinct]
            if len(tables) > 1 and meaning is value_of and set(meanings) - {None} in ({-1.0, 1.0}, {-1.0}):
                meanings = [0.0 if value == -1 else value for value in meanings]  # ±1 may meet 0/1
            for cell, value in zip(distinct, meanings, strict=True):
                if value is not None and value not in found:
                    position[value], found[value] = len(found), clean(cell)
            parts.append(np.array([*(position[value] for value in meanings), MISSING])[codes])
            if isinstance(cells.dtype, pd.CategoricalDtype) and cells.dtype.ordered:
                ordered = [meaning(category) for category in cells.dtype.categories]
        return cls(name, np.concatenate(parts), list(found), list(found.values()), ordered)

    @property
    def counts(self) -> Integers:
        return np.bincount(self.codes[self.codes != MISSING], minlength=len(self.values))

    @property
    def is_identifier(self) -> bool:
        """Many values, none of them common: a row number, a name, a date or a measurement."""
        counts = np.sort(self.counts)
        many = len(counts) > _MANY_VALUES or (len(counts) > 2 and counts[-1] == 1)
        return bool(many and (counts[-1] == 1 or 2 * counts[-2:].sum() < counts.sum()))

    @property
    def levels(self) -> list[int]:
        """The codes, with the one that means "absent" first."""
        if set(self.values) <= set(self.ordered):
            return sorted(range(len(self.values)), key=lambda code: self.ordered.index(self.values[code]))
        return sorted(range(len(self.values)), key=lambda code: rank(self.values[code]))


def refuse_third_value(column: Column, tables: Sequence[Table]) -> None:
    if len(column.values) <= 2:
        return
    *strays, second, first = np.argsort(column.counts, kind="stable")
    row = int(np.flatnonzero(np.isin(column.codes, strays))[0])
    value = column.spellings[column.codes[row]]
    for table in tables:
        if row < len(table.cells):
            break
        row -= len(table.cells)
    raise InputError(
        f"{table.source}, {table.place} {table.cells.index[row]}: column {column.name!r} has the value {value}, "
        f"besides {column.spellings[first]} and {column.spellings[second]}. An item takes two values, the same "
        f"in both groups. Correct the cell, or leave the column out with {exclusion([column.name])}"
    )


def exclusion(names: Sequence[str]) -> str:
    """The option that leaves these columns out, ready to paste into a shell."""
    from shlex import quote

    if any("," in name for name in names):
        return " ".join(f"--exclude {quote(name)}" for name in names)
    return f"--exclude {quote(','.join(names))}"


def code_items(columns: Sequence[Column]) -> tuple[NDArray[np.int8], list[str]]:
    """A (rows, items) array of 0, 1 and MISSING, and sentences that say how values were read."""
    pairs = Counter(tuple(c.values[code] for code in c.levels) for c in columns if len(c.values) == 2)
    usual_low = pairs.most_common(1)[0][0][0] if pairs else 0.0
    coded = np.empty((len(columns[0].codes), len(columns)), np.int8, order="F")
    readings: dict[str, list[str]] = {}
    for at, column in enumerate(columns):
        levels, only = column.levels, column.values[0]
        # A constant 1 is "absent" in a table coded 1 and 2.
        states = [0, 1] if len(levels) == 2 else [int(only != usual_low and rank(only)[0] > 0)]
        state_of = np.full(len(levels) + 1, MISSING, np.int8)
        state_of[levels] = states
        coded[:, at] = state_of[column.codes]
        parts = [f"{column.spellings[c]} as {('absent (−1)', 'present (+1)')[state_of[c]]}" for c in levels]
        readings.setdefault(" and ".join(parts), []).append(column.name)
    if len(readings) == 1:
        return coded, [f"Read {next(iter(readings))} in all {len(columns)} items."]
    return coded, [f"Read {reading} in {listed(names)}." for reading, names in readings.items()]


def listed(names: Sequence[str], most: int = 12) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
