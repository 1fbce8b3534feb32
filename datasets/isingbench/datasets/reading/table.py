"""A table of cells, and how to find one among the rows of a sheet."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from isingbench.datasets._support.errors import InputError, unknown
from isingbench.datasets.reading.cells import clean, folded, value_of

Row = tuple[int, Sequence[Any]]  # its line number and its cells

_PREAMBLE = 50  # rows in which to look for the header


@dataclass(frozen=True, eq=False)
class Table:
    cells: pd.DataFrame  # columns are names; the index is where each row stands in its source
    source: str
    named: bool  # False if the names are only positions
    place: str = "line"
    notes: tuple[str, ...] = ()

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
        return cls(frame.set_axis([clean(name) for name in frame.columns], axis=1), source, named, "row")

    def lookup(self, name: str) -> str | None:
        """The column with this name, whatever its letter case."""
        if name in self.cells.columns:
            return name
        matches = [column for column in self.cells.columns if folded(column) == folded(name)]
        return matches[0] if len(matches) == 1 else None

    def column(self, name: str) -> str:
        if (found := self.lookup(name)) is None:
            raise unknown(f"column of {self.source}:", name, self.cells.columns)
        return found


def find_table(rows: list[Row], source: str) -> Table:
    """The table in `rows`, without titles above it, notes below it, or empty rows and columns."""
    rows = [row for row in rows if any(clean(cell) for cell in row[1])]
    if not rows:
        raise InputError(f"{source} holds no data.")
    header_at = _header_position(rows)
    body = rows[header_at + 1 :] if header_at is not None else rows
    skipped = [line for line, _ in rows[: header_at or 0]]
    while len(body) > 2 and _is_footnote(body):
        skipped.append(body.pop()[0])
    if header_at is None:
        header = [""] * Counter(len(cells) for _, cells in body).most_common(1)[0][0]
    else:
        header = [clean(cell) for cell in rows[header_at][1]]
        repeats = {line for line, cells in body if cells == rows[header_at][1]}
        body = [row for row in body if row[0] not in repeats]
        skipped += repeats
        header = [""] * _lacks_row_names_header(header, body) + header
    if not body:
        raise InputError(f"{source} has a header and no rows.")

    needed = max((at + 1 for at, name in enumerate(header) if name), default=_filled_width(body[0][1]))
    for line, cells in body:
        if len(cells) < needed or any(clean(cell) for cell in cells[len(header) :]):
            raise InputError(
                f"{source}, line {line}: the row has {len(cells)} cells, but the table has {needed} columns."
            )
    frame = pd.DataFrame([cells for _, cells in body], [line for line, _ in body], dtype=object)
    header = (header + [""] * frame.shape[1])[: frame.shape[1]]
    used = [at for at, name in enumerate(header) if name or any(map(clean, frame[at].dropna().unique()))]
    unnamed = "{}" if header_at is None else "(unnamed column {})"
    names = [header[at] or unnamed.format(order + (header_at is not None)) for order, at in enumerate(used)]
    lines = ", ".join(map(str, sorted(skipped)))
    notes = (f"{source}: set aside text outside the table, on line {lines}.",) if skipped else ()
    return Table(frame[used].set_axis(names, axis=1), source, header_at is not None, notes=notes)


def _filled_width(cells: Sequence[Any]) -> int:
    return max((at + 1 for at, cell in enumerate(cells) if clean(cell)), default=0)


def _header_position(rows: list[Row]) -> int | None:
    """The fullest of the rows that come before the first row of data."""
    values = [[value_of(cell) for cell in cells] for _, cells in rows[: 2 * _PREAMBLE]]
    seen = Counter((at, value) for row in values for at, value in enumerate(row))
    widest = max(sum(value is not None for value in row) for row in values)
    fractional = [any(isinstance(value, float) and value % 1 for value in row) for row in values]
    leading: list[int] = []
    for line, row in enumerate(values[:_PREAMBLE]):
        filled = [(at, value) for at, value in enumerate(row) if value is not None]
        numbers = [value for _, value in filled if isinstance(value, float)]
        numbered = len(numbers) > 2 and numbers in ([*range(len(numbers))], [*range(1, len(numbers) + 1)])
        usual = sum(value in (0, 1, -1, 2) or seen[at, value] > 2 for at, value in filled)
        holds_weights = fractional[line] and (bool(leading) or any(fractional[line + 1 :]))
        is_data = (2 * usual > len(filled) or holds_weights) and not numbered and 2 * len(filled) >= widest
        if is_data or (leading and leading[-1] == widest):
            break
        leading.append(len(filled))
    if not leading:
        return None
    return max(range(len(leading)), key=lambda at: (leading[at], at))


def _is_footnote(body: list[Row]) -> bool:
    """A last row with one phrase, under a table of several columns."""
    filled = [clean(cell) for cell in body[-1][1] if clean(cell)]
    is_new = all(filled[0] not in map(clean, cells) for _, cells in body[-_PREAMBLE:-1])
    return len(filled) == 1 and " " in filled[0] and is_new and _filled_width(body[0][1]) > 1


def _lacks_row_names_header(header: list[str], body: list[Row]) -> bool:
    """R's write.table gives the column of row names no cell in the header."""
    one_longer = all(len(cells) == len(header) + 1 for _, cells in body)
    return one_longer and any(clean(cells[-1]) for _, cells in body) and len({c[0] for _, c in body}) == len(body)
