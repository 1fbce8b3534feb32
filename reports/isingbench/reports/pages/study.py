"""A study's page, with its figures and its LaTeX leaderboard."""

import hashlib
import json
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from isingbench.reports.layout import DRAWN, FIGURES, LEADERBOARD, PAGE
from isingbench.reports.ledger import Ledger, read_record
from isingbench.reports.pages.html import render
from isingbench.reports.ranking import GIVEN, answers, headline
from isingbench.reports.scenarios import PROBLEMS, brief, scenario_columns
from isingbench.reports.schema import TARGETS, Results
from isingbench.reports.summaries import basis, leaderboard_latex

if TYPE_CHECKING:
    from isingbench.reports.plots.sections import Section

_TABLES = {
    "complexity": "Rows needed",
    "risk": "Risk",
    "recovery": "Recovery",
    "limits": "Limits",
    "speed": "Speed",
    "hessian": "Hessian",
}
_MOST_ROWS = 5000
_RULE_ORDER = ("level", "own", "best", "published", "none")


def draw_report(results: Results, folder: Path, reuse: bool = False) -> Path:
    """Write the page and its files into `folder`. With `reuse`, not if they already show these results."""
    refuse_foreign_page(folder)
    before, digest = read_record(folder / DRAWN, digest=str, files=list), _digest(results)
    if reuse and before.get("digest") == digest and all((folder / name).exists() for name in before["files"]):
        return folder / PAGE

    from isingbench.reports.plots.sections import draw_sections  # matplotlib is slow to import

    sections = draw_sections(results)
    names = _figure_names(sections)
    files: dict[str, str | bytes] = {PAGE: render("study.html", sections=sections, names=names, **_contents(results))}
    if latex := leaderboard_latex(results):
        files[LEADERBOARD] = latex
    for section in sections:
        for picture, name in zip(section.pictures, names[section.name], strict=True):
            files |= {f"{name}.pdf": picture.pdf, f"{name}.svg": picture.svg}
    files[DRAWN] = json.dumps({"digest": digest, "files": list(files)})
    (ledger := Ledger(folder, "study page")).replace([DRAWN], {})  # a page that is half drawn must not be reused
    ledger.replace([LEADERBOARD, *FIGURES], files)
    return folder / PAGE


def refuse_foreign_page(folder: Path) -> None:
    """A user's own figures may stand beside ours, once the names of ours are known."""
    ledger = Ledger(folder, "study page")
    figures = [name for name in ledger.present(FIGURES) if ledger.ever_wrote(name) or not ledger.ever_wrote(PAGE)]
    ledger.refuse_foreign([PAGE, LEADERBOARD, DRAWN, *figures])


def _digest(results: Results) -> str:
    parts = [json.dumps(results.manifest), *(table.to_csv() for table in results.tables.values())]
    return hashlib.sha256("".join(parts).encode()).hexdigest()


def _figure_names(sections: "list[Section]") -> dict[str, list[str]]:
    def slug(title: str) -> str:
        return "-".join(re.findall(r"[a-z0-9_]+", re.sub(r"\(.*\)", "", title.lower())))[:60]

    return {
        section.name: [
            f"figures/{section.name}-{at:02}-{slug(picture.title)}" for at, picture in enumerate(section.pictures, 1)
        ]
        for section in sections
    }


def _contents(results: Results) -> dict[str, Any]:
    manifest, found = results.manifest, answers(results)
    power = results.power
    rankings = [
        {
            "problem": f"{PROBLEMS[problem].capitalize()} ({problem})",
            "target": f"power {power:g}" if power else f"risk {TARGETS[problem]:g}",
            "rule": rule,
            "headline": headline(own),
            "groups": {GIVEN[given]: [a for a in own if a.key["given"] == given] for given in GIVEN},
        }
        for problem in PROBLEMS
        for rule in _RULE_ORDER
        if (own := [a for a in found if (a.key["problem"], a.key["rule"]) == (problem, rule)])
    ]
    measured = [
        results.tables[name] for name in ("risk", "complexity", "recovery", "speed") if len(results.tables[name])
    ]
    every = pd.concat([table[["method", "problem", "given", "status"]] for table in measured] or [pd.DataFrame()])
    failures = results.failures
    return {
        "manifest": manifest,
        "runs": manifest.get("merged", [manifest]),
        "searched": not results.complexity.empty,
        "basis": basis(results),
        "rankings": rankings,
        "methods": [_about(label, about, every) for label, about in manifest["methods"].items() if len(every)],
        "failures": [
            row.fillna("").to_dict() | {"scenario": brief({k: row[k] for k in scenario_columns(failures)}, failures)}
            for _, row in failures.iterrows()
        ],
        "tables": [
            {"name": name, "heading": heading, "rows": _for_reading(table), "total": len(table)}
            for name, heading in _TABLES.items()
            if len(table := results.tables[name])
        ],
    }


def _about(label: str, about: dict[str, str], every: pd.DataFrame) -> dict[str, Any]:
    own = every[every["method"] == label]
    skipped = own["status"].str.match("skipped|invalid")
    reasons = own[skipped].drop_duplicates(["problem", "status"])
    return {
        "label": label,
        "summary": about["summary"],
        "options": about["options"],
        "given": "; ".join(own["given"][~own["status"].str.startswith("skipped")].unique()),
        "skipped": [f"{row['problem']}: {row['status'].removeprefix('skipped: ')}" for _, row in reasons.iterrows()],
    }


def _for_reading(table: pd.DataFrame) -> pd.DataFrame:
    left_out = ["cutoff", "graph_id", "type2_low", "type2_high"]
    if "risk" in table and not (table["type1"].notna() & table["risk"].isna()).any():  # the size is not the only figure
        left_out += ["type1_low", "type1_high"]
    table = table.drop(columns=left_out, errors="ignore").head(_MOST_ROWS)
    table = table if table["tolerance"].any() else table.drop(columns="tolerance")
    if "status" in table:
        table["status"] = table["status"].str.partition(":")[0]  # the reasons stand once, above
    return table.dropna(axis=1, how="all")
