"""From tables to groups of binary rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from isingbench.datasets._support.arrays import Flags, Integers
from isingbench.datasets._support.errors import InputError
from isingbench.datasets.data import Data
from isingbench.datasets.reading.cells import folded
from isingbench.datasets.reading.columns import Column, listed
from isingbench.datasets.reading.items import MISSING, Coding
from isingbench.datasets.reading.labels import NO_GROUP, split, subjects_of
from isingbench.datasets.reading.networks import looks_like_network
from isingbench.datasets.reading.selecting import exclusion, expand, readings, select_items
from isingbench.datasets.reading.table import Table
from isingbench.datasets.samples import Samples


def read_groups(
    tables: Sequence[Table],
    by: str | None = None,
    pick: Sequence[str] | None = (),
    paired: str | None = None,
    columns: Sequence[str] = (),
    exclude: Sequence[str] = (),
    coding: Coding = Coding(),  # noqa: B008
) -> Data:
    """One group for each table, or the groups of one table that the column `by` names.

    `pick` chooses and orders those groups; without it there must be two, and None takes the first.
    `paired` names the subjects' column.
    """
    for table in tables:
        if looks_like_network(table):
            raise InputError(f"{table.source} looks like a network, not rows of data. --reference takes those.")
    try:
        return _read(_named_alike(tables), by, pick, paired, columns, exclude, coding)
    except InputError as error:
        for table in (table for table in tables if _looks_transposed(table, by)):
            raise InputError(
                f"In {table.source}, samples seem to be in columns. If so, add --transpose.\n{error}"
            ) from error
        raise


def _looks_transposed(table: Table, by: str | None) -> bool:
    (rows, columns), names = table.cells.shape, table.cells.iloc[:, 0]
    if table.place == "column" or not table.has_row_names or (by and table.lookup(by)):
        return False
    return columns > rows or folded(by) in map(folded, names[:1000]) or table.cells.columns[0].startswith("#")


def _read(
    tables: Sequence[Table],
    by: str | None,
    pick: Sequence[str] | None,
    paired: str | None,
    columns: Sequence[str],
    exclude: Sequence[str],
    coding: Coding,
) -> Data:
    notes = [note for table in tables for note in table.notes]
    reserved = [table.column(name) for table in tables for name in (by, paired) if name is not None]
    if by is None:
        labels = [table.source for table in tables]
        group = np.repeat(np.arange(len(tables)), [len(table.cells) for table in tables])
    else:
        labels, group = split(Column.read(by, tables), pick, notes)
        if (group == NO_GROUP).any():
            tables, group = [replace(tables[0], cells=tables[0].cells[group != NO_GROUP])], group[group != NO_GROUP]

    items = select_items(tables, group, expand(columns, tables), [*reserved, *expand(exclude, tables)], coding, notes)
    coded = np.array([item.values.coded(item.present) for item in items]).T
    names = [item.values.column.name for item in items]
    complete = _complete_rows(coded, group, labels, names)
    if lost := int((~complete).sum()):
        each = ", ".join(f"{(~complete[group == at]).sum()} from {label}" for at, label in enumerate(labels))
        notes.append(f"Left out {lost} incomplete row{'s' * (lost > 1)}: {each}.")
    rows = [np.flatnonzero(complete & (group == at)) for at in range(len(labels))]
    notes += _constant_notes(coded, rows, labels, names)

    kept_names = tuple(names) if tables[0].named or names != [*map(str, range(len(names)))] else None
    groups, order = tuple(Samples.pack(coded[each])[0].batch() for each in rows), np.concatenate(rows)
    subjects = None if paired is None else subjects_of(Column.read(paired, tables), order, group[order], labels, notes)
    guesses, plain = readings(items)
    return Data(groups, tuple(labels), kept_names, subjects, (*guesses, *plain, *notes), len(guesses))


def _named_alike(tables: Sequence[Table]) -> list[Table]:
    """A table with no header takes the other's names, by position."""
    model = next((table for table in tables if table.named), tables[0])
    for table in tables:
        if not table.named and table.cells.shape[1] != model.cells.shape[1]:
            raise InputError(
                f"{table.source} has {table.cells.shape[1]} columns and no header to match them by, "
                f"but {model.source} has {model.cells.shape[1]}."
            )
    return [
        table
        if table.named
        else replace(table, cells=table.cells.set_axis(model.cells.columns, axis=1), named=model.named)
        for table in tables
    ]


def _complete_rows(coded: NDArray[np.int8], group: Integers, labels: list[str], names: list[str]) -> Flags:
    missing = coded == MISSING
    sizes = np.bincount(group)

    def shares(gaps: Integers) -> NDArray[np.float64]:
        return np.asarray(np.bincount(group, gaps == 0) / sizes)

    gaps = missing.sum(axis=1)
    if shares(gaps).min() >= 0.5:
        return np.asarray(gaps == 0)
    worst = int(shares(gaps).argmin())
    problem = f"Only {(gaps[group == worst] == 0).sum()} of the {sizes[worst]} rows of {labels[worst]} are complete."
    culprits: list[str] = []
    while shares(gaps).min() < 0.5 and len(culprits) < len(names) - 2:
        short = (shares(gaps) < 0.5)[group] & (gaps > 0)
        at = int(((1 / gaps[short]) @ missing[short]).argmax())  # a row's last gap counts most
        culprits.append(names[at])
        gaps -= missing[:, at]
        missing[:, at] = False
    if shares(gaps).min() < 0.5:
        raise InputError(f"{problem} Every column has many gaps: fill them in, or remove those rows.")
    raise InputError(
        f"{problem} Most gaps are in {listed(culprits)}. To keep {(gaps == 0).sum()} of {len(gaps)} rows and "
        f"{len(names) - len(culprits)} items, add {exclusion(culprits)}"
    )


def _constant_notes(coded: NDArray[np.int8], rows: list[Integers], labels: list[str], names: list[str]) -> list[str]:
    constant = np.array([np.ptp(coded[each], axis=0) == 0 for each in rows])
    everywhere = constant.all(axis=0)
    places = [
        ("", everywhere),
        *((f" in {label}", own & ~everywhere) for label, own in zip(labels, constant, strict=True)),
    ]
    return [
        f"Constant{place}, so it says nothing about edges: {', '.join(np.array(names)[flags])}."
        for place, flags in places
        if flags.any()
    ]
