"""A study's tidy tables."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

Row = dict[str, Any]


def _interval(name: str) -> list[str]:
    return [name, f"{name}_low", f"{name}_high"]


# Each table's columns, after those that name the scenario and the problem.
COLUMNS = {
    "risk": [
        *("method", "rule", "n", "trials", "type1", "type2", *_interval("risk"), "status", "given", "worst"),
        *("cutoff", "type1_low", "type1_high", "type2_low", "type2_high"),
    ],
    "complexity": ["method", "rule", *_interval("n"), "status", "given", "trials"],
    "limits": ["limit", *_interval("n")],
    "floors": ["limit", "n", *_interval("risk")],
    "speed": ["method", "n", *_interval("seconds"), "peak_bytes", "threads", "status", "given"],
    "wins": ["method", "rival", "rule", "given", "table", "n", *_interval("difference")],
    "hessian": ["largest", "smallest_changed", "status"],
    "failures": ["method", "n", "trial", "error", "traceback", "replay"],
}
_OPTIONAL = ["rate", *_interval("seconds")]
_WHOLE = {"n", "n_low", "n_high", "trials", "trial", "peak_bytes", "threads"}
_SCENARIO_END = ["tolerance", "change", "s", "problem"]
RESERVED_COLUMNS = {"dataset", *_SCENARIO_END, *_OPTIONAL}.union(*COLUMNS.values())


@dataclass(frozen=True, eq=False)
class Results:
    """One DataFrame a table; a table that the study does not measure is empty."""

    risk: pd.DataFrame
    complexity: pd.DataFrame
    limits: pd.DataFrame
    floors: pd.DataFrame
    speed: pd.DataFrame
    wins: pd.DataFrame
    hessian: pd.DataFrame
    failures: pd.DataFrame
    page: Path | None = None


def make_tables(rows: Mapping[str, list[Row]], scenarios: list[Row]) -> dict[str, pd.DataFrame]:
    named = dict.fromkeys(key for scenario in scenarios for key in scenario if key not in _SCENARIO_END)
    whole = _WHOLE | {key for key in named if all(type(each.get(key, 0)) is int for each in scenarios)}
    tables = {}
    for name, own in COLUMNS.items():
        present = [key for key in _OPTIONAL if key not in own and any(key in row for row in rows[name])]
        table = pd.DataFrame(rows[name], columns=[*named, *_SCENARIO_END, *own, *present])
        gapped = [key for key in table.columns if key in whole and table[key].isna().any()]
        tables[name] = table.astype(dict.fromkeys(gapped, "Int64"))
    return tables
