"""The tables of a study: their columns, what names a row, and the type that holds them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

Row = dict[str, Any]

TARGETS = {"gof": 1 / 4, "eof": 1 / 8, "sl": 1 / 8}
NO_RULE = "none"  # `eof` and `sl` judge a method's own edges
RECOVERY_FIGURES = ("sensitivity", "fdr", "familywise", "coverage", "rmse")

# A row starts with `dataset` and its parameters, then these.
SCENARIO_END = ("tolerance", "change", "s", "problem")
# Every table has these after its own columns. The values are those of a table from before they existed.
BASIS: Row = {"graphs": 1, "sampling": "exact", "graph_id": ""}


def with_interval(*names: str) -> list[str]:
    return [f"{name}{end}" for name in names for end in ("", "_low", "_high")]


@dataclass(frozen=True)
class Table:
    keys: list[str]  # with the scenario, these name a row
    columns: list[str]


TABLES = {
    "risk": Table(
        ["method", "rule", "n"],
        [
            *("method", "rule", "n", "trials", "type1", "type2", *with_interval("risk"), "status", "given", "worst"),
            *("cutoff", "type1_low", "type1_high", "type2_low", "type2_high"),
        ],
    ),
    "complexity": Table(["method", "rule"], ["method", "rule", *with_interval("n"), "status", "given", "trials"]),
    "recovery": Table(["method", "n"], ["method", "n", *with_interval(*RECOVERY_FIGURES), "status", "given", "trials"]),
    "limits": Table(["limit"], ["limit", *with_interval("n")]),
    "floors": Table(["limit", "n"], ["limit", "n", *with_interval("risk")]),
    "speed": Table(
        ["method", "n"], ["method", "n", *with_interval("seconds"), "peak_bytes", "threads", "status", "given"]
    ),
    "wins": Table(
        ["method", "rival", "rule", "table", "n"],
        ["method", "rival", "rule", "given", "table", "n", *with_interval("difference")],
    ),
    "hessian": Table([], ["largest", "smallest_changed", "status"]),
    "failures": Table(["method", "n"], ["method", "n", "trial", "error", "traceback", "replay"]),
}
TEXT_COLUMNS = ("dataset", "change", "method", "rival", "status", "error", "traceback", "replay", "graph_id")
_OPTIONAL = ("rate", "rhat", "unanswered")  # present only where some row has a value
_WHOLE = {"n", "n_low", "n_high", "trials", "trial", "peak_bytes", "threads"}
RESERVED_COLUMNS = {"dataset", *SCENARIO_END, *BASIS, *_OPTIONAL}.union(*(each.columns for each in TABLES.values()))


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    """A study's tidy tables. One that the study does not measure is empty.

    Attributes
    ----------
    risk, complexity, recovery, limits, floors, speed, wins, hessian, failures : DataFrame
        The contents of the CSV file of the same name.
    manifest : dict
        The contents of run.json: the study's settings, the versions and the hardware.
    page : Path or None
        Where the page was drawn.
    """

    risk: pd.DataFrame
    complexity: pd.DataFrame
    recovery: pd.DataFrame
    limits: pd.DataFrame
    floors: pd.DataFrame
    speed: pd.DataFrame
    wins: pd.DataFrame
    hessian: pd.DataFrame
    failures: pd.DataFrame
    manifest: dict[str, Any]
    page: Path | None = None

    @classmethod
    def of(cls, tables: Mapping[str, pd.DataFrame], manifest: dict[str, Any]) -> "Results":
        return cls(**tables, manifest=manifest, page=None)

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {name: getattr(self, name) for name in TABLES}

    @property
    def power(self) -> float | None:
        """The target power, if the search had one in place of a target risk."""
        power: float | None = (self.manifest["complexity"] or {}).get("power")
        return power

    def __repr__(self) -> str:
        return f"Results({', '.join(f'{name}: {len(rows)} rows' for name, rows in self.tables.items() if len(rows))})"


def make_table(name: str, rows: Sequence[Row] = (), scenarios: Sequence[Row] = ()) -> pd.DataFrame:
    """`scenarios` holds every scenario's leading columns, so that all tables of a study start alike."""
    named = dict.fromkeys(["dataset", *(key for each in scenarios for key in each if key not in SCENARIO_END)])
    whole = _WHOLE | {key for key in named if scenarios and all(type(each.get(key, 0)) is int for each in scenarios)}
    further = (key for row in rows for key, value in row.items() if value is not None)
    columns = dict.fromkeys([*named, *SCENARIO_END, *TABLES[name].columns, *BASIS, *further])
    table = pd.DataFrame(list(rows), columns=list(columns))
    return table.astype({key: "Int64" for key in table.columns if key in whole and table[key].isna().any()})
