"""The limits that apply to a scenario, as rows of a study's tables."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from isingbench.bench.engine.jobs import Announce
from isingbench.bench.engine.trials import result_key
from isingbench.bench.estimators.intervals import Interval
from isingbench.bench.limits import ensembles as limits
from isingbench.datasets._support.own_code import result_digest
from isingbench.datasets.instance import Instance

_CURVE_POINTS = 8


@dataclass(frozen=True)
class LimitsJob:
    instance: Instance
    problem: str  # "gof" or "eof". With s errors allowed, answering G(P) solves `sl` on any such ensemble
    sizes: tuple[int, ...]  # the values of n that the plots show

    @property
    def key(self) -> str:
        ensemble = self.instance.ensemble
        assert ensemble is not None
        block = ensemble.block
        law = block.log_probabilities.tolist(), block.log_ratios.tolist(), block.changed_edges
        return result_key(
            result_digest(__name__), law, ensemble.copies, ensemble.changed, self.instance.s, self.problem, self.sizes
        )

    def run(self, announce: Announce) -> dict[str, list[dict[str, Any]]]:
        instance, sizes = self.instance, list(self.sizes)
        assert instance.ensemble is not None
        if 1 < len(sizes) < _CURVE_POINTS:
            sizes = sorted({*sizes, *np.geomspace(min(sizes), max(sizes), _CURVE_POINTS).round().astype(int).tolist()})
        name, limit, risk = {
            "gof": ("le_cam", limits.le_cam, limits.le_cam_risk),
            "eof": ("fano", limits.fano, limits.fano_risk),
        }[self.problem]
        needs = {name: limit(instance)}
        floors = [{"limit": name, "n": n, **Interval(*[risk(instance, n)] * 3).columns("risk")} for n in sizes]
        if self.problem == "gof" and limits.bayes_is_feasible(instance.ensemble):
            needs["bayes"] = limits.bayes(instance)
            curve = zip(sizes, limits.bayes_risk(instance, sizes), strict=True)
            floors += [{"limit": "bayes", "n": n, **floor.columns("risk")} for n, floor in curve]
        rows = [{"limit": name, "n": need.n, "n_low": need.low, "n_high": need.high} for name, need in needs.items()]
        return {"limits": rows, "floors": floors}
