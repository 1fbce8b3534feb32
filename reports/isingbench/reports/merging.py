"""Reading result folders as one."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from isingbench.reports.files import MANIFEST, TABLES, ReportError, ResultSet, read_csv, read_manifest
from isingbench.reports.scenarios import parameters, scenario_columns

_END = ["tolerance", "change", "s", "problem"]
# What names a row, besides its scenario.
_KEYS = {
    "risk": ["method", "rule", "n"],
    "complexity": ["method", "rule"],
    "limits": ["limit"],
    "floors": ["limit", "n"],
    "speed": ["method", "n"],
    "wins": ["method", "rival", "rule", "table", "n"],
    "hessian": [],
    "failures": ["method", "n"],
}


def read_results(folders: Sequence[Path]) -> ResultSet:
    """A method that has other figures for the same cell in a later folder gains that folder's name."""
    merged, *others = map(_read, folders)
    for folder, other in zip(folders[1:], others, strict=True):
        if (other.manifest["level"], other.power) != (merged.manifest["level"], merged.power):
            raise ReportError(f"{folder} has another level or target power, so its figures do not compare.")
        renamed = {label: f"{label} [{folder}]" for label in _clashes(merged, other)}
        tables = {
            name: _joined(
                name, merged.tables[name], table.replace({"method": renamed, "rival": renamed} if renamed else {})
            )
            for name, table in other.tables.items()
        }
        methods = {renamed.get(label, label): about for label, about in other.manifest["methods"].items()}
        manifest = merged.manifest | {"methods": merged.manifest["methods"] | methods}
        manifest["merged"] = [*_runs(merged.manifest), *_runs(other.manifest)]
        merged = ResultSet(tables, manifest)
    return merged


def _runs(manifest: dict[str, Any]) -> list[dict[str, Any]]:
    return list(manifest.get("merged", [manifest]))


def _read(folder: Path) -> ResultSet:
    manifest = read_manifest(folder)
    if "format" not in manifest:
        raise ReportError(f"{folder} holds no finished results: it has no {MANIFEST}. Run its study to the end.")
    paths = {name: folder / f"{name}.csv" for name in TABLES}
    tables = {
        name: read_csv(path) if path.exists() else pd.DataFrame(columns=["dataset", *_END, *_KEYS[name]])
        for name, path in paths.items()
    }
    return ResultSet(tables, manifest)


def _stacked(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    if first.empty or second.empty:
        return second if first.empty else first
    leading = dict.fromkeys(name for name in (*parameters(first), *parameters(second)) if name not in _END)
    both = pd.concat([first, second], ignore_index=True)
    return both[list(dict.fromkeys(["dataset", *leading, *_END, *both.columns]))]


def _joined(name: str, first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    both = _stacked(first, second)
    return both.drop_duplicates([*scenario_columns(both), *_KEYS[name]], ignore_index=True)


def _clashes(first: ResultSet, second: ResultSet) -> set[str]:
    labels: set[str] = set()
    for name in ("risk", "complexity", "speed"):
        both = _stacked(first.tables[name], second.tables[name])
        distinct = both.drop_duplicates(
            [column for column in both.columns if name == "speed" or "seconds" not in column]
        )
        labels.update(distinct["method"][distinct.duplicated([*scenario_columns(both), *_KEYS[name]])])
    return labels
