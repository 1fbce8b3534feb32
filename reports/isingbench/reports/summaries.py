"""A study's figures as text, for the terminal and for LaTeX."""

from typing import Any

import numpy as np
import pandas as pd

from isingbench.reports.ranking import RULES, answers, is_scored, need_text, needs
from isingbench.reports.scenarios import PROBLEMS, basis_text, brief, graphs_text, groups, matching, scenario_columns
from isingbench.reports.schema import BASIS, Results, with_interval

_MOST_LINES = 45
_HEADINGS = {
    "complexity": "Rows needed, with 95% intervals",
    "risk": "The first listed n that is enough, then its risk with a 95% interval",
}
# pandas escapes LaTeX's own special characters. These others would print wrongly, or not at all.
_SYMBOLS = str.maketrans(
    {"|": r"\textbar{}", "<": "$<$", ">": "$>$", "±": r"$\pm$", "–": "--", "[": "{[}", "]": "{]}"}
    | {"α": r"$\alpha$", "β": r"$\beta$", "ℓ": r"$\ell$"}
)


def terminal_summary(results: Results) -> str:
    invalid = results.complexity[results.complexity["status"].astype(str).str.startswith("invalid")]
    unranked = _listing("Not ranked", results.complexity, invalid, {"status": list(invalid["status"])})
    parts = [_rows_needed(results), unranked, _false_alarms(results.risk), _recovery(results.recovery)]
    if not any(parts) and len(speed := results.speed):
        shown = ["dataset", "s", "method", "n", *with_interval("seconds")]
        parts = [speed[shown].head(_MOST_LINES).to_string(index=False, na_rep="")]
    return "\n\n".join(filter(None, [*parts, basis(results)]))


def basis(results: Results) -> str:
    """How many graphs stand behind the figures, and whether any rows were approximate."""
    tables = [results.risk, results.complexity, results.recovery]
    rows = [
        table[["dataset", *BASIS]] for table in (tables if any(map(len, tables)) else [results.speed]) if len(table)
    ]
    if not rows:
        return ""
    every = pd.concat(rows)
    sentence = f"Each figure is from {graphs_text(every)}"
    if every["graphs"].max() == 1:
        sentence += ", so intervals do not cover the variation between graphs."
    else:
        sentence += ". Where there are several, intervals cover the variation between them."
    if len(approximate := every[every["sampling"] != "exact"]["dataset"].unique()):
        sentence += f" Rows are approximate, from Gibbs sampling, in: {', '.join(approximate)}."
    return sentence


def interval_text(rows: pd.DataFrame, name: str, digits: str = ".3f") -> list[str]:
    return [
        "" if pd.isna(value) else f"{value:{digits}}" + f" ({low:{digits}}–{high:{digits}})" * pd.notna(low)
        for value, low, high in rows[with_interval(name)].to_numpy(float)
    ]


def recovery_figures(recovery: pd.DataFrame) -> list[str]:
    """The figures that some row has, a user's own metrics included."""
    names = recovery.columns[len(scenario_columns(recovery)) :]
    return [name for name in names if f"{name}_low" in names and recovery[name].notna().any()]


def aligned(table: pd.DataFrame) -> str:
    """Left-aligned text."""
    cells = table.astype(str)
    widths = {name: max(len(name), cells[name].str.len().max()) + 1 for name in cells.columns}
    padded = pd.DataFrame({name.ljust(width): cells[name].str.ljust(width) for name, width in widths.items()})
    return "\n".join(line.rstrip() for line in padded.to_string(index=False).splitlines())


def _listing(heading: str, table: pd.DataFrame, rows: pd.DataFrame, figures: dict[str, Any]) -> str:
    """The rows of `table` under their scenarios' names. Each name stands once."""
    if rows.empty:
        return ""
    several = table["problem"].nunique() > 1
    keys: list[Any] = rows.head(_MOST_LINES)[scenario_columns(rows)].to_dict("records")
    names = pd.Series([brief(key, table) + f", {key['problem']}" * several for key in keys])
    shown = pd.DataFrame({"method": list(rows["method"]), **figures}).head(_MOST_LINES)
    shown.insert(0, "scenario", names.where(names != names.shift(), ""))
    more = [f"... and {len(rows) - _MOST_LINES} more rows on the page"] * (len(rows) > _MOST_LINES)
    return "\n".join([f"{heading}:", aligned(shown), *more])


def _rows_needed(results: Results) -> str:
    if (table := needs(results)).empty:
        return ""
    methods = [own for _, rows in groups(table, scenario_columns(table)) for _, own in groups(rows, ["method"])]
    cells = [{row["rule"]: need_text(row) for _, row in own.iterrows()} for own in methods]
    figures = {
        "own edges" if rule == "none" else f"{rule} rule": [each.get(rule, "-") for each in cells]
        for rule in RULES
        if rule in set(table["rule"])
    }
    return _listing(_HEADINGS[table["table"].iloc[0]], table, pd.concat(own.head(1) for own in methods), figures)


def _false_alarms(risk: pd.DataFrame) -> str:
    rows = risk[risk["type1"].notna() & risk["risk"].isna()]
    figures = {"rule": list(rows["rule"]), "n": list(rows["n"]), "rejects": interval_text(rows, "type1")}
    return _listing("False alarms where nothing changes, with 95% intervals", risk, rows, figures)


def _recovery(recovery: pd.DataFrame) -> str:
    rows = recovery[is_scored(recovery)]
    figures = {name: interval_text(rows, name) for name in recovery_figures(rows)}
    return _listing("Recovery of the change, with 95% intervals", recovery, rows, {"n": list(rows["n"]), **figures})


def plan_summary(needed: pd.DataFrame, curve: pd.DataFrame, level: float, power: float, ratio: float | None) -> str:
    """`ratio` is the first group's rows for each of the second's, or None if there is one group."""
    what = "rows" if ratio is None else "rows per group" if ratio == 1 else "rows in the second group"
    rows = zip(needed.assign(table="complexity").iterrows(), is_scored(needed), strict=True)
    sizes = {f"{what} (95% interval)": [need_text(row) if scored else row["status"] for (_, row), scored in rows]}
    if ratio not in (None, 1):
        sizes["in the first"] = ["" if pd.isna(n) else f"{n:,}" for n in needed["n_first"]]
    parts = [aligned(needed[["method", "s"]].assign(**sizes))]
    if len(curve):
        powers: dict[str, Any] = {
            what: curve["n"].map("{:,}".format),
            "power (95% interval)": interval_text(curve, "power", ".2f"),
        }
        parts.append(aligned(curve[["method", "s"]].assign(**powers)))
    return f"For power {power:g} at level {level:g}, against the hardest of the changes tried:\n" + "\n\n".join(parts)


def leaderboard_latex(results: Results) -> str:
    """One booktabs table for each problem, rule and dataset. A clear win is bold."""
    table = needs(results)
    if table.empty:
        return ""
    wins = [a.key | {"method": a.leader["method"]} for a in answers(results) if a.is_win and a.leader is not None]
    winning = [index for key in wins for index in matching(table, key).index]
    table = table.assign(text=[need_text(row) for _, row in table.iterrows()], wins=table.index.isin(winning))
    parts = ["% Rows needed, with 95% intervals. Bold marks a win on paired draws. Needs \\usepackage{booktabs}."]
    for key, rows in groups(table, [*scenario_columns(table, without=["s"]), "rule"]):
        title = f"{brief(key, table)}: {PROBLEMS[key['problem']]}" + f", {key['rule']} rule" * (key["rule"] != "none")
        text, bold = (rows.pivot(index=["given", "method"], columns="s", values=name) for name in ("text", "wins"))
        text.columns = pd.MultiIndex.from_product([[f"{title}, {basis_text(rows)}"], [f"s = {s}" for s in text]])
        text.index.names = ["Given", "Method"]
        style = (
            text.style.format(na_rep="", escape="latex")
            .format_index(escape="latex")
            .format_index(escape="latex", axis=1)
        )
        weights = np.where(bold.eq(True), "textbf:--rwrap;", "")
        latex = style.apply(lambda _, weights=weights: weights, axis=None).to_latex(
            hrules=True, multicol_align="l", multirow_align="naive", column_format="ll" + "r" * text.shape[1]
        )
        parts.append(latex.translate(_SYMBOLS))
    return "\n\n".join(parts)
