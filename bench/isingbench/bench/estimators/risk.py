"""One method's risk on one problem.

Cutoffs and worst cases are chosen on one set of trials, and measured on another.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isingbench.bench.design import Case, MethodSpec
from isingbench.bench.engine.dispatcher import Dispatcher
from isingbench.bench.engine.trials import CutoffJob, Stream
from isingbench.bench.estimators.cutoffs import best_cutoff, level_cutoff
from isingbench.bench.estimators.intervals import Interval, proportion
from isingbench.bench.study import Study
from isingbench.datasets import IsingModel
from isingbench.datasets._support.arrays import Flags
from isingbench.datasets._support.seeds import derived_key
from isingbench.datasets.draws import Source
from isingbench.datasets.scenario import UNCHANGED, tolerated_edges
from isingbench.methods import NotApplicable, Question
from isingbench.methods.reductions import count_cutoff, needs_first_sample

TARGETS = {"gof": 1 / 4, "eof": 1 / 8, "sl": 1 / 8}
NO_RULE = "none"  # `eof` and `sl` judge a method's own edges

Values = NDArray[Any]


@dataclass(frozen=True, eq=False)
class Estimate:
    type1: Interval
    type2: Interval
    risk: Interval
    worst: str
    losses: NDArray[np.int8]  # each trial's share of the risk, for paired comparisons
    cutoff: float | None = None


@dataclass(frozen=True, eq=False)
class RiskEstimator:
    """One method on one problem in one scenario."""

    runner: Dispatcher
    study: Study
    case: Case
    problem: str
    entrant: MethodSpec

    @property
    def rules(self) -> list[str]:
        return self.study.rules if self.problem == "gof" else [NO_RULE]

    @property
    def given(self) -> str:
        """What the method gets besides the rows to judge."""
        takes = self.entrant.method.takes
        if takes == "one sample" and self.problem == "sl":
            return "nothing"
        return "P" if takes == "model" or (takes == "one sample" and self.case.scenario.known) else "a second sample"

    def stream(self, truth: IsingModel, n: int, role: str) -> Stream:
        """Raises NotApplicable if no reduction takes the method to this problem."""
        method, scenario = self.entrant.method, self.case.scenario
        if self.problem == "sl" and method.takes != "one sample":
            raise NotApplicable(f"{method.name} does not learn a graph from one sample.")
        if self.problem == "eof" and not method.returns_edges:
            raise NotApplicable(f"{method.name} gives a score and names no edges.")
        two_samples = needs_first_sample(method, scenario.known or self.problem == "sl")
        key = derived_key(self.study.seed, truth.fingerprint, role)
        source = Source(scenario.model, truth, n, self._first_rows(n) if two_samples else 0, key)
        return Stream(self.entrant.parcel, source, self.entrant.label, role)

    async def estimate(self, rule: str, n: int, trials: int, stage: str = "final") -> Estimate:
        """Each `stage` has trials of its own."""
        self.stream(self.case.scenario.model, n, stage)
        sets = _TrialSets(self, n, trials, stage, "score" if self.problem == "gof" else "wrong")
        return await (self._testing(sets, rule) if self.problem == "gof" else self._locating(sets))

    def _first_rows(self, n: int) -> int:
        return max(1, round(n * self.case.scenario.ratio))

    async def _testing(self, sets: "_TrialSets", rule: str) -> Estimate:
        nulls, alternatives = self.case.scenario.nulls, self.case.scenario.alternatives
        spread = None
        if rule == "published":
            column, cutoff = await self._published(sets.n)
            sets = replace(sets, column=column)
        elif rule == "level":
            spread = level_cutoff(await sets.calibration(*nulls.values()), self.study.level)
            cutoff = spread.value
        else:
            cutoff = best_cutoff(await sets.calibration(*nulls.values(), *alternatives.values()), len(nulls))

        null = await sets.worst(nulls, lambda scores: scores > cutoff)
        worst = await sets.worst(alternatives, lambda scores: scores <= cutoff)
        unchanged, changed = await sets.evaluation(nulls[null], alternatives[worst])
        alarms, misses = unchanged > cutoff, changed <= cutoff
        type1, type2 = proportion(alarms), proportion(misses)
        risk = type1 + type2
        if spread is not None:  # the quantile's own error moves these figures to first order
            ends = (spread.low, spread.high)
            missed = [float((changed <= end).mean()) for end in ends]
            raised = [float((unchanged > end).mean()) for end in ends]
            type2 = _widened(type2, missed, 1.0)
            risk = _widened(risk, [a + b for a, b in zip(missed, raised, strict=True)], 2.0)
        return Estimate(type1, type2, risk, worst, alarms.astype(np.int8) + misses, cutoff)

    async def _published(self, n: int) -> tuple[str, float]:
        """Which outcome the published rule reads, and its cutoff."""
        scenario, method = self.case.scenario, self.entrant.method
        tolerated = tolerated_edges(scenario.s, scenario.tolerance)
        question = Question(scenario.model, n, self._first_rows(n), scenario.s, scenario.change, tolerated)
        if method.cutoff is not None:
            return "score", await self.runner.answer(CutoffJob(self.entrant.parcel, question))
        if method.returns_edges:
            return "found", count_cutoff(question)
        raise NotApplicable(f"{method.name} has no published cutoff.")

    async def _locating(self, sets: "_TrialSets") -> Estimate:
        scenario = self.case.scenario
        allowed = (scenario.s - 1) / 2 if self.problem == "eof" else scenario.s

        def fails(wrong: Values) -> Flags:
            return wrong > allowed

        null = scenario.nulls[UNCHANGED]
        worst = await sets.worst({UNCHANGED: null, **scenario.alternatives}, fails)
        worst_change = await sets.worst(scenario.alternatives, fails)
        unchanged, changed = map(fails, await sets.evaluation(null, scenario.alternatives[worst_change]))
        losses = unchanged if worst == UNCHANGED else changed
        return Estimate(proportion(unchanged), proportion(changed), proportion(losses), worst, losses.astype(np.int8))


def _widened(interval: Interval, others: list[float], most: float) -> Interval:
    low = interval.value - math.hypot(interval.value - interval.low, max(0.0, interval.value - min(others)))
    high = interval.value + math.hypot(interval.high - interval.value, max(0.0, max(others) - interval.value))
    return Interval(interval.value, max(0.0, low), min(most, high))


@dataclass(frozen=True, eq=False)
class _TrialSets:
    contest: RiskEstimator
    n: int
    trials: int
    stage: str
    column: str  # the field of an outcome that is read

    async def calibration(self, *models: IsingModel) -> list[Values]:
        return await self._outcomes(models, "calibration")

    async def evaluation(self, *models: IsingModel) -> list[Values]:
        return await self._outcomes(models, "evaluation")

    async def worst(self, models: Mapping[str, IsingModel], errors: Callable[[Values], Flags]) -> str:
        if len(models) == 1:
            return next(iter(models))
        counts = [np.count_nonzero(errors(values)) for values in await self.calibration(*models.values())]
        return list(models)[int(np.argmax(counts))]

    async def _outcomes(self, models: Sequence[IsingModel], role: str) -> list[Values]:
        streams = [self.contest.stream(model, self.n, f"{self.stage} {role}") for model in models]
        return await self.contest.runner.outcomes(streams, self.trials, self.column)
