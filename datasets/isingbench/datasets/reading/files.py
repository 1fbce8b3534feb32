"""From a file to its table."""

import csv
import gzip
import io
import sys
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from isingbench.datasets._support.errors import InputError
from isingbench.datasets.reading.finding import Row, find_table
from isingbench.datasets.reading.statistical import READERS
from isingbench.datasets.reading.table import Table, refuse_too_large
from isingbench.datasets.reading.workbooks import sheet_rows

MAX_FILE_BYTES = 2**29
_CHUNK = 2**22


def read_table(
    path: str | Path,
    sheet: str | None = None,
    encoding: str | None = None,
    blank_rows: bool = False,
    transpose: bool = False,
) -> Table:
    """Read a file of any supported kind, which its suffix tells. `find_table` describes the last two settings."""
    path = Path(path)
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    _refuse_too_long(path, path.stat().st_size)
    suffix = path.suffix.lower()
    try:
        if suffix in (".xlsx", ".xlsm"):
            return find_table(sheet_rows(path, sheet), path.name, blank_rows, transpose)
        if sheet is not None:
            raise InputError(f"{path} is not a workbook, so --sheet does not apply.")
        if suffix in READERS:
            return READERS[suffix](path, encoding)
        if suffix in (".parquet", ".pq", ".feather", ".arrow"):
            return _columnar(path, "parquet" if suffix.startswith(".p") else "feather")
        if suffix == ".npy":
            array = np.load(path, mmap_mode="r", allow_pickle=False)
            refuse_too_large(path.name, len(array), array[:1].size)
            return Table.of(np.array(array), path.name)
        return find_table(_text_rows(path, encoding), path.name, blank_rows, transpose)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # each reader has its own errors for a damaged file
        raise InputError(f"Cannot read {path}: {error}") from error


def _refuse_too_long(path: Path, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"{path} is past the limit of {MAX_FILE_BYTES // 2**20} MiB for one file.")


def _columnar(path: Path, kind: str) -> Table:
    from pyarrow.dataset import dataset

    columns = dataset(path, format=kind)
    refuse_too_large(path.name, columns.count_rows(), len(columns.schema))
    return Table.of(columns.to_table().to_pandas(), path.name)


def _text_rows(path: Path, encoding: str | None) -> list[Row]:
    from bs4.dammit import UnicodeDammit
    from clevercsv import Detector

    with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
        data = b"".join(islice(iter(partial(file.read, _CHUNK), b""), MAX_FILE_BYTES // _CHUNK + 1))
    _refuse_too_long(path, len(data))
    refuse_too_large(path.name, max(data.count(b"\n"), data.count(b"\r")) - 1, 1)
    # A byte order mark decides, and then the first of these that fits. Statistical guesses misread short headers.
    decoded = UnicodeDammit(
        data.decode(encoding).encode() if encoding else data or b"\n", user_encodings=["utf-8", "cp1252"]
    )
    text = decoded.unicode_markup
    if text is None or decoded.contains_replacement_characters or "\0" in text:
        raise InputError(
            f"{path} is not text in UTF-8, UTF-16 or Windows-1252. Give its --encoding, or save it as CSV."
        )
    lines = io.StringIO(text.removeprefix("\ufeff"), newline=None).readlines()
    dialect = Detector().detect(
        "".join(line[:2000].rstrip("\n") + "\n" for line in lines[:40]), delimiters=[",", ";", "\t", "|", " "]
    )
    delimiter = (dialect and dialect.delimiter) or ","
    refuse_too_large(path.name, len(lines) - 1, text.count(delimiter) // max(1, len(lines)))
    # Without `strict`, a stray quote would swallow the rows after it.
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    rows: list[Row] = []
    try:
        rows.extend((reader.line_num, tuple(map(sys.intern, cells))) for cells in reader)
    except csv.Error as error:
        raise InputError(
            f"{path.name}, line {rows[-1][0] + 1 if rows else 1}: a quotation mark is out of place ({error})."
        ) from error
    return rows
