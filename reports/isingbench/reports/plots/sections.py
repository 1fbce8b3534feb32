"""Which figures a set of results gets."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from isingbench.reports.plots.charts import Series, curves, ranking, risk_map
from isingbench.reports.plots.style import INK, Look, Picture, looks, styled
from isingbench.reports.ranking import RULES, is_scored, needs, with_power
from isingbench.reports.scenarios import (
    PROBLEMS,
    Key,
    basis_text,
    describe,
    groups,
    matching,
    parameters,
    scenario_columns,
    symbol,
)
from isingbench.reports.schema import TARGETS, Results
from isingbench.reports.summaries import recovery_figures

_MOST_S = 6  # plots of risk against n for one dataset; the map and the table hold every s
_MOST_LINES = 7  # with more methods, each kind gets its own plot
_MOST_FIGURES = 90  # in one section
_LIMITS = {"le_cam": ("#999999", "--"), "bayes": ("#555555", "-"), "fano": ("#555555", "-.")}
_DASHES = {"gof": "-", "eof": "--", "sl": ":"}


@dataclass(frozen=True)
class Section:
    name: str
    heading: str
    note: str
    pictures: list[Picture]
    truncated: bool


def draw_sections(results: Results) -> list[Section]:
    figures = _Figures(results)
    bars = "Bars are 95% intervals."
    grey = "" if results.limits.empty else " No method can go below a grey line."
    plans = [
        (
            "need",
            "Rows needed",
            f"{bars} A hollow triangle: the interval runs past n_max.{grey}",
            figures.needs,
        ),
        (
            "risk",
            "Power against n" if results.power else "Risk against n",
            f"{bars} Dotted: the target.{grey}",
            figures.risks,
        ),
        ("map", "Risk over (s, n)", "Blue cells reach the target. The table below has the intervals.", figures.maps),
        ("recovery", "Finding and measuring the change", f"The mean over trials. {bars}", figures.recoveries),
        ("hessian", "KLIEP's Hessian", "Exact eigenvalues at the true change.", figures.hessians),
        ("time", "Time and memory", f"One warm call on one thread, from a plain array. {bars}", figures.times),
    ]
    sections = []
    with styled():
        for name, heading, note, draw in plans:
            drawn = [picture for picture, _ in zip(draw(), range(_MOST_FIGURES + 1), strict=False)]
            if drawn:
                sections.append(Section(name, heading, note, drawn[:_MOST_FIGURES], len(drawn) > _MOST_FIGURES))
    return sections


def _points(rows: pd.DataFrame, x: str, y: str, unit: float = 1.0) -> pd.DataFrame:
    ends = {f"y{end}": rows[f"{y}{end}"] * unit for end in ("", "_low", "_high") if f"{y}{end}" in rows}
    return pd.DataFrame({"x": rows[x], **ends})


def _title(key: Key, rows: pd.DataFrame) -> str:
    kind = f"{key['rule']} rule" if key.get("rule", "none") != "none" else PROBLEMS.get(key.get("problem", ""))
    given = f"given {key['given']}" if "given" in key else None
    return f"{describe(key)}\n{', '.join(filter(None, [kind, given, basis_text(rows)]))}"


def _sweeps(table: pd.DataFrame) -> Iterator[tuple[Key, str, pd.DataFrame]]:
    """Sets of scenarios that lie along one axis: s if it varies, or else a parameter that tells them apart."""
    fixed = scenario_columns(table, without=["s", "problem"])
    for key, rows in groups(table, ["dataset", "change"]):
        varying = [name for name in parameters(table) if rows[name].nunique() > 1]
        count = len(rows[fixed].drop_duplicates())
        telling = [name for name in varying if rows[name].nunique() == count and rows[name].dtype.kind in "if"]
        if rows["s"].nunique() == 1 and telling:
            shared = {name: rows[name].iloc[0] for name in (*fixed, "s") if name not in varying}
            yield key | shared, telling[0], rows
        else:
            yield from ((own, "s", part) for own, part in groups(rows, fixed))


def _axis_name(name: str) -> str:
    return "changed edges s" if name == "s" else symbol(name)


class _Figures:
    def __init__(self, results: Results) -> None:
        self._results, self._tables = results, results.tables
        self._risk, self._needs, self._speed, self._hessian = (
            table if table.empty else table[is_scored(table)]
            for table in map(results.tables.__getitem__, ("risk", "complexity", "speed", "hessian"))
        )
        self._power = results.power
        self._looks: dict[str, Look] = looks(results.manifest["methods"])

    def _by_method(self, rows: pd.DataFrame, x: str, y: str, unit: float = 1.0) -> list[Series]:
        return [
            Series(key["method"], _points(own, x, y, unit), self._looks[key["method"]])
            for key, own in groups(rows.sort_values("method"), ["method"])
        ]

    def _limits(self, table: str, key: Key, x: str, y: str) -> list[Series]:
        rows = matching(self._tables[table], key)
        if rows.empty:
            return []
        return [
            Series(f"limit: {name}", _points(own, x, y), {"color": colour, "linestyle": dashes})
            for name, (colour, dashes) in _LIMITS.items()
            if len(own := rows[(rows["limit"] == name) & (rows["n"] > 0)])
        ]

    def needs(self) -> Iterator[Picture]:
        for key, axis, rows in _sweeps(self._needs) if len(self._needs) else ():
            crowded = rows["method"].nunique() > _MOST_LINES
            for kind, part in groups(rows, ["given"]) if crowded else [({}, rows)]:
                for rule in [rule for rule in RULES[:-1] if rule in set(part["rule"])] or ["none"]:
                    yield self._need(key | kind | {"rule": rule}, axis, part[part["rule"].isin([rule, "none"])])

    def _need(self, key: Key, axis: str, rows: pd.DataFrame) -> Picture:
        """Several problems share one plot, and differ in their dashes."""
        if rows["problem"].nunique() == 1:
            key, series = key | {"problem": rows["problem"].iloc[0]}, self._by_method(rows, axis, "n")
        else:
            series = [
                Series(f"{each.label}, {PROBLEMS[problem]}", each.rows, each.look | {"linestyle": dashes})
                for problem, dashes in _DASHES.items()
                for each in self._by_method(rows[rows["problem"] == problem], axis, "n")
            ]
        series += self._limits("limits", key, axis, "n")
        if "rate" in rows:
            rate = _points(rows.dropna(subset="rate").drop_duplicates(axis), axis, "rate")
            series.append(Series("pd/(α²s²)", rate, {"color": INK, "linestyle": ":"}))
        title = _title(key, rows)
        return curves(title, _axis_name(axis), "rows needed", series)

    def risks(self) -> Iterator[Picture]:
        for _, rows in groups(self._risk, scenario_columns(self._risk, without=["s"])) if len(self._risk) else ():
            sizes = np.unique(rows["s"])
            chosen = sizes[np.linspace(0, len(sizes) - 1, min(len(sizes), _MOST_S)).round().astype(int)]
            for key, own in self._by_rule(rows[rows["s"].isin(chosen)], scenario_columns(rows)):
                if self._power:
                    series = self._by_method(with_power(own), "n", "power")
                    yield curves(_title(key, own), "rows n", "power", series, self._power)
                    continue
                series = self._by_method(own, "n", "risk") + self._limits("floors", key, "n", "risk")
                yield curves(_title(key, own), "rows n", "risk", series, TARGETS[key["problem"]])

    def maps(self) -> Iterator[Picture]:
        for key, rows in self._by_rule(self._risk, scenario_columns(self._risk, without=["s"])):
            if not self._power:
                yield risk_map(_title(key, rows), rows, TARGETS[key["problem"]])

    def recoveries(self) -> Iterator[Picture]:
        table = self._results.recovery[is_scored(self._results.recovery)]
        for key, rows in groups(table, scenario_columns(table)):
            for name in recovery_figures(rows):
                series = self._by_method(rows.dropna(subset=name), "n", name)
                yield curves(f"{name}: {_title(key, rows)}", "rows n", name, series, linear=True)

    def hessians(self) -> Iterator[Picture]:
        for key, axis, rows in _sweeps(self._hessian) if len(self._hessian) else ():
            series = [
                Series("largest", _points(rows, axis, "largest"), {"color": INK, "marker": "^"}),
                Series(
                    "least on changed edges",
                    _points(rows, axis, "smallest_changed"),
                    {"color": "#777777", "marker": "v"},
                ),
            ]
            yield curves(_title(key, rows), _axis_name(axis), "eigenvalue", series)

    def times(self) -> Iterator[Picture]:
        reached = needs(self._results)
        if "seconds" in reached:
            for key, rows in self._by_rule(reached.dropna(subset=["n", "seconds"]), scenario_columns(reached)):
                ends = {f"x{end}": rows[f"seconds{end}"] * 1e3 for end in ("", "_low", "_high")}
                label = f"ms to reach risk {TARGETS[key['problem']]:g}"
                yield ranking(_title(key, rows), label, rows.assign(**ends), self._looks)
        if "seconds" in self._risk:
            timed = self._risk.assign(milliseconds=self._risk["seconds"] * 1e3).dropna(subset="seconds")
            for key, rows in self._by_rule(timed, scenario_columns(timed)):
                series = self._by_method(rows, "milliseconds", "risk")
                yield curves(_title(key, rows), "ms a call", "risk", series, TARGETS[key["problem"]], x_ticks=False)
        if self._speed.empty:
            return
        # Time hardly depends on the change, so one change stands for each model.
        models = scenario_columns(self._speed, without=["tolerance", "change", "s", "problem"])
        speed = self._speed.drop_duplicates([*models, "method", "n"])
        plots = [("n", "rows n", key, rows) for key, rows in groups(speed, models)]
        if "p" in models:
            others = [name for name in models if name != "p"]
            plots += [
                ("p", "nodes p", *found) for found in groups(speed, [*others, "n"]) if found[1]["p"].nunique() > 1
            ]
        for x, label, key, rows in plots:
            yield curves(_title(key, rows), label, "ms a call", self._by_method(rows, x, "seconds", 1e3))
            yield curves(_title(key, rows), label, "peak MB", self._by_method(rows, x, "peak_bytes", 1e-6))

    @staticmethod
    def _by_rule(table: pd.DataFrame, columns: list[str]) -> Iterator[tuple[Key, pd.DataFrame]]:
        for key, rows in groups(table, columns) if len(table) else ():
            for rule in RULES:
                if len(own := rows[rows["rule"] == rule]):
                    yield key | {"rule": rule}, own
