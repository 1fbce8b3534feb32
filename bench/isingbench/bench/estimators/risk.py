"""One method's risk on one problem.

Cutoffs and worst cases belong to a graph. They are chosen on one set of its trials, and measured on another.
"""

import math
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isingbench.bench.engine.trials import CutoffJob
from isingbench.bench.estimators.cutoffs import best_cutoff, level_cutoff
from isingbench.bench.estimators.experiment import Depth, Experiment, GraphTrials, on_each
from isingbench.bench.estimators.intervals import Interval, mean, mean_share
from isingbench.datasets import IsingModel
from isingbench.datasets._support.arrays import Flags, Floats
from isingbench.datasets.instance import UNCHANGED
from isingbench.methods import NotApplicable, Question
from isingbench.methods.reductions import count_cutoff


@dataclass(frozen=True, eq=False)
class RiskEstimate:
    """`type2` and `risk` are None in a scenario where nothing changes."""

    type1: Interval
    type2: Interval | None
    risk: Interval | None
    losses: list[NDArray[np.int8]]  # for each graph, each trial's share of the risk, for paired comparisons
    worst: str | None
    cutoff: float | None
    unanswered: float

    def columns(self) -> dict[str, Any]:
        figures = {"type1": self.type1, "type2": self.type2, "risk": self.risk}
        intervals = {k: v for name, figure in figures.items() if figure for k, v in figure.columns(name).items()}
        return intervals | {"worst": self.worst, "cutoff": self.cutoff, "unanswered": self.unanswered or None}


@dataclass(frozen=True, eq=False)
class _Errors:
    """Which of one graph's trials went wrong, under its worst null and its worst alternative."""

    unchanged: Flags
    changed: Flags | None
    losses: NDArray[np.int8]
    worst: str | None
    unanswered: float
    cutoff: float | None = None
    # Under the rule level: the two error rates at each end of the cutoff's own interval.
    at_ends: tuple[tuple[float, float], ...] = ()


async def estimate_risk(experiment: Experiment, rule: str, n: int, trials: int, stage: str = "final") -> RiskEstimate:
    graphs, testing = experiment.graphs(n, trials, stage), experiment.problem == "gof"
    if not graphs[0].instance.alternatives and rule not in ("level", "own"):
        raise NotApplicable("Nothing changes in this scenario, so only the rules level and own apply.")
    found = await on_each(graphs, partial(_testing, rule=rule) if testing else _locating)
    type1, losses = mean_share([each.unchanged for each in found]), [each.losses for each in found]
    type2 = risk = None
    if changed := [each.changed for each in found if each.changed is not None]:
        type2 = mean_share(changed)
        if not testing:
            risk = mean_share(losses)
        elif len(found) > 1:  # the spread between graphs holds the error of their cutoffs too
            apart, jointly = type1 + type2, mean(losses)  # the first allows for skew, the second for correlation
            risk = Interval(apart.value, max(0.0, min(apart.low, jointly.low)), min(2.0, max(apart.high, jointly.high)))
        else:
            risk = _widened(type1 + type2, [sum(rates) for rates in found[0].at_ends], 2.0)
            type2 = _widened(type2, [missed for _, missed in found[0].at_ends], 1.0)
    ((worst, _),) = Counter(each.worst for each in found).most_common(1)
    cutoff = found[0].cutoff if len(found) == 1 and found[0].cutoff != -math.inf else None
    return RiskEstimate(type1, type2, risk, losses, worst, cutoff, float(np.mean([each.unanswered for each in found])))


async def _testing(graph: GraphTrials, rule: str) -> _Errors:
    nulls, alternatives, level = graph.instance.nulls, graph.instance.alternatives, graph.experiment.design.study.level
    column = "score"
    ends: tuple[float, ...] = ()
    depth: Depth = "score"
    if rule == "own":
        column, depth, cutoff = "pvalue", "pvalue", level
    elif rule == "published":
        column, cutoff = await _published(graph)
    elif rule == "level":
        quantile = level_cutoff(await graph.calibration([*nulls.values()], column, depth), level)
        cutoff, ends = quantile.value, (quantile.low, quantile.high)
    else:
        cutoff = best_cutoff(
            await graph.calibration([*nulls.values(), *alternatives.values()], column, depth), len(nulls)
        )

    def rejects(values: Floats) -> Flags:
        return values <= cutoff if rule == "own" else values > cutoff

    null = nulls[await _worst(graph, nulls, column, depth, rejects)]
    if not alternatives:
        alarms = rejects(*await graph.evaluation([null], column, depth))
        return _Errors(alarms, None, alarms.astype(np.int8), None, await graph.unanswered([null], depth), cutoff)
    worst = await _worst(graph, alternatives, column, depth, lambda values: ~rejects(values))
    unchanged, changed = await graph.evaluation(models := [null, alternatives[worst]], column, depth)
    alarms, misses = rejects(unchanged), ~rejects(changed)
    at_ends = tuple((float((unchanged > end).mean()), float((changed <= end).mean())) for end in ends)
    losses = alarms.astype(np.int8) + misses
    return _Errors(alarms, misses, losses, worst, await graph.unanswered(models, depth), cutoff, at_ends)


async def _published(graph: GraphTrials) -> tuple[str, float]:
    """Which column the published rule reads, and its cutoff."""
    instance, spec = graph.instance, graph.experiment.spec
    question = Question(
        instance.model, graph.n, graph.n_first or graph.n, instance.s, instance.change, instance.tolerated
    )
    if spec.method.cutoff is not None:
        job = CutoffJob(spec.pickled, question)  # a plugin's may read anything, so it is worked out in every run
        return "score", await graph.experiment.dispatcher.answer(job, stored=spec.pickled.builtin)
    if spec.method.returns_edges and instance.s:
        return "found", count_cutoff(question)
    raise NotApplicable(f"{spec.method.name} has no published cutoff.")


async def _locating(graph: GraphTrials) -> _Errors:
    instance, method = graph.instance, graph.experiment.spec.method
    null, alternatives = instance.nulls[UNCHANGED], instance.alternatives
    column, allowed = (
        ("wrong", (instance.s - 1) / 2) if graph.experiment.problem == "eof" else ("graph_errors", instance.s)
    )
    if not instance.s:
        raise NotApplicable("No coupling changes in this scenario, so there is nothing to locate.")
    if not method.returns_edges and column not in await graph.columns(null, "edges", trials=1):
        raise NotApplicable(f"{method.name} gives a score and names no edges.")

    def fails(wrong: Floats) -> Flags:
        return ~(wrong <= allowed)

    worst = await _worst(graph, {UNCHANGED: null, **alternatives}, column, "edges", fails)
    models = [null, alternatives[await _worst(graph, alternatives, column, "edges", fails)]]
    unchanged, changed = map(fails, await graph.evaluation(models, column, "edges"))
    losses = (unchanged if worst == UNCHANGED else changed).astype(np.int8)
    return _Errors(unchanged, changed, losses, worst, await graph.unanswered(models, "edges"))


async def _worst(
    graph: GraphTrials, models: Mapping[str, IsingModel], column: str, depth: Depth, errs: Callable[[Floats], Flags]
) -> str:
    if len(models) == 1:
        return next(iter(models))
    counts = [np.count_nonzero(errs(values)) for values in await graph.calibration([*models.values()], column, depth)]
    return list(models)[int(np.argmax(counts))]


def _widened(interval: Interval, others: list[float], most: float) -> Interval:
    """With the first-order effect of an error that could have given any of `others`."""
    if not others:
        return interval
    low = interval.value - math.hypot(interval.value - interval.low, max(0.0, interval.value - min(others)))
    high = interval.value + math.hypot(interval.high - interval.value, max(0.0, max(others) - interval.value))
    return Interval(interval.value, max(0.0, low), min(most, high))
