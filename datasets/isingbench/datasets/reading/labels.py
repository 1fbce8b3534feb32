"""The columns that name a row's group and its subject. Both are text: 1.1 is not 1.10, and 007 is not 7."""

import re
from collections.abc import Sequence

import numpy as np

from isingbench.datasets._support.arrays import Integers
from isingbench.datasets._support.errors import InputError
from isingbench.datasets.reading.cells import clean, folded, is_missing, token_of
from isingbench.datasets.reading.columns import Column, listed
from isingbench.datasets.reading.words import group_order

NO_GROUP = -1
MAX_GROUPS = 50
_FEWEST_ROWS = 5
_FEWEST_SUBJECTS = 8  # the verdict rests on a random sign for each, and fewer signs cannot give a small p-value


def split(
    column: Column, pick: Sequence[str] | None, na: Sequence[str], notes: list[str]
) -> tuple[list[str], Integers]:
    """The groups' labels in order, and each row's group. `pick` chooses and orders them; None takes the first."""
    declared = set(map(token_of, na))
    groups = {label: codes for label, codes in _groups(column).items() if token_of(label) not in declared}
    plain = [label for label in groups if not is_missing(token_of(label))]
    # NA is how R writes a missing label, but with fewer than two others it can only be a group, such as North America.
    usual = plain if len(plain) > 1 else list(groups)
    counts = {label: int(column.counts[codes].sum()) for label, codes in groups.items()}
    places = (
        f"{counts[label]} rows" if counts[label] > 1 else column.place_of(groups[label][0]).rpartition(", ")[2]
        for label in usual[:12]
    )
    sizes = listed([*(f"{label} ({place})" for label, place in zip(usual, places, strict=False)), *usual[12:]])
    chosen = usual[:1] if pick is None else [_picked(label, groups, column.name, sizes) for label in pick] or usual
    if len(set(chosen)) < len(chosen):
        raise InputError("Pick different groups.")
    if not chosen or (pick is not None and not pick and len(chosen) < 2):
        raise InputError(f"Column {column.name!r} names {len(chosen)} group(s): {sizes}. Two are needed.")
    if len(chosen) > MAX_GROUPS:
        raise InputError(f"Column {column.name!r} names {len(chosen)} groups, past the limit of {MAX_GROUPS}: {sizes}.")
    if not pick and len(chosen) > 2 and min(counts[label] for label in chosen) < _FEWEST_ROWS:
        raise InputError(
            f"Column {column.name!r} names {len(chosen)} groups: {sizes}. One so small is usually a typing mistake. "
            "Correct it, or choose with --groups FIRST SECOND, or with --group for each."
        )

    group_of = np.full(len(column.texts), NO_GROUP)
    for at, label in enumerate(chosen):
        group_of[groups[label]] = at
        if len(groups[label]) > 1:
            notes.append(f"Read {listed([repr(column.texts[code]) for code in groups[label]])} as one group.")
    if unlabelled := len(column.codes) - sum(counts.values()):
        notes.append(f"Left out {unlabelled} row(s) with no value in {column.name}.")
    for label in (label for label in groups if label not in usual and label not in chosen):
        notes.append(
            f"Left out {counts[label]} row(s) whose {column.name} is {label}. If it is a group, name it in --groups."
        )
    if others := sum(counts[label] for label in usual if label not in chosen):
        notes.append(f"Set aside {others} row(s) of other groups.")
    return chosen, group_of[column.codes]


def _groups(column: Column) -> dict[str, list[int]]:
    """Each label's codes. Letter case tells groups apart only where nothing else does, as in AA, Aa and aa."""
    codes = [code for code, text in enumerate(column.texts) if text]
    key = folded if len({folded(column.texts[code]) for code in codes}) > 1 else clean
    spellings: dict[str, list[int]] = {}
    for code in sorted(codes, key=lambda code: (-column.counts[code], column.texts[code])):
        spellings.setdefault(key(column.texts[code]), []).append(code)
    groups = {column.texts[codes[0]]: codes for codes in spellings.values()}
    is_own_order = column.is_ordered or column.categories != sorted(column.categories)
    own = {label: at for at, label in enumerate(column.categories * is_own_order)}
    return {label: groups[label] for label in sorted(groups, key=lambda label: (own.get(label, 0), group_order(label)))}


def _picked(label: object, groups: dict[str, list[int]], by: str, sizes: str) -> str:
    for spelling in (clean, folded, token_of):
        if len(matches := [each for each in groups if spelling(each) == spelling(label)]) == 1:
            return matches[0]
    raise InputError(f"Column {by!r} has no group {label!r}. It has {sizes}.")


def subjects_of(column: Column, rows: Integers, group: Integers, labels: list[str], notes: list[str]) -> Integers:
    """A code from 0 for each of `rows`, whose groups are `group`."""
    codes = column.codes[rows]
    if unnamed := int(np.array([is_missing(token_of(text)) for text in column.texts])[codes].sum()):
        raise InputError(f"Column {column.name!r} names the subjects, but {unnamed} row(s) have no value in it.")
    exact, caseless = (np.unique([*map(key, column.texts)], return_inverse=True)[1][codes] for key in (str, folded))
    # Within one group, ids that differ in letter case alone are different subjects.
    same = len(np.unique(exact * len(labels) + group)) == len(np.unique(caseless * len(labels) + group))
    subjects = np.unique(caseless if same else exact, return_inverse=True)[1]
    appearances = np.bincount(np.unique(subjects * len(labels) + group) // len(labels))
    matched = int((appearances > 1).sum())
    ids = [{column.texts[code] for code in np.unique(codes[group == at])} for at in range(len(labels))]
    if not matched and len(labels) > 1 and (len(appearances) == len(rows) or _are_respelt(ids[0], ids[1])):
        examples = " and ".join(f"{min(own)!r} in {label}" for own, label in zip(ids[:2], labels, strict=False))
        raise InputError(
            f"No id in column {column.name!r} is in more than one group: there are {examples}. Spell the ids alike, "
            "or leave out --paired."
        )
    if len(appearances) < _FEWEST_SUBJECTS < len(rows) // len(labels):
        raise InputError(
            f"Column {column.name!r} names only {len(appearances)} subjects, and a paired test needs "
            f"{_FEWEST_SUBJECTS}. If they are sites or batches, use --adjust."
        )
    where = "both groups" if len(labels) == 2 else "more than one group"
    notes.insert(0, f"Paired by {column.name}: {matched} of {len(appearances)} subjects are in {where}.")
    return subjects


def _are_respelt(first: set[str], second: set[str]) -> bool:
    """As P007 and 7 are, and the cages WT7 and KO7 are not."""
    letters = [{re.sub(r"[\W\d_]", "", folded(each)) for each in ids} for ids in (first, second)]
    numbers = [
        {number.lstrip("0") for each in ids for number in re.findall(r"\d+", each)[:1]} for ids in (first, second)
    ]
    return bool(numbers[0] & numbers[1]) and (letters[0] == letters[1] or {""} in letters)
