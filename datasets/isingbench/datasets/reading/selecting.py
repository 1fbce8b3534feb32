"""Which columns of some tables are the items, and one refusal for all that cannot be."""

import re
from collections import Counter
from collections.abc import Sequence
from fnmatch import fnmatchcase
from shlex import quote

import numpy as np

from isingbench.datasets._support.arrays import Integers
from isingbench.datasets._support.errors import InputError
from isingbench.datasets.reading.cells import clean, folded, token_of
from isingbench.datasets.reading.columns import Column, listed
from isingbench.datasets.reading.items import Coding, Fault, Item, Neighbours, Values
from isingbench.datasets.reading.table import Table

_CELLS_THAT_SHOW_A_SCALE = 500
_MOST_FAULTS = 12  # kinds of fault that a refusal spells out


def expand(names: Sequence[str], tables: Sequence[Table]) -> list[str]:
    """Names given one by one or joined by commas, or patterns such as A*, or ranges such as A1:A5."""

    def holder(name: str) -> Table | None:
        return next((table for table in tables if table.lookup(name)), None)

    found: list[str] = []
    for part in (part for name in names for part in ([name] if holder(name) else name.split(","))):
        first, _, last = part.partition(":")
        if table := holder(part):
            found.append(table.column(part))
        elif (table := holder(first)) and table.lookup(last):
            ends = sorted(list(table.cells.columns).index(table.column(end)) for end in (first, last))
            found += list(table.cells.columns[ends[0] : ends[1] + 1])
        elif re.search(r"[*?[]", part):
            matches = [name for name in all_names(tables) if fnmatchcase(name, part.strip())]
            matches = matches or [name for name in all_names(tables) if fnmatchcase(folded(name), folded(part))]
            if not matches:
                raise InputError(f"No column matches {part!r}. There are {listed(all_names(tables), 40)}.")
            found += matches
        else:
            tables[0].column(part)
    return list(dict.fromkeys(found))


def all_names(tables: Sequence[Table]) -> list[str]:
    return [
        name
        for at, table in enumerate(tables)
        for name in table.cells.columns
        if not any(before.lookup(name) for before in tables[:at])
    ]


def select_items(
    tables: Sequence[Table],
    group: Integers,
    wanted: Sequence[str],
    left_out: Sequence[str],
    coding: Coding,
    notes: list[str],
) -> list[Item]:
    """`wanted` names the items. By default all columns are, but those `left_out`, and those that plainly are none."""
    skipped = {table.lookup(name) for table in tables for name in left_out}
    skipped |= set() if wanted else {name for table in tables for name in table.not_items}
    respelt = _one_coding(tables)
    columns = [
        Values(Column.read(name, tables, respelt), coding)
        for name in wanted or all_names(tables)
        if name not in skipped
    ]
    neighbours = Neighbours(columns)
    items, faults, aside = [], [], dict[str, list[str]]()
    for values in columns:
        name, holders = values.column.name, [table for table in tables if table.lookup(values.column.name)]
        is_count = neighbours.are_counts and coding.cut is not None and _straddles(values, coding.cut)
        found: Item | Fault | str
        if not values.counts:
            found = Fault(name, "is empty") if wanted else "empty"
        elif values.is_identifier and not (wanted or is_count):
            found = "identifiers or other many-valued columns"
        elif len(holders) < len(tables) and coding.blank != "absent":
            found = Fault(name, f"is only in {holders[0].source}", "--blank absent")
        else:
            found = neighbours.item(values) or "constant, and no answer"
        if isinstance(found, Fault) and not wanted and len(values.counts) > 1 and _follows(values, group):
            found = "another name for the groups"
        if isinstance(found, str):
            aside.setdefault(found, []).append(name)
        elif isinstance(found, Fault):
            faults.append(found)
        else:
            items.append(found)
    if faults:
        raise InputError(_refusal(faults, columns, len(items)))
    if coding.cut is not None and not neighbours.are_counts:
        _refuse_shifted_scales(items, group)
    if len(items) < 2:
        others = aside.get("identifiers or other many-valued columns")
        advice = (
            f" These have more than two values: {listed(others)}. If they are counts, add --cut 1." if others else ""
        )
        raise InputError(f"A network needs at least two binary columns, and there are {len(items)}.{advice}")
    notes += [f"Set aside as {why}: {listed(names, 60)}." for why, names in aside.items()]
    return items


def _straddles(values: Values, cut: float) -> bool:
    """Whether a column of many values is an item too, in a table of counts. An id or a total is not."""
    numbers = [token for token in values.counts if isinstance(token, float)]
    return bool(numbers) and min(numbers) < cut <= max(numbers) and max(values.counts.values()) > 1


def _refuse_shifted_scales(items: list[Item], group: Integers) -> None:
    """One group rated from 0 to 5, and another from 1 to 6."""
    spans = set()
    for at in range(int(group.max()) + 1):
        rows = group == at
        used = ((item.values, np.unique(item.values.column.codes[rows])) for item in items)
        numbers = [(values.scale or {}).get(values.tokens[code], np.nan) for values, codes in used for code in codes]  # type: ignore[arg-type]
        if rows.sum() * len(items) >= _CELLS_THAT_SHOW_A_SCALE and not np.isnan(numbers).all():
            spans.add((np.nanmin(numbers), np.nanmax(numbers)))
    if len(spans) > 1 and len({most - least for least, most in spans}) == 1:
        shown = " and ".join(f"{least:g} to {most:g}" for least, most in sorted(spans))
        raise InputError(f"The groups' ratings run from {shown}, so one cut does not fit them. Put them on one scale.")


def _follows(values: Values, group: Integers) -> bool:
    count = int(group.max()) + 1
    return len(np.unique(values.column.codes * count + group)) == count


def _one_coding(tables: Sequence[Table]) -> list[dict[str, str]]:
    """A file of ±1 may meet one of 0 and 1. In a file that has 0, a −1 is something else."""
    if len(tables) < 2:
        return []
    heads = ([cells.unique() for _, cells in table.cells.head(1000).items()] for table in tables)
    spellings = [{clean(cell) for own in head if len(own) <= 3 for cell in own} for head in heads]
    tokens = [{token_of(text) for text in own} for own in spellings]
    any_zero = any(own & {0, "no", "false"} for own in tokens)
    return [
        {text: "0" for text in texts if token_of(text) == -1} if any_zero and 0 not in own else {}
        for texts, own in zip(spellings, tokens, strict=True)
    ]


def _refusal(faults: list[Fault], columns: list[Values], usable: int) -> str:
    by_reason: dict[str, list[str]] = {}
    for fault in faults:
        by_reason.setdefault(fault.reason, []).append(repr(fault.column))
    lines = [
        f"{'Each of the columns' if len(names) > 1 else 'Column'} {listed(names, 40)} {reason}."
        for reason, names in list(by_reason.items())[:_MOST_FAULTS]
    ]
    if rest := [name for names in list(by_reason.values())[_MOST_FAULTS:] for name in names]:
        lines.append(f"Also at fault: {listed(rest, 60)}.")
    options = dict.fromkeys(fault.option for fault in faults)
    if codes := [option for option in options if option.startswith("--na")]:
        lines.append(f"Correct those cells or, if they mark a missing answer, add {' '.join(codes[:_MOST_FAULTS])}")
    if "--cut" in options:
        scales = {fault.column for fault in faults if fault.option == "--cut"}
        cut = _usual_cut([each for each in columns if each.column.name in scales])
        lines.append(f"To count a rating or a count of K or more as present, add --cut K, such as --cut {cut:g}")
    if "numbers" in options:
        lines.append("--cut needs numbers, so recode any ratings that are words")
    if "--blank absent" in options:
        lines.append("If an empty cell, or a column that a file lacks, means absent, add --blank absent")
    if usable > 1 and len(faults) <= 60:
        lines.append(
            f"To leave {'it' if len(faults) == 1 else 'them all'} out, add "
            f"{exclusion([fault.column for fault in faults])}"
        )
    elif len(options) > 1 or options.keys() & {"", "numbers"}:
        lines.append("To choose the items, use --columns or --exclude. Both take patterns, such as 'q*'")
    return "\n".join(lines)


def _usual_cut(scales: list[Values]) -> float:
    """Any at all for counts, and above the middle for ratings."""
    ranges = Counter((min(each.scale.values()), max(each.scale.values())) for each in scales if each.scale)
    least, most = ranges.most_common(1)[0][0]
    return 1 if least == 0 and most > 10 else (least + most) // 2 + 1


def exclusion(names: Sequence[str]) -> str:
    """The option that leaves these columns out, ready to paste into a shell."""
    if any("," in name for name in names):
        return " ".join(f"--exclude {quote(name)}" for name in names)
    return f"--exclude {quote(','.join(names))}"


def readings(items: Sequence[Item]) -> tuple[list[str], list[str]]:
    """Sentences that say how values were read: the guesses, and then the rest."""
    names: dict[tuple[str, bool], list[str]] = {}
    for item in items:
        names.setdefault((item.reading, item.is_guess), []).append(item.values.column.name)
    sentences: tuple[list[str], list[str]] = [], []
    for (reading, is_guess), own in names.items():
        where = f"all {len(items)} items" if len(names) == 1 else listed(own)
        doubt = " Nothing says which is which, and the other way would reverse the signs of those edges." * is_guess
        sentences[not is_guess].append(f"Read {reading} in {where}.{doubt}")
    marks = {
        text
        for item in items
        for text, token in zip(item.values.column.texts, item.values.tokens, strict=True)
        if text and (token is None or (token == "" and item.values.coding.blank != "absent"))
    }
    if marks:
        sentences[1].append(f"Read {listed([repr(mark) for mark in sorted(marks)])} as missing.")
    if items[0].values.coding.blank == "absent":
        sentences[1].append("Read empty cells as absent.")
    return sentences
