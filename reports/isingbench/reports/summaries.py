"""The rows needed by every method, for the terminal and for LaTeX."""

import re

import pandas as pd

from isingbench.reports.files import ResultSet
from isingbench.reports.ranking import GIVEN, RULES, answers, is_scored, need_text, needs
from isingbench.reports.scenarios import PROBLEMS, brief, groups, matching, scenario_columns

_MOST_LINES = 45
_HEADINGS = {
    "complexity": "Rows needed, with 95% intervals",
    "risk": "The first listed n that is enough, then its risk with a 95% interval",
}
_LATEX = {
    **{mark: f"\\{mark}" for mark in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "|": r"\textbar{}",
    "<": "$<$",
    ">": "$>$",
    "±": r"$\pm$",
    "–": "--",
    "α": r"$\alpha$",
    "β": r"$\beta$",
    "ℓ": r"$\ell$",
    "[": "{[}",
    "]": "{]}",
    "\n": " ",
}


def terminal_summary(results: ResultSet) -> str:
    table = needs(results)
    if table.empty:
        speed = results.tables["speed"]
        shown = ["dataset", "s", "method", "n", "seconds", "seconds_low", "seconds_high"]
        return "" if speed.empty else speed[shown].head(_MOST_LINES).to_string(index=False, na_rep="")
    rules = [rule for rule in RULES if rule in set(table["rule"])]
    lines = [["scenario", "method", *("own edges" if rule == "none" else f"{rule} rule" for rule in rules)]]
    for key, rows in groups(table, scenario_columns(table)):
        name = brief(key, table) + (f", {key['problem']}" if table["problem"].nunique() > 1 else "")
        for _, own in groups(rows, ["method"]):
            cells = {row["rule"]: need_text(row) for _, row in own.iterrows()}
            lines.append([name, own["method"].iloc[0], *(cells.get(rule, "-") for rule in rules)])
            name = ""
    more = [f"... and {len(lines) - _MOST_LINES} more rows on the page"] if len(lines) > _MOST_LINES else []
    heading = _HEADINGS[table["table"].iloc[0]]
    return "\n".join([f"{heading}:", aligned(lines[:_MOST_LINES]), *more])


def plan_summary(needed: pd.DataFrame, curve: pd.DataFrame, level: float, power: float) -> str:
    lines = [["method", "s", "rows per group (95% interval)"]]
    for (_, row), scored in zip(needed.assign(table="complexity").iterrows(), is_scored(needed), strict=True):
        lines.append([row["method"], str(row["s"]), need_text(row) if scored else row["status"]])
    points = [["method", "s", "n", "power (95% interval)"]] + [
        [
            row["method"],
            str(row["s"]),
            f"{row['n']:,}",
            f"{row['power']:.2f} ({row['power_low']:.2f}–{row['power_high']:.2f})",
        ]
        for _, row in curve.iterrows()
    ]
    heading = f"For power {power:g} at level {level:g}, against the hardest of the changes tried:"
    return f"{heading}\n{aligned(lines)}" + f"\n\n{aligned(points)}" * (len(points) > 1)


def aligned(lines: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


def leaderboard_latex(results: ResultSet) -> str:
    """One booktabs table for each problem, rule and dataset. A clear win is bold."""
    table = needs(results)
    if table.empty:
        return ""
    wins = [a.key | {"method": a.leader["method"]} for a in answers(results) if a.is_win and a.leader is not None]
    winning = {index for key in wins for index in matching(table, key).index}
    parts = ["% Rows needed, with 95% intervals. Bold marks a win on paired draws. Needs \\usepackage{booktabs}."]
    for key, rows in groups(table, [*scenario_columns(table, without=["s"]), "rule"]):
        sizes = sorted(set(rows["s"]))
        title = f"{brief(key, table)}: {PROBLEMS[key['problem']]}" + f", {key['rule']} rule" * (key["rule"] != "none")
        lines = [rf"\multicolumn{{{len(sizes) + 1}}}{{l}}{{{_escaped(title)}}} \\", r"\toprule"]
        lines.append(" & ".join(["Method", *(f"$s = {s}$" for s in sizes)]) + r" \\")
        for kind, same in groups(rows, ["given"]):
            lines += [r"\midrule", rf"\multicolumn{{{len(sizes) + 1}}}{{l}}{{\emph{{{GIVEN[kind['given']]}}}}} \\"]
            lines += [_latex_row(own, sizes, winning) for _, own in groups(same, ["method"])]
        parts.append(
            "\n".join([rf"\begin{{tabular}}{{l{'r' * len(sizes)}}}", *lines, r"\bottomrule", r"\end{tabular}"])
        )
    return "\n\n".join(parts) + "\n"


def _latex_row(rows: pd.DataFrame, sizes: list[int], winning: set[object]) -> str:
    cells = {
        row["s"]: rf"\textbf{{{_escaped(need_text(row))}}}" if index in winning else _escaped(need_text(row))
        for index, row in rows.iterrows()
    }
    return " & ".join([_escaped(rows["method"].iloc[0]), *(cells.get(s, "") for s in sizes)]) + r" \\"


def _escaped(text: str) -> str:
    return re.sub("|".join(map(re.escape, _LATEX)), lambda match: _LATEX[match[0]], text)
