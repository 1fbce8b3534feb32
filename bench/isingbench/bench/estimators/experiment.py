"""One method on one problem in one scenario, and the trials that each of its graphs gets."""

import math
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Literal, TypeVar

from isingbench.bench.design import Design, MethodSpec
from isingbench.bench.engine.dispatcher import Dispatcher, together
from isingbench.bench.engine.trials import Stream
from isingbench.bench.study import MAX_DEFAULT_CALIBRATION
from isingbench.bench.sweeps import Scenario
from isingbench.datasets import Instance, IsingModel
from isingbench.datasets._support.arrays import Floats
from isingbench.datasets._support.seeds import derived_key
from isingbench.datasets.draws import Draws
from isingbench.methods import NotApplicable
from isingbench.methods.assessment import Calibration
from isingbench.methods.calibration.resampling import fewest_draws
from isingbench.methods.reductions import needs_first_sample

T = TypeVar("T")

# What a trial needs of the method: a plain call, its own edges and intervals, or a p-value too.
Depth = Literal["score", "edges", "pvalue", "recovery"]

# A cutoff set on this many trials costs about half a point of power. Fewer would bias the mean over graphs.
_CALIBRATING = 199


@dataclass(frozen=True, eq=False)
class Experiment:
    dispatcher: Dispatcher
    design: Design
    scenario: Scenario
    problem: str
    spec: MethodSpec

    @property
    def given(self) -> str:
        """What the method gets besides the rows to judge."""
        takes, known = self.spec.method.takes, self.scenario.instances[0].known
        if takes == "one sample" and self.problem == "sl":
            return "nothing"
        return "P" if takes == "model" or (takes == "one sample" and known) else "a second sample"

    def graphs(self, n: int, trials: int, stage: str = "final") -> list["GraphTrials"]:
        """The trials, shared among the graphs. Raises NotApplicable if no reduction takes the method to the problem."""
        method, instances = self.spec.method, self.scenario.instances[:trials]
        if self.problem == "sl" and (method.takes != "one sample" or not instances[0].model.is_known):
            why = "Real rows have no known graph" if method.takes == "one sample" else ""
            raise NotApplicable(f"{why or f'{method.name} does not learn a graph from one sample'}.")
        two_samples = needs_first_sample(method, instances[0].known or self.problem == "sl")
        each, spare = divmod(trials, len(instances))
        calibrating = self._calibrating(trials, len(instances), stage)
        return [
            GraphTrials(
                self,
                at,
                instance.given_model if instance.known and not two_samples else instance,
                n,
                max(1, round(n * instance.ratio)) if two_samples else 0,
                each + (at < spare),
                calibrating,
                stage,
            )
            for at, instance in enumerate(instances)
        ]

    def _calibrating(self, trials: int, graphs: int, stage: str) -> int:
        """The trials on which each graph's cutoff and worst case are chosen."""
        study = self.design.study
        if study.calibration and stage == "final":
            return study.calibration
        if "level" in study.rules and trials < fewest_draws(study.level):
            return study.calibration or min(fewest_draws(study.level / 10), MAX_DEFAULT_CALIBRATION)
        if graphs == 1:
            return trials
        least = max(-(-trials // graphs), min(trials, study.calibration or _CALIBRATING))
        if "level" not in study.rules:
            return least
        # With level·(count + 1) whole, the null quantile has exactly that level.
        return math.ceil(math.ceil(study.level * (least + 1) - 1e-9) / study.level - 1e-9) - 1

    def stream(self, draws: Draws, role: str, depth: Depth) -> Stream:
        spec, study, metrics = self.spec, self.design.study, self.design.metrics
        says_more = spec.method.resamples or spec.fdr or draws.paired
        if depth == "score" or (depth == "edges" and not says_more):
            return Stream(spec.pickled, draws, spec.label, role)
        # Where the rule own runs anyway, one costly call serves both it and the edges.
        shared = "own" in study.rules and (spec.method.resamples or len(metrics) > 1)
        pvalue = depth == "pvalue" or shared or draws.paired
        calibration = Calibration(spec.resamples, study.level, "if needed" if pvalue else "never", spec.fdr)
        return Stream(spec.pickled, draws, spec.label, role, calibration if pvalue or says_more else None, metrics)


@dataclass(frozen=True, eq=False)
class GraphTrials:
    """One graph's trials at one n. Each stage has its own, and so has each role within a stage."""

    experiment: Experiment
    graph: int
    instance: Instance
    n: int
    n_first: int
    trials: int
    calibrating: int
    stage: str

    def stream(self, truth: IsingModel, role: str, depth: Depth) -> Stream:
        seed, model = self.experiment.design.study.seed, self.instance.model
        key = derived_key(seed, truth.fingerprint, role, *[self.graph] * (self.graph > 0))
        paired = self.instance.paired if self.n_first else 0.0
        return self.experiment.stream(Draws(model, truth, self.n, self.n_first, key, paired), role, depth)

    async def calibration(self, models: Sequence[IsingModel], column: str, depth: Depth) -> list[Floats]:
        streams = [self.stream(model, f"{self.stage} calibration", depth) for model in models]
        return await self.experiment.dispatcher.outcomes(streams, self.calibrating, column)

    async def evaluation(self, models: Sequence[IsingModel], column: str, depth: Depth) -> list[Floats]:
        streams = [self.stream(model, f"{self.stage} evaluation", depth) for model in models]
        return await self.experiment.dispatcher.outcomes(streams, self.trials, column)

    async def columns(self, model: IsingModel, depth: Depth, trials: int | None = None) -> list[str]:
        stream = self.stream(model, f"{self.stage} evaluation", depth)
        return await self.experiment.dispatcher.columns(stream, trials or self.trials)

    async def unanswered(self, models: Sequence[IsingModel], depth: Depth) -> float:
        """The share of the evaluated trials on which the method gave no answer."""
        columns = [await self.columns(model, depth) for model in models]
        if not any("unanswered" in each for each in columns):
            return 0.0
        return sum(float((each == 1).mean()) for each in await self.evaluation(models, "unanswered", depth)) / len(
            models
        )


async def on_each(graphs: Sequence[GraphTrials], measure: Callable[[GraphTrials], Awaitable[T]]) -> list[T]:
    """The first graph goes alone, so that a method that always hangs does so once."""
    return [await measure(graphs[0]), *await together(map(measure, graphs[1:]))]
