"""From an analyst's data to the answer, for two groups or more, and at one cut or several."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, Literal

import numpy as np

from isingbench.datasets._support.errors import InputError, unknown
from isingbench.datasets._support.pairs import position
from isingbench.datasets._support.seeds import derived_key
from isingbench.datasets.data import Covariate, Data
from isingbench.datasets.reading.cells import folded
from isingbench.datasets.reading.request import Request
from isingbench.methods.assessment import Calibration, assess
from isingbench.methods.calibration.edges import simultaneous
from isingbench.methods.calibration.resampling import resamples_for
from isingbench.methods.comparisons import Comparisons, simes, step_down
from isingbench.methods.contract import Method, NoAnswer, NotApplicable
from isingbench.methods.findings import Findings
from isingbench.methods.result import Result
from isingbench.methods.solvers.adjustment import MAX_INTERACTIONS, overlapping, uncomparable

_TREND_SHARE = 0.25  # of the level, for the earlier groups against the later. Pairs alone would miss a slow drift


@dataclass(frozen=True)
class Analysis:
    method: Method
    seed: int
    level: float
    resamples: int | None = None
    permute: bool = False
    fdr: float | None = None
    edges: Sequence[Sequence[Any]] | None = None  # named in advance
    comparisons: int = 1  # `level` is a share of the user's if this is above 1

    def __post_init__(self) -> None:
        if self.method.takes == "model":
            raise NotApplicable(
                f"{self.method.name} tests one sample against a known model: use goodness_of_fit, or --reference."
            )
        if self.edges is not None and (self.fdr or self.permute):
            raise InputError("Edges named in advance have a test of their own, so fdr and permute do not apply.")
        self._calibration()

    @property
    def uses_gaps(self) -> bool:
        return self.method.adjusts and not self.permute

    def read(self, request: Request, sources: Mapping[str, Any]) -> dict[float | None, Data]:
        """The data at each cut, without incomplete rows if this analysis cannot use them."""
        return (request if self.uses_gaps else replace(request, missing="drop")).read(sources)

    def _calibration(self) -> Calibration:
        reach = self.level * (self.comparisons if self.uses_gaps else 1)
        by_harness: Literal["never", "if needed", "always"]
        by_harness = "always" if self.permute else "if needed" if self.edges is None else "never"
        return Calibration(
            resamples_for(min(reach, 0.5), self.resamples), self.level, by_harness, self.fdr, self.comparisons
        )

    def _part(self, key: object, count: int, share: float = 1.0) -> "Analysis":
        level, seed = self.level * share / count, derived_key(self.seed, repr(key))
        return replace(self, seed=seed, level=level, comparisons=max(2, round(self.comparisons * count / share)))

    def of_cuts(self, cuts: Mapping[Any, Data]) -> Result | Comparisons:
        lowest = next(iter(cuts.values()))
        if len(cuts) == 1:
            return self.of_groups(lowest)
        parts = {cut: replace(self._part(cut, len(cuts)), seed=self.seed).of_groups(data) for cut, data in cuts.items()}
        adjusted = step_down([part.pvalue for part in parts.values()], len(parts))
        return Comparisons(float(adjusted.min()), parts, adjusted, lowest, self.level)

    def of_groups(self, data: Data) -> Result | Comparisons:
        if len(data.groups) < 2:
            raise InputError("A comparison needs two groups or more.")
        if (count := len(data.groups)) == 2:
            return self.of_two(data)
        has_trend = self.uses_gaps and self.edges is None and count > 3 and count // 2 * data.p <= MAX_INTERACTIONS
        pairs, share = list(combinations(range(count), 2)), 1 - _TREND_SHARE * has_trend
        parts: dict[Any, Result | Comparisons] = {}
        for first, second in pairs:
            labels = data.labels[first], data.labels[second]
            two = data.regrouped({labels[0]: [first], labels[1]: [second]})
            try:
                parts[labels] = self._part(labels, len(pairs), share).of_two(two)
            except NoAnswer as error:
                raise NoAnswer(f"{labels[0]} against {labels[1]}: {error}") from error
        pvalues = [part.pvalue for part in parts.values()]
        overall = simes(pvalues) / share
        if has_trend:
            overall = min(overall, self._part("trend", 1, _TREND_SHARE).of_two(_halves(data)).pvalue / _TREND_SHARE)
        # If any two groups differ, the pairs of at most all groups but one are alike.
        adjusted = np.maximum(min(1, overall), step_down(pvalues, (count - 1) * (count - 2) // 2))
        return Comparisons(min(1, overall), parts, adjusted, data, self.level)

    def of_two(self, data: Data) -> Result:
        data = replace(data, notes=(*data.notes, *_left_out(data)))
        calibration = self._calibration()
        if self.edges is not None:  # only the estimates are wanted, and their errors do not depend on the level
            calibration = replace(calibration, resamples=19, level=0.05, comparisons=1)
        findings = assess(self.method, None, data, [self.seed], calibration).trial(0)
        if self.edges is not None:
            return Result(self.method.name, self._of_named_edges(findings, data), data, self.level)
        is_default = self.method.function.__module__ == "isingbench.methods.builtin.pooled_score"
        return Result(self.method.name, findings, data, self.level, is_default)

    def _of_named_edges(self, findings: Findings, data: Data) -> Findings:
        if findings.error is None or (data.subjects is not None and not findings.paired):
            raise NotApplicable(
                f"{self.method.name} gives no error for each edge here, so it cannot test named ones. Use pooled_score."
            )
        named, error = position(data.p, _positions(self.edges, data)), np.full(len(findings.error), np.inf)
        error[named] = findings.error[named]
        if np.isinf(error).all():
            raise NoAnswer(
                "The data say nothing about the named edges: an item of each is constant or missing in a group."
            )
        found = simultaneous(data.p, findings.change, error, self.level)
        null = f"the two groups have the same weight on the {len(set(named))} edge(s) named in advance"
        return replace(found, score=np.abs(found.change / error).max(), pvalue=float(found.adjusted.min()), null=null)


def _positions(edges: Any, data: Data) -> Any:
    place = {key(name): at for key in (folded, str) for at, name in enumerate(data.variables)}
    if isinstance(edges, str) or not len(edges) or any(isinstance(edge, str) or len(edge) != 2 for edge in edges):
        raise InputError(f"edges must be a list of pairs of items, such as [('sleep', 'mood')], not {edges!r}.")
    for name in (name for edge in edges for name in edge if str(name) not in place and folded(name) not in place):
        raise unknown("item", str(name), data.variables)
    pairs = np.array([[place.get(str(name), place.get(folded(name))) for name in edge] for edge in edges])
    if (pairs[:, 0] == pairs[:, 1]).any():
        raise InputError("An edge joins two different items.")
    return np.sort(pairs, axis=1)


def _halves(data: Data) -> Data:
    """The earlier groups against the later. Each meets one other in a stratum, so that all keep their own fields."""
    count, half = len(data.groups), len(data.groups) // 2
    earlier, later = range(half), range(count - half, count)
    strata = np.repeat([*earlier, *earlier], [data.n[at] for at in (*earlier, *later)]).astype(float)
    joined = data.regrouped({"earlier": earlier, "later": later})
    if joined.gaps is not None:  # an item that one group skipped is left out for all
        groups = np.split(joined.gaps, np.flatnonzero(np.diff(strata)) + 1)
        skipped = np.any([gaps.mean(axis=0) > 0.5 for gaps in groups], axis=0)
        joined = replace(joined, gaps=joined.gaps | skipped)
    return replace(joined, covariates=(*joined.covariates, Covariate("stratum", "categorical", strata)))


def _left_out(data: Data) -> list[str]:
    notes, (n_first, n_second) = [], data.n
    for item in () if data.gaps is None else np.flatnonzero(uncomparable(data.gaps, n_first)):
        notes.append(f"{data.variables[item]} is left out wherever one group lacks it far more often than the other.")
    if (outside := ~overlapping(data.covariates, n_first, n_first + n_second)).mean() > 0.02:
        names, groups = " or ".join(each.name for each in data.covariates), " and ".join(data.labels)
        notes.append(f"The test leaves out {outside.sum()} rows of {groups} whose {names} the other group lacks.")
    return notes
