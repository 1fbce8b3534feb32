"""The files of a result folder."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from isingbench.reports.schema import BASIS, TEXT_COLUMNS, Results

PAGE = "index.html"
MANIFEST = "run.json"
# A spreadsheet would run a cell that starts so. A leading apostrophe keeps it text.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


class ReportError(ValueError):
    """The folders cannot be read or merged."""


def write_file(path: Path, content: str | bytes) -> None:
    """All or nothing, so that a kill or a full disk leaves the old file whole."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        partial.write_bytes(content.encode() if isinstance(content, str) else content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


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


def read_manifest(folder: Path) -> dict[str, Any]:
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
    except (OSError, ValueError):
        return {}
    return manifest if isinstance(manifest, dict) else {}


def write_results(folder: Path, results: Results) -> None:
    for name, table in results.tables.items():
        if name == "limits" or not table.empty:  # an empty limits.csv says that none applies
            write_file(folder / f"{name}.csv", csv_text(table))
        else:
            (folder / f"{name}.csv").unlink(missing_ok=True)
    write_file(folder / MANIFEST, json.dumps(results.manifest, indent=1, ensure_ascii=False) + "\n")
