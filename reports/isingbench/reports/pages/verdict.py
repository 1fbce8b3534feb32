"""The answer about a user's own data: as text, as JSON and as a page."""

import json
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from isingbench.reports.files import csv_text
from isingbench.reports.layout import PAGE, VERDICT, VERDICT_FILES
from isingbench.reports.ledger import Ledger
from isingbench.reports.summaries import aligned

_FIGURES = ("first", "second", "difference")
_REPORTED = ("method", "statistic", "pvalue", "pvalue_error", "resamples", "level", "null", "n", "adjustment", "notes")
_MOST_PRINTED, _MOST_ON_PAGE = 25, 2000


@dataclass(frozen=True, eq=False)
class Verdict:
    result: Any  # of `compare`. Reports import none of the layers that make it
    groups: list[str]
    variables: list[str]
    seed: int
    prevalence: pd.DataFrame

    @cached_property
    def edges(self) -> pd.DataFrame:
        edges: pd.DataFrame = self.result.edges.astype({"source": str, "target": str})
        return edges

    @property
    def cautions(self) -> list[str]:
        return list(self.result.notes[: self.result.data.cautions])

    @property
    def sentence(self) -> str:
        first, second = self.groups
        if self.result.pvalue <= self.result.level:
            # A permutation test may reject for prevalences alone. But a statistic of the network may also miss them.
            what = "The distribution" if "same distribution" in self.result.null else "The network"
            return f"{what} differs between {first} and {second} (p = {self.result.pvalue:.2g})."
        return f"No evidence that the network differs between {first} and {second} (p = {self.result.pvalue:.2g})."

    @property
    def details(self) -> list[str]:
        origin = (
            f"± {self.result.pvalue_error:.2g} (Monte Carlo error; {self.result.resamples} resamples, seed {self.seed})"
        )
        rows = " and ".join(
            f"{n} of {label}" for n, label in zip(self.result.n, self.groups[-len(self.result.n) :], strict=True)
        )
        return [
            f"{self.result.method}: statistic {self.result.statistic:.4g}, p = {self.result.pvalue:.3g} "
            f"{origin if self.result.resamples else '(from a formula, so with no Monte Carlo error)'}.",
            f"Null hypothesis: {self.result.null}.",
            f"Rows used: {rows}; {len(self.variables)} items.",
        ]

    @property
    def about_edges(self) -> str:
        count = int(self.edges["selected"].sum())
        found = f"{count} changed edge{'s' * (count > 1)}" if count else "No single edge stands out"
        held = f", at {self.result.adjustment}" if self.result.adjustment else ""
        if self.result.findings.fdr and "low" in self.edges:
            held += ". The intervals hold for all pairs at once, so a named edge's may include 0"
        return f"{found}{held}. A change is {self.groups[1]} minus {self.groups[0]}, on the ±1 scale."

    @property
    def about_prevalence(self) -> str:
        if "selected" not in self.prevalence:
            return "The reference has no fields, so prevalences were fitted to the data and are not tested."
        count = int(self.prevalence["selected"].sum())
        found = f"{count} item{'s' * (count > 1)}" if count else "No item"
        return f"{found} changed in prevalence, at family-wise error {self.result.level:g}. That is no change in edges."

    def as_json(self) -> str:
        answer = {"verdict": self.sentence, "changed": self.result.pvalue <= self.result.level}
        answer |= {name: getattr(self.result, name) for name in _REPORTED}
        answer |= {"seed": self.seed, "groups": self.groups, "variables": self.variables}
        tables = {"edges": self.edges.to_dict("records"), "prevalence": self.prevalence.to_dict("records")}
        return json.dumps(answer | tables, allow_nan=False)

    def as_text(self) -> str:
        count = int(self.edges["selected"].sum())
        shown = self.edges.head(min(count, _MOST_PRINTED) or 3)
        lines = [*self.cautions, self.sentence, *self.details, "", self.about_edges]
        if len(shown):
            names = [f"{row['source']} – {row['target']}" for _, row in shown.iterrows()]
            lines.append(_table("edge" if count else "largest (none selected)", names, shown))
        if count > _MOST_PRINTED:
            lines.append(f"... and {count - _MOST_PRINTED} more: see --out or --json.")
        lines += ["", self.about_prevalence]
        if "selected" in self.prevalence and len(moved := self.prevalence[self.prevalence["selected"]]):
            shares = [f"{row['item']}: {row['first']:.0%} to {row['second']:.0%}" for _, row in moved.iterrows()]
            lines.append(_table("item", shares[:_MOST_PRINTED], moved.head(_MOST_PRINTED)))
        return "\n".join([*lines, "", *self.result.notes[len(self.cautions) :]])


def _table(heading: str, names: list[str], rows: pd.DataFrame) -> str:
    columns = {heading: names, "change": [f"{change:+.3f}" for change in rows["change"]]}
    if "low" in rows:
        columns["interval"] = [
            f"{low:+.3f} to {high:+.3f}" for low, high in zip(rows["low"], rows["high"], strict=True)
        ]
    if "adjusted" in rows:
        columns["adjusted p"] = [f"{value:.2g}" for value in rows["adjusted"]]
    return textwrap.indent(aligned(pd.DataFrame(columns)), "  ")


def write_verdict(verdict: Verdict, networks: Sequence[Any], folder: Path) -> Path:
    """The page, its figures and its tables. `networks` are the two (p, p) matrices of weights."""
    from isingbench.reports.pages.html import render
    from isingbench.reports.plots.networks import draw_networks

    pictures = dict(
        zip(_FIGURES, draw_networks(verdict.variables, verdict.groups, networks, verdict.edges), strict=True)
    )
    page = render("verdict.html", verdict=verdict, pictures=pictures, edges=verdict.edges.head(_MOST_ON_PAGE))
    files: dict[str, str | bytes] = {
        VERDICT: verdict.as_json(),
        "edges.csv": csv_text(verdict.edges),
        "prevalence.csv": csv_text(verdict.prevalence),
    }
    files |= {f"network-{name}.pdf": picture.pdf for name, picture in pictures.items()}
    Ledger(folder, "verdict").replace(VERDICT_FILES, files | {PAGE: page})
    return folder / PAGE
