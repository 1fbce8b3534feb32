"""The files of a result folder."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from isingbench.reports.layout import MANIFEST, RESULT_FILES
from isingbench.reports.ledger import Ledger, ReportError, Writer
from isingbench.reports.schema import BASIS, TEXT_COLUMNS, Results

# A spreadsheet would run a cell that starts so. A leading apostrophe keeps it text.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def csv_text(table: pd.DataFrame) -> str:
    def guard(cell: Any) -> Any:
        return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell

    guarded = _map_text(table, guard).rename(columns=guard)
    return guarded.to_csv(index=False, float_format="%.10g", lineterminator="\n")


def read_csv(path: Path) -> pd.DataFrame:
    def unguard(cell: Any) -> Any:
        return cell[1:] if isinstance(cell, str) and cell.startswith("'") and _FORMULA.match(cell) else cell

    try:
        table = pd.read_csv(path, dtype=dict.fromkeys(TEXT_COLUMNS, object), keep_default_na=False, na_values=[""])
    except ValueError as error:
        raise ReportError(f"Cannot read {path}: {error}") from error
    if not {"dataset", "s", "problem"} <= set(table.columns):
        raise ReportError(f"{path} is not a table of results: it lacks the columns dataset, s and problem.")
    return _map_text(table, unguard).assign(**{name: value for name, value in BASIS.items() if name not in table})


def _map_text(table: pd.DataFrame, change: Callable[[Any], Any]) -> pd.DataFrame:
    table = table.copy()
    for name in table.select_dtypes(exclude=["number", "bool"]):
        table[name] = table[name].map(change)
    return table


def write_results(folder: Path, results: Results, writer: Writer = "merged report") -> None:
    # An empty limits.csv says that none applies.
    files = {f"{name}.csv": csv_text(rows) for name, rows in results.tables.items() if name == "limits" or len(rows)}
    files[MANIFEST] = json.dumps(results.manifest, indent=1, ensure_ascii=False) + "\n"
    (ledger := Ledger(folder, writer)).refuse_foreign(RESULT_FILES)
    ledger.replace(RESULT_FILES, files)
