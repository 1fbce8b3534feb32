"""Reading result folders as one."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from isingbench.reports.files import read_csv
from isingbench.reports.layout import MANIFEST
from isingbench.reports.ledger import ReportError, read_manifest
from isingbench.reports.scenarios import scenario_columns, stacked
from isingbench.reports.schema import TABLES, Results, make_table


def read_results(folders: Sequence[Path]) -> Results:
    """A method that has other figures for the same cell in a later folder gains that folder's name."""
    merged, *others = map(_read, folders)
    for folder, other in zip(folders[1:], others, strict=True):
        if (other.manifest["level"], other.power) != (merged.manifest["level"], merged.power):
            raise ReportError(f"{folder} has another level or target power, so its figures do not compare.")
        other = _apart(merged, other)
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
    if not manifest:
        raise ReportError(f"{folder} holds no finished results: it has no {MANIFEST}. Run its study to the end.")
    paths = {name: folder / f"{name}.csv" for name in TABLES}
    tables = {name: read_csv(path) if path.exists() else make_table(name) for name, path in paths.items()}
    for table in tables.values():  # format 1 recorded the seed alone
        table["graph_id"] = table["graph_id"].replace("", f"{manifest.get('seed')}:")
    return Results.of(tables, manifest)


def _apart(first: Results, second: Results) -> Results:
    """`second`, with a new name for each scenario that `first` has on other graphs."""
    known = {_scenario(row): row["graph_id"] for table in first.tables.values() for row in _rows(table)}

    def name(row: dict[Any, Any]) -> str:
        seed, _, digest = row["graph_id"].partition(":")
        other_seed, _, other_digest = known.get(_scenario(row), row["graph_id"]).partition(":")
        if digest == other_digest if digest and other_digest else seed == other_seed:
            return str(row["dataset"])
        return f"{row['dataset']} [{f'graphs {digest}' if seed == other_seed else f'seed {seed}'}]"

    tables = {key: table.assign(dataset=list(map(name, _rows(table)))) for key, table in second.tables.items()}
    return Results.of(tables, second.manifest)


def _rows(table: pd.DataFrame) -> list[dict[Any, Any]]:
    return table[[*scenario_columns(table, without=["problem"]), "graph_id"]].to_dict("records")


def _scenario(row: dict[Any, Any]) -> frozenset[Any]:
    return frozenset((key, value) for key, value in row.items() if key != "graph_id" and pd.notna(value))


def _joined(name: str, first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    both = stacked(first, second)
    return both.drop_duplicates([*scenario_columns(both), *TABLES[name].keys], ignore_index=True)


def _clashes(first: Results, second: Results) -> set[str]:
    labels: set[str] = set()
    for name in ("risk", "complexity", "recovery", "speed"):
        both = stacked(first.tables[name], second.tables[name])
        distinct = both.drop_duplicates(
            [column for column in both.columns.drop("graph_id") if name == "speed" or "seconds" not in column]
        )
        labels.update(distinct["method"][distinct.duplicated([*scenario_columns(both), *TABLES[name].keys])])
    return labels
