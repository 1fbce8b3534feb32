"""The answer about a user's own data, in sentences and as JSON."""

import json
import textwrap
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from isingbench.reports.summaries import aligned

_REPORTED = ("method", "statistic", "pvalue", "pvalue_error", "resamples", "level", "null", "n", "adjustment", "notes")
_MOST_PRINTED = 25


@dataclass(frozen=True, eq=False)
class Verdict:
    result: Any  # of `compare`. Reports import none of the layers that make it
    groups: list[str]
    seed: int
    reference: Any = None  # its (p, p) weights, if one group was tested against it
    reference_prevalence: pd.DataFrame | None = None

    @property
    def has_parts(self) -> bool:
        return hasattr(self.result, "parts")

    @property
    def changed(self) -> bool:
        return bool(self.result.pvalue <= self.result.level)

    @cached_property
    def edges(self) -> pd.DataFrame:
        edges: pd.DataFrame = self.result.edges.astype({"source": str, "target": str})
        return edges

    @property
    def prevalence(self) -> pd.DataFrame:
        return self.result.prevalence if self.reference_prevalence is None else self.reference_prevalence

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Each is a key of the JSON and a CSV file."""
        names = ["verdicts"] * self.has_parts + ["networks"] + ["strength", "items"] * (self.reference is None)
        return {"edges": self.edges, "prevalence": self.prevalence} | {
            name: getattr(self.result, name) for name in names
        }

    @property
    def cautions(self) -> list[str]:
        return list(self.result.notes[: self.result.data.cautions])

    @property
    def sentence(self) -> str:
        groups = " and ".join(self.groups) if len(self.groups) == 2 else f"the {len(self.groups)} groups"
        what = "a named edge" if "named in advance" in self.result.null else "the network"
        pvalue = f"p = {self.result.pvalue:.2g}" + ", adjusted for the cuts" * (
            self.has_parts and self.result.is_of_cuts
        )
        if not self.changed:
            return f"No evidence that {what} differs between {groups} ({pvalue})."
        # A permutation test may reject for prevalences alone. But a statistic of the network may also miss them.
        what = "the distribution" if "same distribution" in self.result.null else what
        return f"{what.capitalize()} differs between {groups} ({pvalue})."

    @property
    def details(self) -> list[str]:
        result = self.result
        origin = f"± {result.pvalue_error:.2g} (Monte Carlo error; {result.resamples} resamples, seed {self.seed})"
        if self.has_parts and result.clearest.pvalue < 1 / (result.resamples + 1):
            origin = f"(a rough figure, from the tail of {result.resamples} resamples, seed {self.seed})"
        rows = [f"{n} of {label}" for n, label in zip(result.n, result.data.labels, strict=True)]
        return [
            f"{result.method}: statistic {result.statistic:.4g}, p = {result.pvalue:.3g} "
            f"{origin if result.resamples else '(from a formula, so with no Monte Carlo error)'}.",
            f"Null hypothesis: {result.null}.",
            f"Rows used: {(' and ' if len(rows) == 2 else ', ').join(rows)}; {result.data.p} items.",
        ]

    @property
    def about_parts(self) -> str:
        count, total = self.result.verdicts["differs"].sum(), len(self.result.verdicts)
        what = (
            f"The groups differ at {count} of {total} cuts"
            if self.result.is_of_cuts
            else f"{count} of {total} pairs of groups differ"
        )
        return f"{what}, at family-wise error {self.result.level:g}."

    @property
    def about_edges(self) -> str:
        count = len(self.result.named_edges)
        found = f"{count} changed edge{'s' * (count > 1)}" if count else "No single edge stands out"
        held = f", at {self.result.adjustment}" if self.result.adjustment else ""
        if "discovery" in held and "low" in self.result.named_edges:
            held += ". The intervals hold for all pairs at once, so a named edge's may include 0"
        first, second = self.groups if len(self.groups) == 2 else ("the first", "the second group")
        return f"{found}{held}. A change is {second} minus {first}, on the ±1 scale."

    @property
    def _beyond_total(self) -> str:
        is_adjusted = any(each.kind == "total" for each in self.result.data.covariates)
        return " That is apart from any change that all pairs share, which adjusting for the total hides." * is_adjusted

    @property
    def about_bound(self) -> str:
        """What the data rule out, after no evidence."""
        if self.changed or self.reference is not None or self.result.bound is None or "named in" in self.result.null:
            return ""
        bound, typical = self.result.bound, self.result.typical_bound
        return (
            f"With {100 * (1 - self.result.level):g}% confidence, no edge that could be estimated changed by more "
            f"than {bound:.2f} "
            f"({4 * bound:.1f} on the 0/1 scale). For half of the pairs the bound is {typical:.2f} or "
            f"less.{self._beyond_total}"
        )

    @property
    def about_strength(self) -> str:
        if self.has_parts or self.reference is not None or "(global)" not in {*self.result.strength["item"]}:
            return ""
        whole, (first, second) = self.result.strength.iloc[0], self.groups
        return (
            f"Global strength: {whole['first']:.2f} in {first} and {whole['second']:.2f} in {second}, a change of "
            f"{whole['change']:+.2f} ({whole['low']:+.2f} to {whole['high']:+.2f}; adjusted p = "
            f"{whole['adjusted']:.2g}).{self._beyond_total}"
        )

    @property
    def about_items(self) -> str:
        if self.has_parts or self.reference is not None or not self.changed:
            return ""
        names = self.result.items.query("selected or named_edges > 0")["item"].astype(str).tolist()
        more = f" and {len(names) - _MOST_PRINTED} more" * (len(names) > _MOST_PRINTED)
        return (
            f"Items whose edges changed: {', '.join(names[:_MOST_PRINTED])}{more}."
            if names
            else "No single item's edges stand out."
        )

    @property
    def about_prevalence(self) -> str:
        if "selected" not in self.prevalence:
            return "The reference has no fields, so prevalences were fitted to the data and are not tested."
        count = self.prevalence.query("selected")["item"].nunique()
        found = f"{count} item{'s' * (count > 1)}" if count else "No item"
        return f"{found} changed in prevalence, at family-wise error {self.result.level:g}. That is no change in edges."

    def as_json(self) -> str:
        answer = {"verdict": self.sentence, "changed": self.changed}
        answer |= {name: getattr(self.result, name) for name in _REPORTED}
        answer |= {"seed": self.seed, "groups": self.groups, "variables": self.result.data.variables}
        answer |= {name: getattr(self.result, name) for name in ("bound", "typical_bound") if self.reference is None}
        return json.dumps(
            answer | {name: table.to_dict("records") for name, table in self.tables.items()}, allow_nan=False
        )

    def as_text(self) -> str:
        sections = [[*self.cautions, self.sentence, *self.details]]
        if self.has_parts:
            parts = self.result.verdicts
            parts = parts if len(parts) <= _MOST_PRINTED else parts.sort_values("pvalue", kind="stable")
            sections.append([self.about_parts, *_table("cut" if self.result.is_of_cuts else "groups", parts, "")])
        heading, shown = "edge", self.edges if "named in advance" in self.result.null else self.result.named_edges
        if shown.empty and not self.has_parts:
            heading, shown = "largest (none selected)", self.edges.head(3)
        sections.append([self.about_edges, *_table(heading, shown, "{source} – {target}")])
        sections.append([self.about_bound, self.about_items, self.about_strength])
        if self.has_parts:
            sections.append(["For each comparison's strength, items and prevalence, add --out or --json."])
        else:
            moved = self.prevalence[self.prevalence.get("selected", pd.Series(False, self.prevalence.index))]
            sections.append([self.about_prevalence, *_table("item", moved, "{item}: {first:.0%} to {second:.0%}")])
        sections.append(list(self.result.notes[len(self.cautions) :]))
        return "\n\n".join(filter(None, ("\n".join(filter(None, lines)) for lines in sections)))


def _table(heading: str, rows: pd.DataFrame, name: str) -> list[str]:
    """`name` is the template of a row's first cell."""
    if rows.empty:
        return []
    more = [f"... and {len(rows) - _MOST_PRINTED} more: see --out or --json."] * (len(rows) > _MOST_PRINTED)
    keys = ["cut {cut:g}"] * ("cut" in rows) + ["{first_group} and {second_group}"] * ("first_group" in rows)
    templates = {heading: ", ".join(filter(None, [*keys, name]))}
    templates |= {"change": "{change:+.3f}"} if "change" in rows else {"p": "{pvalue:.2g}"}
    templates |= {"interval": "{low:+.3f} to {high:+.3f}"} if "low" in rows else {}
    templates |= {"adjusted p": "{adjusted:.2g}"} if "adjusted" in rows else {}
    records = rows.head(_MOST_PRINTED).to_dict("records")
    columns = {key: [template.format_map(row) for row in records] for key, template in templates.items()}
    return [textwrap.indent(aligned(pd.DataFrame(columns)), "  "), *more]
