"""Reading result folders as one."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from isingbench.reports.files import MANIFEST, ReportError, read_csv, read_manifest
from isingbench.reports.scenarios import scenario_columns, stacked
from isingbench.reports.schema import TABLES, Results, make_table


def read_results(folders: Sequence[Path]) -> Results:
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
        merged = Results.of(tables, manifest)
    return merged


def _runs(manifest: dict[str, Any]) -> list[dict[str, Any]]:
    return list(manifest.get("merged", [manifest]))


def _read(folder: Path) -> Results:
    manifest = read_manifest(folder)
    if "format" not in manifest:
        raise ReportError(f"{folder} holds no finished results: it has no {MANIFEST}. Run its study to the end.")
    paths = {name: folder / f"{name}.csv" for name in TABLES}
    tables = {name: read_csv(path) if path.exists() else make_table(name) for name, path in paths.items()}
    return Results.of(tables, manifest)


def _joined(name: str, first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    both = stacked(first, second)
    return both.drop_duplicates([*scenario_columns(both), *TABLES[name].keys], ignore_index=True)


def _clashes(first: Results, second: Results) -> set[str]:
    labels: set[str] = set()
    for name in ("risk", "complexity", "recovery", "speed"):
        both = stacked(first.tables[name], second.tables[name])
        distinct = both.drop_duplicates(
            [column for column in both.columns if name == "speed" or "seconds" not in column]
        )
        labels.update(distinct["method"][distinct.duplicated([*scenario_columns(both), *TABLES[name].keys])])
    return labels
