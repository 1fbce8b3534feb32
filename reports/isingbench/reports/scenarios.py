"""The leading columns of a table: which scenario a row is about, and how to say so."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from isingbench.reports.schema import SCENARIO_END

Key = dict[str, Any]

PROBLEMS = {"gof": "testing", "eof": "locating", "sl": "learning"}
_SYMBOLS = {"alpha": "α", "beta": "β", "ell": "ℓ"}


def scenario_columns(table: pd.DataFrame, without: Sequence[str] = ()) -> list[str]:
    """`dataset` up to `problem`."""
    names = list(table.columns)
    return [name for name in names[: names.index("problem") + 1] if name not in without]


def parameters(table: pd.DataFrame) -> list[str]:
    return scenario_columns(table, without=("dataset", "change", "s", "problem"))


def groups(table: pd.DataFrame, by: Sequence[str]) -> Iterator[tuple[Key, pd.DataFrame]]:
    """In order of appearance."""
    for values, rows in table.groupby(list(by), sort=False, dropna=False):
        yield dict(zip(by, values, strict=True)), rows


def matching(table: pd.DataFrame, key: Mapping[str, Any]) -> pd.DataFrame:
    """The rows that agree with `key` in every column that both have."""
    keep = pd.Series(True, table.index)
    for name, value in key.items():
        if name in table.columns and len(table):
            keep &= table[name].isna() if pd.isna(value) else table[name] == value
    return table[keep]


def shown(value: Any) -> str:
    if pd.isna(value):
        return ""
    return f"{value:.10g}" if isinstance(value, float) else str(value)


def symbol(name: str) -> str:
    return _SYMBOLS.get(name, name)


def describe(key: Mapping[str, Any]) -> str:
    """Such as "binary_tree (p = 127, α = 0.1), delete, s = 11"."""
    settings = [
        f"{symbol(name)} = {shown(value)}"
        for name, value in key.items()
        if name not in ("dataset", "change", "s", "problem", "rule", "given") and shown(value)
        if (name, value) != ("tolerance", 0)
    ]
    parts = [f"{key['dataset']} ({', '.join(settings)})" if settings else key["dataset"]]
    parts += [key["change"]] if "change" in key else []
    return ", ".join(parts + ([f"s = {shown(key['s'])}"] if "s" in key else []))


def brief(key: Mapping[str, Any], table: pd.DataFrame) -> str:
    """As `describe`, with only what tells this scenario from the others in `table`."""
    same = table[table["dataset"] == key["dataset"]]
    varying = {name for name in parameters(table) if same[name].nunique(dropna=False) > 1}
    varying |= {"dataset", "s"} | ({"change"} if set(table["change"]) != {"delete"} else set())
    return describe({name: value for name, value in key.items() if name in varying})


def graphs_text(rows: pd.DataFrame) -> str:
    fewest, most = int(rows["graphs"].min()), int(rows["graphs"].max())
    return f"{fewest} to {most} graphs" if fewest < most else f"{most} graph{'s' * (most > 1)}"


def basis_text(rows: pd.DataFrame) -> str:
    """What stands behind the figures of these rows."""
    return graphs_text(rows) + ", approximate rows" * bool((rows["sampling"] != "exact").any())


def stacked(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    """The rows of both, with every scenario column still in front."""
    if first.empty or second.empty:
        return second if first.empty else first
    leading = dict.fromkeys(name for name in (*parameters(first), *parameters(second)) if name not in SCENARIO_END)
    both = pd.concat([first, second], ignore_index=True)
    return both[list(dict.fromkeys(["dataset", *leading, *SCENARIO_END, *both.columns]))]
