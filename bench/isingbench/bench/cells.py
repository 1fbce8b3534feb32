"""Turning a design into rows: every cell of every measurement, and what became of it."""

import asyncio
import itertools
import math
import random
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from isingbench.bench.design import Design
from isingbench.bench.engine.dispatcher import CellFailed, Dispatcher
from isingbench.bench.engine.progress import Progress
from isingbench.bench.estimators.experiment import Experiment
from isingbench.bench.estimators.hessian import hessian_extremes
from isingbench.bench.estimators.intervals import Interval, paired_difference
from isingbench.bench.estimators.recovery import estimate_recovery
from isingbench.bench.estimators.risk import estimate_risk
from isingbench.bench.estimators.sample_size import least_n
from isingbench.bench.estimators.timing import TimingJob
from isingbench.bench.limits.job import LimitsJob
from isingbench.bench.sweeps import Scenario
from isingbench.methods import NotApplicable
from isingbench.reports.ranking import ranked
from isingbench.reports.schema import NO_RULE, TABLES, TARGETS, Row, make_table

OK = "ok"
BEYOND = "more than n_max"
OPEN_ENDED = "interval reaches past n_max"
_TOLERATED_SIZE = 1.3  # times the level: 6.5% for 5%, so that chance alone hardly ever condemns a valid test


@dataclass(eq=False)
class Cell:
    """One method's rows at one n, or in one search. A trial that fails leaves all of them unscored."""

    experiment: Experiment
    rows: list[Row]
    failure: CellFailed | None = None

    @contextmanager
    def guarded(self) -> Iterator[None]:
        blank = [dict(row) for row in self.rows]
        try:
            yield
        except CellFailed as failure:
            self.failure = failure
            for row, original in zip(self.rows, blank, strict=True):
                row.clear()
                row.update(original, status=f"failed: {failure.failure.error}")

    @contextmanager
    def status_of(self, row: Row) -> Iterator[None]:
        """A cutoff that fails takes only its own rule with it."""
        try:
            with _status_of(row):
                yield
        except CellFailed as failure:
            if failure.stream is not None:
                raise
            self.failure, row["status"] = failure, f"failed: {failure.failure.error}"


@contextmanager
def _status_of(row: Row) -> Iterator[None]:
    row["status"] = OK
    try:
        yield
    except NotApplicable as reason:
        row["status"] = f"skipped: {reason}"


@dataclass(eq=False)
class Measurement:
    """The rows of every table, filled in as the work is done."""

    design: Design
    dispatcher: Dispatcher
    quiet: Dispatcher  # on this machine; it times methods one by one, when nothing else runs
    progress: Progress
    rows: dict[str, list[Row]] = field(default_factory=lambda: {table: [] for table in TABLES})
    cells: defaultdict[str, list[Cell]] = field(default_factory=lambda: defaultdict(list))

    async def run(self) -> None:
        study = self.design.study
        problems = [(scenario, problem) for scenario in self.design.scenarios for problem in study.problem]
        self._lay_out(problems)
        measures = {"risk": self._risk, "complexity": self._complexity, "recovery": self._recovery}
        work: list[Callable[[], Awaitable[Any]]] = [
            partial(measure, cell) for table, measure in measures.items() for cell in self.cells[table]
        ]
        random.Random(0).shuffle(work)  # cheap and dear cells mix, which keeps the time left honest
        self.progress.start(len(work) + len(self.cells["speed"]))
        await self._all([*(partial(self._limits, *each) for each in problems), *work])
        for scenario, problem in problems:  # all stored by now; this pass puts them in order
            for table, rows in (await self._limits(scenario, problem)).items():
                self.rows[table] += [
                    {**scenario.columns, "problem": problem, **row, **scenario.basis()} for row in rows
                ]
        for table in ("risk", "complexity"):
            self.rows["wins"] += filter(
                None, await self._all([partial(self._win, table, *two) for two in self._leaders(table)])
            )
        for scenario in self.design.scenarios if study.hessian else ():
            self.rows["hessian"].append(row := {**scenario.columns, "problem": study.problem[0], **scenario.basis(1)})
            with _status_of(row):
                row |= hessian_extremes(scenario.instances[0])
        await self._speeds()

    def table(self, name: str) -> pd.DataFrame:
        return make_table(name, self.rows[name], [scenario.columns for scenario in self.design.scenarios])

    async def _all(self, work: list[Callable[[], Awaitable[Any]]]) -> list[Any]:
        """A few at a time, so that only a few cells' scores are ever in memory."""
        results: list[Any] = [None] * len(work)
        pending = iter(enumerate(work))

        async def consume() -> None:
            for at, start in pending:
                results[at] = await start()

        consumers: set[asyncio.Task[None]] = set()
        started = 0
        while consumers or not started:
            wanted = 2 * self.dispatcher.size + 1  # workers may join on the way
            consumers |= {asyncio.create_task(consume()) for _ in range(started, wanted)}
            started = wanted
            done, consumers = await asyncio.wait(consumers, timeout=1, return_when=asyncio.FIRST_EXCEPTION)
            for error in [error for task in done if (error := task.exception())][:1]:
                raise error
        return results

    def _lay_out(self, problems: list[tuple[Scenario, str]]) -> None:
        study = self.design.study
        for (scenario, problem), spec in itertools.product(problems, self.design.methods):
            experiment = Experiment(self.dispatcher, self.design, scenario, problem, spec)
            rules = [{"rule": rule} for rule in (study.rules if problem == "gof" else [NO_RULE])]
            for n in scenario.sizes.get("risk", ()):
                self._add_cell("risk", experiment, [rule | {"n": n} for rule in rules])
            if study.complexity:
                self._add_cell("complexity", experiment, rules)
            for n in scenario.sizes.get("speed", ()):
                self._add_cell("speed", experiment, [{"n": n, "graphs": 1}])
            for n in scenario.sizes.get("recovery", ()) if problem == study.problem[0] else ():
                self._add_cell("recovery", replace(experiment, problem="eof"), [{"n": n}])

    def _add_cell(self, table: str, experiment: Experiment, settings: Sequence[Row]) -> None:
        scenario, spec = experiment.scenario, experiment.spec
        named = {**scenario.columns, "problem": experiment.problem, "method": spec.label, "given": experiment.given}
        named |= scenario.basis(spec.trials) | ({} if table == "speed" else {"trials": spec.trials})
        self.cells[table].append(cell := Cell(experiment, [named | each for each in settings]))
        self.rows[table] += cell.rows

    async def _risk(self, cell: Cell) -> None:
        with self.progress.cell(_trials_at_one_n(cell.experiment)), cell.guarded():
            for row in cell.rows:
                with cell.status_of(row):
                    row |= (await estimate_risk(cell.experiment, row["rule"], row["n"], row["trials"])).columns()

    async def _recovery(self, cell: Cell) -> None:
        (row,) = cell.rows
        with self.progress.cell(_trials_at_one_n(cell.experiment) // 2), cell.guarded(), _status_of(row):
            row |= await estimate_recovery(cell.experiment, row["n"], row["trials"])

    async def _complexity(self, cell: Cell) -> None:
        experiment, study = cell.experiment, self.design.study
        settings = study.complexity
        assert settings is not None
        target = 1 - settings.power if settings.power else TARGETS[experiment.problem]

        sizes: dict[str, dict[int, Interval]] = defaultdict(dict)  # by rule and n

        async def measure(row: Row, n: int, trials: int, stage: str) -> Interval:
            found = await estimate_risk(experiment, row["rule"], n, trials, stage)
            if (figure := found.type2 if settings.power else found.risk) is None:
                raise NotApplicable("Nothing changes in this scenario, so no number of rows can find it.")
            if stage == "final":
                sizes[row["rule"]][n] = found.type1
                row["unanswered"] = max(row.get("unanswered") or 0, found.unanswered) or None
            return figure

        with self.progress.cell(4 * len(cell.rows) * _trials_at_one_n(experiment)), cell.guarded():
            for row in cell.rows:
                with cell.status_of(row):
                    fewest = max(40, math.ceil(2 / study.level))  # enough to place a quantile
                    size = await least_n(partial(measure, row), target, row["trials"], settings.n_max, fewest)
                    status = BEYOND if size.n is None else OPEN_ENDED if size.high is None else OK
                    row |= {"n": size.n, "n_low": size.low, "n_high": size.high, "status": status}
                    row |= {"rate": _paper_rate(experiment.scenario)} if settings.rate else {}
                    if row["rule"] == "own" and size.n is not None:
                        type1 = min(sizes["own"].items(), key=lambda each: abs(each[0] - row["n"]))[1]
                        row |= type1.columns("type1")
                        if settings.power and type1.low > _TOLERATED_SIZE * study.level:  # power alone would reward it
                            row["status"] = f"invalid: it rejects {type1.value:.0%} of the time when nothing changes"

    async def _limits(self, scenario: Scenario, problem: str) -> dict[str, list[Row]]:
        study, sizes = self.design.study, tuple(scenario.sizes.get("risk", ()))
        if problem == "sl" or (study.complexity and study.complexity.power):
            return {}
        jobs = [LimitsJob(instance, problem, sizes) for instance in scenario.instances if instance.ensemble]
        if len(jobs) < len(scenario.instances) or len({job.key for job in jobs}) > 1:
            return {}  # a limit must hold for every graph
        try:
            tables: dict[str, list[Row]] = await self.dispatcher.answer(jobs[0])
        except CellFailed as failed:
            raise RuntimeError(f"Computing the limits failed:\n{failed.failure.traceback}") from None
        return tables

    def _leaders(self, table: str) -> list[tuple[Row, Experiment, Experiment]]:
        """Wherever methods compete: the leader's row, the leader and the runner-up."""
        owners = [cell.experiment for cell in self.cells[table] for _ in cell.rows]
        rankings = (rows.index for _, rows in ranked(self.table(table), at_each_n=table == "risk"))
        return [(self.rows[table][at[0]], owners[at[0]], owners[at[1]]) for at in rankings if len(at) > 1]

    async def _win(self, table: str, row: Row, leader: Experiment, rival: Experiment) -> Row | None:
        """The leader's risk less the runner-up's, at the leader's n and on the same draws."""
        if row["n"] is None:
            return None
        fewer = min(leader.spec.trials, rival.spec.trials)
        try:
            ours, theirs = [
                await estimate_risk(each, row["rule"], row["n"], fewer if table == "complexity" else each.spec.trials)
                for each in (leader, rival)
            ]
        except NotApplicable:
            return None
        except CellFailed as failure:
            culprit = rival if failure.stream and failure.stream.label == rival.spec.label else leader
            self.cells[table].append(Cell(culprit, [], failure))
            return None
        difference = paired_difference(ours.losses, theirs.losses).columns("difference")
        shared = {key: row[key] for key in (*leader.scenario.columns, "problem", "method", "rule", "given", "n")}
        return {**shared, "rival": rival.spec.label, "table": table, **difference, **leader.scenario.basis(fewer)}

    async def _speeds(self) -> None:
        for cell in self.cells["speed"]:
            with self.progress.cell(1), cell.guarded(), _status_of(cell.rows[0]):
                cell.rows[0] |= await self._timing(cell.experiment, cell.rows[0]["n"])
        for cell in (*self.cells["risk"], *self.cells["complexity"]) if self.design.study.speed else ():
            with cell.guarded():
                for row in cell.rows:
                    if row["status"] in (OK, OPEN_ENDED):
                        timing = await self._timing(cell.experiment, row["n"])
                        row |= {key: value for key, value in timing.items() if key.startswith("seconds")}

    async def _timing(self, experiment: Experiment, n: int) -> Row:
        (graph,) = experiment.graphs(n, trials=1)
        stream = graph.stream(graph.instance.truth, "timing", "score")
        timing: Row = await self.quiet.answer(TimingJob(stream), stream)
        return timing


def _trials_at_one_n(experiment: Experiment) -> int:
    instance = experiment.scenario.instances[0]
    return (len(instance.nulls) + len(instance.alternatives) + 2) * experiment.spec.trials


def _paper_rate(scenario: Scenario) -> float | None:
    """pd / (α²s²), with pd counted as twice the number of edges: its mean over the graphs."""
    graphs = [(np.abs(each.model.weights), each.s) for each in scenario.instances if each.s and len(each.model.edges)]
    return float(np.mean([2 * len(weights) / (weights.min() * s) ** 2 for weights, s in graphs])) if graphs else None
