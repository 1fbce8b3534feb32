"""The answer about a user's own data: as text, as JSON and as a page."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from isingbench.reports.files import PAGE, csv_text, write_file
from isingbench.reports.summaries import aligned

_RECORD = "verdict.json"
_FIGURES = ("first", "second", "difference")
FILES = (PAGE, _RECORD, "edges.csv", "prevalence.csv", *(f"network-{name}.pdf" for name in _FIGURES))
_MOST_PRINTED, _MOST_ON_PAGE = 25, 2000


@dataclass(frozen=True, eq=False)
class Verdict:
    method: str
    statistic: float
    pvalue: float
    pvalue_error: float
    resamples: int
    seed: int
    level: float
    null: str
    groups: list[str]
    n: list[int]
    variables: list[str]
    adjustment: str | None
    notes: list[str]
    edges: pd.DataFrame
    prevalence: pd.DataFrame

    @property
    def sentence(self) -> str:
        first, second = self.groups
        what = "The distribution" if "same distribution" in self.null else "The network"
        if self.pvalue <= self.level:
            return f"{what} differs between {first} and {second} (p = {self.pvalue:.2g})."
        return f"No evidence that {what.lower()} differs between {first} and {second} (p = {self.pvalue:.2g})."

    @property
    def details(self) -> list[str]:
        origin = f"± {self.pvalue_error:.2g} (Monte Carlo error; {self.resamples} resamples, seed {self.seed})"
        rows = " and ".join(f"{n} of {label}" for n, label in zip(self.n, self.groups[-len(self.n) :], strict=True))
        return [
            f"{self.method}: statistic {self.statistic:.4g}, p = {self.pvalue:.3g} "
            f"{origin if self.resamples else '(from a formula, so with no Monte Carlo error)'}.",
            f"Null hypothesis: {self.null}.",
            f"Rows used: {rows}; {len(self.variables)} items.",
        ]

    @property
    def about_edges(self) -> str:
        count = int(self.edges["selected"].sum())
        found = f"{count} changed edge{'s' * (count > 1)}" if count else "No single edge stands out"
        held = f", at {self.adjustment}" if self.adjustment else ""
        return f"{found}{held}. A change is {self.groups[1]} minus {self.groups[0]}, on the ±1 scale."

    @property
    def about_prevalence(self) -> str:
        if "selected" not in self.prevalence:
            return "The reference has no fields, so prevalences were fitted to the data and are not tested."
        count = int(self.prevalence["selected"].sum())
        found = f"{count} item{'s' * (count > 1)}" if count else "No item"
        return f"{found} changed in prevalence, at family-wise error {self.level:g}. That is no change in edges."

    def as_json(self) -> str:
        plain = {k: v.to_dict("records") if isinstance(v, pd.DataFrame) else v for k, v in vars(self).items()}
        return json.dumps({"verdict": self.sentence, "changed": self.pvalue <= self.level, **plain}, allow_nan=False)

    def as_text(self) -> str:
        count = int(self.edges["selected"].sum())
        shown = self.edges.head(min(count, _MOST_PRINTED) or 3)
        lines = [self.sentence, *self.details, "", self.about_edges]
        if len(shown):
            names = [f"{row['source']} – {row['target']}" for _, row in shown.iterrows()]
            lines.append(_table("edge" if count else "largest (none selected)", names, shown))
        if count > _MOST_PRINTED:
            lines.append(f"... and {count - _MOST_PRINTED} more: see --out or --json.")
        lines += ["", self.about_prevalence]
        if "selected" in self.prevalence and len(moved := self.prevalence[self.prevalence["selected"]]):
            shares = [f"{row['item']}: {row['first']:.0%} to {row['second']:.0%}" for _, row in moved.iterrows()]
            lines.append(_table("item", shares[:_MOST_PRINTED], moved.head(_MOST_PRINTED)))
        return "\n".join([*lines, "", *self.notes])


def _table(heading: str, names: list[str], rows: pd.DataFrame) -> str:
    columns = {heading: names, "change": [f"{change:+.3f}" for change in rows["change"]]}
    if "low" in rows:
        columns["interval"] = [
            f"{low:+.3f} to {high:+.3f}" for low, high in zip(rows["low"], rows["high"], strict=True)
        ]
        columns["adjusted p"] = [f"{value:.2g}" for value in rows["adjusted"]]
    return aligned([[f"  {first}", *rest] for first, *rest in (columns, *zip(*columns.values(), strict=True))])


def is_verdict_folder(folder: Path) -> bool:
    return (folder / _RECORD).exists()


def write_verdict(verdict: Verdict, networks: Sequence[Any], folder: Path) -> Path:
    """The page, its figures and its tables. `networks` are the two (p, p) matrices of weights."""
    from isingbench.reports.pages.html import render
    from isingbench.reports.plots.networks import draw_networks

    pictures = dict(
        zip(_FIGURES, draw_networks(verdict.variables, verdict.groups, networks, verdict.edges), strict=True)
    )
    page = render("verdict.html", verdict=verdict, pictures=pictures, edges=verdict.edges.head(_MOST_ON_PAGE))
    files: dict[str, str | bytes] = {
        _RECORD: verdict.as_json(),
        "edges.csv": csv_text(verdict.edges),
        "prevalence.csv": csv_text(verdict.prevalence),
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in {**files, **{f"network-{k}.pdf": v.pdf for k, v in pictures.items()}, PAGE: page}.items():
        write_file(folder / name, content)
    return folder / PAGE
