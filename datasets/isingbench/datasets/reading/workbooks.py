"""The rows of an Excel sheet. Only filled cells are held, so one far from the rest costs nothing."""

import warnings
from bisect import bisect_left, bisect_right
from contextlib import closing
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from isingbench.datasets._support.errors import InputError
from isingbench.datasets.reading.cells import clean, folded
from isingbench.datasets.reading.finding import Row
from isingbench.datasets.reading.table import refuse_too_large

_MAX_UNPACKED_BYTES = 2**29
_LONGEST_GAP = 1000  # of empty rows within a table


def sheet_rows(path: Path, sheet: str | None) -> list[Row]:
    from openpyxl import load_workbook

    with ZipFile(path) as archive:
        if sum(part.file_size for part in archive.infolist()) > _MAX_UNPACKED_BYTES:
            raise InputError(f"{path.name} is past the limit of 512 MiB once unpacked. Save it as CSV.")
    with warnings.catch_warnings(action="ignore"), closing(load_workbook(path, read_only=True, data_only=True)) as book:
        filled = [each for each in book.worksheets if _filled_cells(each, first_only=True)]
        chosen = [each for each in filled if sheet is None or folded(each.title) == folded(sheet)]
        if len(chosen) != 1:
            titles = ", ".join(each.title for each in filled)
            raise InputError(
                f"{path.name} has data on the sheets {titles}. Choose one with --sheet."
                if filled
                else f"{path.name} holds no data."
            )
        cells = _filled_cells(chosen[0])
    columns = sorted({column for row in cells.values() for column in row})
    lines = sorted(
        {
            near
            for line, after in zip(cells, [*cells][1:], strict=False)
            if after - line < _LONGEST_GAP
            for near in range(line, after)
        }
        | {*cells}
    )
    refuse_too_large(path.name, len(lines), len(columns))
    return [(line, [row.get(column, "") for column in columns]) for line in lines for row in [cells.get(line, {})]]


def _filled_cells(sheet: Any, first_only: bool = False) -> dict[int, dict[int, str]]:
    """By row and column. openpyxl's own iterators fill in the empty cells, and lose which ones are merged."""
    from openpyxl.worksheet._reader import WorkSheetParser
    from openpyxl.worksheet.cell_range import CellRange

    book, cells = sheet.parent, dict[int, dict[int, str]]()
    with sheet._get_source() as source:
        parser = WorkSheetParser(source, sheet._shared_strings, True, book.epoch, book._date_formats)
        for line, row in parser.parse():
            if filled := {cell["column"]: text for cell in row if (text := clean(cell["value"]))}:
                cells[line] = filled
                if first_only:
                    return cells
    lines = sorted(cells)
    for merged in (CellRange(each.ref) for each in getattr(parser.merged_cells, "mergeCell", ())):
        # A cell merged downward, such as a group's label, stands for each of its rows.
        if value := cells.get(merged.min_row, {}).get(merged.min_col):
            for line in lines[bisect_left(lines, merged.min_row) : bisect_right(lines, merged.max_row)]:
                cells[line][merged.min_col] = value
    return cells
