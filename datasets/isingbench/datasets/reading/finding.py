"""Finding the table among the rows of a sheet or a text file."""

from collections import Counter
from collections.abc import Sequence

import pandas as pd

from isingbench.datasets._support.errors import InputError
from isingbench.datasets.reading.cells import Token, clean, is_missing, token_of
from isingbench.datasets.reading.table import Table, refuse_too_large
from isingbench.datasets.reading.words import is_yes_or_no

Row = tuple[int, Sequence[str]]  # its line number and its cells

_PREAMBLE = 50  # rows in which to look for the header
_EXTRA_HEADERS = 3  # a survey export may follow the names with the questions' text, their ids, and more


def find_table(rows: list[Row], source: str, blank_rows: bool = False, transpose: bool = False) -> Table:
    """The table in `rows`, without titles above it, notes below it, or empty columns.

    Empty rows go too, unless `blank_rows` says that a row of empty cells is one with nothing ticked.
    `transpose` says that the caller will turn the table.
    """
    blank = [row for row in rows if not any(map(str.strip, row[1]))]
    rows = [row for row in rows if any(map(str.strip, row[1]))] if blank else rows
    if not rows:
        raise InputError(f"{source} holds no data.")
    comments = next((at for at, (_, cells) in enumerate(rows) if not _is_comment(cells)), 0)
    header_at = _header_position(rows[comments:])
    start = comments if header_at is None else comments + header_at + 1
    body, skipped = rows[start:], [line for line, _ in rows[: start - (header_at is not None)]]
    while len(body) > 2 and _is_footnote(body):
        skipped.append(body.pop()[0])
    if header_at is None:
        header = [""] * Counter(len(cells) for _, cells in body).most_common(1)[0][0]
    else:
        header = [clean(cell) for cell in rows[start - 1][1]]
        repeats = {line for line, cells in body if cells == rows[start - 1][1]}
        body = [row for row in body if row[0] not in repeats]
        extra = 0 if transpose else _extra_headers(body)  # there, such a row names the samples' groups
        skipped += [*repeats, *(line for line, _ in body[:extra])]
        body = body[extra:]
        header = [""] * _lacks_row_names_header(header, body) + header
    if not body:
        raise InputError(f"{source} has a header and no rows.")

    needed = _filled_width(header) or _filled_width(body[0][1])
    if blank_rows:
        after = rows[start - 1][0] if start else 0
        body = sorted([*body, *(row for row in blank if row[0] > after and len(row[1]) >= max(2, needed))])
    width = needed
    for line, cells in body:
        if len(cells) > width:
            width = max(width, _filled_width(cells))
        if len(cells) < needed or width > len(header):
            raise InputError(
                f"{source}, line {line}: the row has {len(cells)} cells, but the table has {needed} columns."
            )
    refuse_too_large(source, len(body), width)
    frame = pd.DataFrame(
        [cells if len(cells) == width else [*cells, *[""] * width][:width] for _, cells in body],
        [line for line, _ in body],
        dtype=object,
    )
    used = [at for at, name in enumerate(header[:width]) if name or any(map(clean, frame[at].unique()))]
    unnamed = "{}" if header_at is None else "(unnamed column {})"
    names = [header[at] or unnamed.format(order + (header_at is not None)) for order, at in enumerate(used)]
    lines = ", ".join(map(str, sorted(skipped)[:20]))
    notes = (f"{source}: set aside text outside the table, on line {lines}.",) if skipped else ()
    return Table(frame[used].set_axis(names, axis=1), source, header_at is not None, notes=notes)


def _filled_width(cells: Sequence[str]) -> int:
    return next((at + 1 for at in reversed(range(len(cells))) if cells[at].strip()), 0)


def _is_comment(cells: Sequence[str]) -> bool:
    return cells[0].startswith("#") and _filled_width(cells) == 1


def _filled_tokens(rows: list[Row]) -> list[list[tuple[int, Token]]]:
    known: dict[str, Token] = {cell: token_of(cell) for cell in {cell for _, cells in rows for cell in cells}}
    return [[(at, known[cell]) for at, cell in enumerate(cells) if not is_missing(known[cell])] for _, cells in rows]


def _header_position(rows: list[Row]) -> int | None:
    """The fullest of the rows that come before the first row of data."""
    tokens = _filled_tokens(rows[: 2 * _PREAMBLE])
    seen = Counter(cell for row in tokens for cell in row)
    answers = Counter(at for row in tokens for at, token in row if is_yes_or_no(token))
    widest = max(map(len, tokens))
    fractional = [any(isinstance(token, float) and token % 1 for _, token in row) for row in tokens]
    leading: list[int] = []
    for line, row in enumerate(tokens[:_PREAMBLE]):
        numbers = [token for _, token in row if isinstance(token, float)]
        numbered = len(numbers) > 2 and numbers in ([*range(len(numbers))], [*range(1, len(numbers) + 1)])
        usual = sum(
            token in (0, 1, -1, 2) or seen[at, token] > 2 or (is_yes_or_no(token) and answers[at] > 1)
            for at, token in row
        )
        holds_weights = fractional[line] and (bool(leading) or any(fractional[line + 1 :]))
        is_data = (2 * usual > len(row) or holds_weights) and not numbered
        if (is_data and 2 * len(row) >= widest) or (leading and leading[-1] == widest):
            break
        lacks_corner = len(row) == widest - 1 > 1 and row[0][0] == 1  # above a column of row names
        leading.append(0 if is_data else len(row) + lacks_corner)
    if not any(leading):
        return None
    return max(range(len(leading)), key=lambda at: (leading[at], at))


def _extra_headers(body: list[Row]) -> int:
    """How many first rows are words that no answer below them repeats."""
    if len(body) < 4 * _EXTRA_HEADERS:
        return 0
    tokens = _filled_tokens(body[: 2 * _PREAMBLE])
    below = Counter(cell for row in tokens[_EXTRA_HEADERS:] for cell in row)
    items = {at for (at, _), count in below.items() if 4 * count > len(tokens) - _EXTRA_HEADERS}
    for count, row in enumerate(tokens[:_EXTRA_HEADERS]):
        strange = [at for at, token in row if isinstance(token, str) and not (below[at, token] or is_yes_or_no(token))]
        if 2 * len(items.intersection(strange)) <= max(2, len(items)):
            return count
    return _EXTRA_HEADERS


def _is_footnote(body: list[Row]) -> bool:
    """A last row with one phrase, under a table of several columns."""
    filled = [clean(cell) for cell in body[-1][1] if cell.strip()]
    if len(filled) > 1 or " " not in filled[0] or _filled_width(body[0][1]) < 2:
        return False
    return all(filled[0] not in map(str.strip, cells) for _, cells in body[-_PREAMBLE:-1])


def _lacks_row_names_header(header: list[str], body: list[Row]) -> bool:
    """R's write.table gives the column of row names no cell in the header."""
    one_longer = all(len(cells) == len(header) + 1 for _, cells in body)
    return one_longer and any(cells[-1].strip() for _, cells in body) and len({c[0] for _, c in body}) == len(body)
