"""From tables to groups of complete binary rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from isingbench.datasets._support.arrays import Flags, Integers
from isingbench.datasets._support.errors import InputError
from isingbench.datasets.data import Data
from isingbench.datasets.reading.cells import folded, label_of
from isingbench.datasets.reading.items import MISSING, Column, code_items, exclusion, listed, refuse_third_value
from isingbench.datasets.reading.networks import looks_like_network
from isingbench.datasets.reading.table import Table
from isingbench.datasets.samples import Samples


def read_groups(
    tables: Sequence[Table],
    by: str | None = None,
    pick: Sequence[str] | None = (),
    paired: str | None = None,
    columns: Sequence[str] = (),
    exclude: Sequence[str] = (),
) -> Data:
    """One group for each table, or the groups of one table that the column `by` names.

    `pick` chooses and orders those groups; without it there must be two, and None takes the first.
    `paired` names the subjects' column.
    """
    notes = [note for table in tables for note in table.notes]
    for table in tables:
        if looks_like_network(table):
            raise InputError(f"{table.source} looks like a network, not rows of data. --reference takes those.")
    tables = _named_alike(tables)
    if by is None:
        labels = [table.source for table in tables]
        group = np.repeat(np.arange(len(tables)), [len(table.cells) for table in tables])
    else:
        table, labels, group = _split(tables[0], by, pick, notes)
        tables = [table]

    reserved = [name for name in (by, paired) if name is not None]
    items = _items(tables, reserved, columns, exclude, notes)
    coded, readings = code_items(items)
    names = [item.name for item in items]
    complete = _complete_rows(coded, group, labels, names)
    if lost := int((~complete).sum()):
        each = ", ".join(f"{(~complete[group == at]).sum()} from {label}" for at, label in enumerate(labels))
        notes.append(f"Left out {lost} incomplete row{'s' * (lost > 1)}: {each}.")
    rows = [np.flatnonzero(complete & (group == at)) for at in range(len(labels))]
    notes += _constant_notes(coded, rows, labels, names)

    kept_names = tuple(names) if tables[0].named or names != [*map(str, range(len(names)))] else None
    groups = tuple(Samples.pack(coded[each])[0].batch() for each in rows)
    subjects = None if paired is None else _subjects(tables, paired, np.concatenate(rows))
    return Data(groups, tuple(labels), kept_names, subjects, (*readings, *notes))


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


def _split(table: Table, by: str, pick: Sequence[str] | None, notes: list[str]) -> tuple[Table, list[str], Integers]:
    column = Column.read(by, [table], label_of)
    # A group of one row is usually a typing mistake, so say where it is.
    places = [
        f"{count} rows" if count > 1 else f"{table.place} {table.cells.index[column.codes == code][0]}"
        for code, count in enumerate(column.counts[:100])
    ]
    sizes = listed([f"{label} ({place})" for label, place in zip(column.spellings, places, strict=False)])
    pick = column.spellings[:1] if pick is None else pick
    if not pick and len(column.values) != 2:
        advice = " Pick two with --groups FIRST SECOND." if len(column.values) > 2 else " Two are needed."
        raise InputError(f"Column {by!r} names {len(column.values)} group(s): {sizes}.{advice}")
    for label in pick:
        if label_of(label) not in column.values:
            raise InputError(f"Column {by!r} has no group {label!r}. It has {sizes}.")
    chosen = [column.values.index(label_of(label) or 0.0) for label in pick] or [0, 1]
    if len(set(chosen)) < len(chosen):
        raise InputError("Pick two different groups.")
    group = np.select([column.codes == code for code in chosen], range(len(chosen)), MISSING)
    if unlabelled := int((column.codes == MISSING).sum()):
        notes.append(f"Left out {unlabelled} row(s) with no value in {by}.")
    if others := int((group == MISSING).sum()) - unlabelled:
        notes.append(f"Set aside {others} row(s) of other groups.")
    kept = group != MISSING
    return replace(table, cells=table.cells[kept]), [column.spellings[code] for code in chosen], group[kept]


def _expand(names: Sequence[str], tables: Sequence[Table]) -> list[str]:
    """Names given one by one or joined by commas. Each must be a column of some table."""
    parts = [part for name in names for part in ([name] if any(t.lookup(name) for t in tables) else name.split(","))]
    return [next((t for t in tables if t.lookup(part)), tables[0]).column(part) for part in parts]


def _items(
    tables: Sequence[Table], reserved: list[str], wanted: Sequence[str], exclude: Sequence[str], notes: list[str]
) -> list[Column]:
    left_out = {folded(name) for name in (*(tables[0].column(n) for n in reserved), *_expand(exclude, tables))}
    every = [name for at, t in enumerate(tables) for name in t.cells.columns if not (at and tables[0].lookup(name))]
    items, identifiers, empty, unmatched = [], [], [], []
    for name in dict.fromkeys(_expand(wanted, tables) or every):
        if folded(name) in left_out:
            continue
        holders = [table for table in tables if table.lookup(name)]
        column = Column.read(name, holders)
        if not column.values and not wanted:
            empty.append(name)
        elif not column.values:
            raise InputError(f"Column {name!r} is empty.")
        elif column.is_identifier and not wanted:
            identifiers.append(name)
        elif len(holders) < len(tables):
            unmatched.append(f"{name!r} is only in {holders[0].source}")
        else:
            refuse_third_value(column, tables)
            items.append(column)
    if unmatched:
        raise InputError(f"The columns do not match: {listed(unmatched)}. Rename them, or use --exclude.")
    if len(items) < 2:
        others = f" These have more than two values: {listed(identifiers)}." if identifiers else ""
        raise InputError(f"A network needs at least two binary columns, and there are {len(items)}.{others}")
    if identifiers:
        notes.append(f"Set aside as identifiers or other many-valued columns: {', '.join(identifiers)}.")
    if empty:
        notes.append(f"Set aside as empty: {', '.join(empty)}.")
    return items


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


def _subjects(tables: Sequence[Table], paired: str, rows: Integers) -> Integers:
    codes = Column.read(paired, tables, label_of).codes[rows]
    if unknown_rows := int((codes == MISSING).sum()):
        raise InputError(f"Column {paired!r} names the subjects, but {unknown_rows} row(s) have no value in it.")
    return np.unique(codes, return_inverse=True)[1]
