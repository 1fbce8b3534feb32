"""From a file to its table."""

import csv
import io
from pathlib import Path

import numpy as np
import pandas as pd

from isingbench.datasets._support.errors import InputError
from isingbench.datasets.reading.table import Row, Table, find_table

MAX_FILE_BYTES = 2**29


def read_table(path: str | Path, sheet: str | None = None) -> Table:
    """Read a CSV or TSV file, an Excel workbook, a Parquet file or a .npy array."""
    path = Path(path)
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path} is past the limit of {MAX_FILE_BYTES // 2**20} MiB for one file.")
    suffix = path.suffix.lower()
    try:
        if suffix == ".npy":
            return Table.of(np.load(path, allow_pickle=False), path.name)
        if suffix in (".parquet", ".pq"):
            return Table.of(pd.read_parquet(path), path.name)
        return find_table(_sheet_rows(path, sheet) if suffix in (".xlsx", ".xlsm") else _text_rows(path), path.name)
    except InputError:
        raise
    except Exception as error:  # each reader has its own errors for a damaged file
        raise InputError(f"Cannot read {path}: {error}") from error


def _text_rows(path: Path) -> list[Row]:
    from clevercsv import Detector
    from clevercsv.encoding import get_encoding

    text = path.read_bytes().decode(get_encoding(path) or "ascii", "replace")
    if "\0" in text:
        raise InputError(f"{path} is not text. Save it as CSV, xlsx, Parquet or .npy.")
    lines = io.StringIO(text, newline=None).readlines()
    dialect = Detector().detect("".join(lines[:40]), delimiters=[",", ";", "\t", "|", " "])
    reader = csv.reader(lines, delimiter=(dialect and dialect.delimiter) or ",", skipinitialspace=True)
    return [(reader.line_num, cells) for cells in reader]


def _sheet_rows(path: Path, sheet: str | None) -> list[Row]:
    sheets = pd.read_excel(path, sheet_name=None, header=None, dtype=object, na_filter=False)
    filled = [name for name, cells in sheets.items() if not cells.empty]
    if sheet is None and len(filled) == 1:
        sheet = filled[0]
    if sheet not in filled:
        raise InputError(f"{path.name} has data on the sheets {', '.join(filled)}. Choose one with --sheet.")
    return list(enumerate(sheets[sheet].to_numpy().tolist(), start=1))
