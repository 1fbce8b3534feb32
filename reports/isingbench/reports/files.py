"""The files of a result folder."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

PAGE = "index.html"
MANIFEST = "run.json"
TABLES = ("risk", "complexity", "limits", "floors", "speed", "wins", "hessian", "failures")
_TEXT = ("dataset", "method", "rival", "status", "error", "traceback", "replay")
# A spreadsheet would run a cell that starts so. A leading apostrophe keeps it text.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


class ReportError(ValueError):
    """The folders cannot be read or merged."""


@dataclass(frozen=True, eq=False)
class ResultSet:
    tables: dict[str, pd.DataFrame]  # every name in TABLES; empty where nothing was measured
    manifest: dict[str, Any]

    @property
    def power(self) -> float | None:
        """The target power, if the search had one in place of a target risk."""
        power: float | None = (self.manifest["complexity"] or {}).get("power")
        return power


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
        table = pd.read_csv(path, dtype=dict.fromkeys(_TEXT, object), keep_default_na=False, na_values=[""])
    except ValueError as error:
        raise ReportError(f"Cannot read {path}: {error}") from error
    if not {"dataset", "s", "problem"} <= set(table.columns):
        raise ReportError(f"{path} is not a table of results: it lacks the columns dataset, s and problem.")
    return _map_text(table, unguard)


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


def write_results(folder: Path, tables: Mapping[str, pd.DataFrame], manifest: Mapping[str, Any]) -> None:
    for name in TABLES:
        if name == "limits" or not tables[name].empty:  # an empty limits.csv says that none applies
            write_file(folder / f"{name}.csv", csv_text(tables[name]))
        else:
            (folder / f"{name}.csv").unlink(missing_ok=True)
    write_file(folder / MANIFEST, json.dumps(manifest, indent=1, ensure_ascii=False) + "\n")
