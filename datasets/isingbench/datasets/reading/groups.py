"""From tables to groups of binary rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from isingbench.datasets._support.arrays import Flags, Integers
from isingbench.datasets._support.errors import InputError
from isingbench.datasets.data import Covariate, Data
from isingbench.datasets.reading.cells import folded
from isingbench.datasets.reading.columns import Column, listed
from isingbench.datasets.reading.covariates import covariate_of, names_to_examine, offers
from isingbench.datasets.reading.items import MISSING, Coding, Values
from isingbench.datasets.reading.labels import NO_GROUP, split, subjects_of
from isingbench.datasets.reading.networks import looks_like_network
from isingbench.datasets.reading.selecting import all_names, exclusion, expand, readings, select_items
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
    adjust: Sequence[str] = (),
    keep_gaps: bool = False,
) -> Data:
    """One group for each table, or the groups of one table that the column `by` names.

    `pick` chooses and orders those groups, and None takes the first. `paired` names the subjects' column, and `adjust`
    the covariates. Incomplete rows are left out, unless `keep_gaps`.
    """
    for table in tables:
        if looks_like_network(table):
            raise InputError(f"{table.source} looks like a network, not rows of data. --reference takes those.")
    try:
        return _read(_named_alike(tables), by, pick, paired, columns, exclude, coding, adjust, keep_gaps)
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
    adjust: Sequence[str],
    keep_gaps: bool,
) -> Data:
    notes = [note for table in tables for note in table.notes]
    reserved = [table.column(name) for table in tables for name in (by, paired) if name is not None]
    if by is None:
        labels = [table.source for table in tables]
        group = np.repeat(np.arange(len(tables)), [len(table.cells) for table in tables])
    else:
        labels, group = split(Column.read(by, tables), pick, coding.na, notes)
        if (group == NO_GROUP).any():
            tables, group = [replace(tables[0], cells=tables[0].cells[group != NO_GROUP])], group[group != NO_GROUP]

    adjust = expand(adjust, tables)
    if clash := {*adjust} & {*reserved}:
        raise InputError(f"Column {min(clash)!r} names the groups or the subjects, so it cannot be adjusted for.")
    wanted, left_out = expand(columns, tables), [*reserved, *adjust, *expand(exclude, tables)]
    items = select_items(tables, group, wanted, left_out, coding, notes)
    coded = np.array([item.values.coded(item.present) for item in items]).T
    names = [item.values.column.name for item in items]
    covariates = [covariate_of(Column.read(name, tables), coding.na) for name in adjust]
    usable = _usable_rows(coded, group, labels, names, covariates, keep_gaps, notes)
    rows = {label: np.flatnonzero(usable & (group == at)) for at, label in enumerate(labels)}
    rows = _filled_groups(rows, notes)
    labels, order = list(rows), np.concatenate(list(rows.values()))
    group = np.repeat(np.arange(len(rows)), [len(each) for each in rows.values()])
    gaps, parts = coded[order] == MISSING, [_gaps_filled(coded[each]) for each in rows.values()]
    if gaps.any():
        notes.append(
            f"Used {gaps.any(axis=1).sum()} incomplete rows, in which {gaps.sum()} cells are missing. --missing "
            "drop leaves them out."
        )
    if len(labels) > 1 and (np.ptp(np.vstack(parts), axis=0) > 0).sum() < 2:
        raise InputError(f"Fewer than two items vary, so there is no network. {' '.join(readings(items)[1])}")
    notes += _constant_notes(parts, labels, names, gaps, group)

    subjects = None if paired is None else subjects_of(Column.read(paired, tables), order, group, labels, notes)
    guesses, plain = readings(items)
    used = {*names, *reserved, *adjust}
    unused = names_to_examine([name for name in all_names(tables) if name not in used]) if len(labels) > 1 else []
    answers = {frozenset(item.values.counts) for item in items}  # another item is no covariate
    others = (Values(Column.read(name, tables), coding) for name in unused)
    notes += offers(
        [each for each in others if not wanted or frozenset(each.counts) not in answers],
        order,
        group,
        paired is not None,
        adjust,
    )
    return Data(
        tuple(Samples.pack(part)[0].batch() for part in parts),
        tuple(labels),
        tuple(names) if tables[0].named or names != [*map(str, range(len(names)))] else None,
        subjects,
        (*guesses, *plain, *notes),
        len(guesses),
        gaps if gaps.any() else None,
        tuple(replace(each, values=each.values[order]) for each in covariates),
    )


def _usable_rows(
    coded: NDArray[np.int8],
    group: Integers,
    labels: list[str],
    names: list[str],
    covariates: list[Covariate],
    keep_gaps: bool,
    notes: list[str],
) -> Flags:
    if keep_gaps:
        tests = {"row(s) with no answer": (coded != MISSING).any(axis=1)}
    else:
        complete = _complete_rows(coded, group, labels, names)
        tests = {f"incomplete row{'s' * ((~complete).sum() > 1).item()}": complete}
    tests |= {f"row(s) with no value in {each.name}": np.isfinite(each.values) for each in covariates}
    usable = np.ones(len(group), bool)
    for what, passed in tests.items():
        if (lost := np.bincount(group[usable & ~passed], minlength=len(labels))).any():
            notes.append(
                f"Left out {lost.sum()} {what}: "
                f"{listed([f'{count} from {label}' for count, label in zip(lost, labels, strict=True) if count])}."
            )
        usable &= passed
    return usable


def _filled_groups(rows: dict[str, Integers], notes: list[str]) -> dict[str, Integers]:
    """Of several waves, one may have skipped every item."""
    filled = {label: own for label, own in rows.items() if len(own)}
    if empty := [label for label in rows if label not in filled]:
        if len(filled) < 2:
            raise InputError(f"The group {empty[0]} has no row that can be used. {' '.join(notes[-2:])}")
        notes.append(f"Left out the group(s) {listed(empty)}, in which no row can be used.")
    return filled


def _gaps_filled(coded: NDArray[np.int8]) -> NDArray[np.int8]:
    """With each item's commoner value, so that an item whose answers are all alike stays constant."""
    commoner = (coded == 1).sum(axis=0) > (coded == 0).sum(axis=0)
    return np.where(coded == MISSING, commoner, coded).astype(np.int8)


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


def _constant_notes(
    parts: list[NDArray[np.int8]], labels: list[str], names: list[str], gaps: Flags, group: Integers
) -> list[str]:
    constant = np.array([(np.ptp(part, axis=0) == 0) & ~gaps[group == at].all(axis=0) for at, part in enumerate(parts)])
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
