"""Turning a design into rows: every cell of every measurement, and what became of it."""

import asyncio
import math
import random
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from isingbench.bench.design import Case, Design
from isingbench.bench.engine.dispatcher import CellFailed, Dispatcher
from isingbench.bench.engine.progress import Progress
from isingbench.bench.estimators.hessian import hessian_extremes
from isingbench.bench.estimators.intervals import Interval, paired_difference
from isingbench.bench.estimators.risk import TARGETS, RiskEstimator
from isingbench.bench.estimators.sample_size import least_n
from isingbench.bench.estimators.timing import TimingJob
from isingbench.bench.limits.job import LimitsJob
from isingbench.bench.results import COLUMNS, Row
from isingbench.methods import NotApplicable

OK = "ok"
BEYOND = "more than n_max"
OPEN_ENDED = "interval reaches past n_max"


@dataclass(eq=False)
class Cell:
    """One method's rows at one n, or in one search. A failure anywhere in it leaves all of them unscored."""

    contest: RiskEstimator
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
    runner: Dispatcher
    quiet_runner: Dispatcher  # on this machine; it times methods one by one, when nothing else runs
    progress: Progress
    rows: dict[str, list[Row]] = field(default_factory=lambda: {table: [] for table in COLUMNS})
    cells: dict[str, list[Cell]] = field(default_factory=lambda: {"risk": [], "complexity": [], "speed": []})

    async def run(self) -> None:
        study = self.design.study
        problems = [(case, problem) for case in self.design.cases for problem in study.problem]
        for case, problem in problems:
            for entrant in self.design.entrants:
                self._add_cells(RiskEstimator(self.runner, study, case, problem, entrant))
        work: list[Callable[[], Awaitable[Any]]] = [
            *(partial(self._risk, cell) for cell in self.cells["risk"]),
            *(partial(self._complexity, cell) for cell in self.cells["complexity"]),
        ]
        random.Random(0).shuffle(work)  # cheap and dear cells mix, which keeps the time left honest
        self.progress.start(len(work) + len(self.cells["speed"]))
        await self._all([*(partial(self._limits, *each) for each in problems), *work])
        for case, problem in problems:  # all stored by now; this pass puts them in order
            for table, rows in (await self._limits(case, problem)).items():
                self.rows[table] += [{**case.columns, "problem": problem, **row} for row in rows]
        for table in ("risk", "complexity"):
            found = await self._all([partial(self._win, table, rivals) for rivals in self._rankings(table)])
            self.rows["wins"] += filter(None, found)
        if study.hessian:
            self._hessians()
        await self._speeds()

    async def _all(self, work: list[Callable[[], Awaitable[Any]]]) -> list[Any]:
        """A few at a time, so that only a few cells' scores are ever in memory."""
        results: list[Any] = [None] * len(work)
        pending = iter(enumerate(work))

        async def consume() -> None:
            for at, start in pending:
                results[at] = await start()

        await asyncio.gather(*(consume() for _ in range(2 * self.runner.size + 1)))
        return results

    def _add_cells(self, contest: RiskEstimator) -> None:
        study, entrant = contest.study, contest.entrant
        named = {**contest.case.columns, "problem": contest.problem, "method": entrant.label, "given": contest.given}
        ruled = [{**named, "rule": rule, "trials": entrant.trials} for rule in contest.rules]
        groups = {
            "risk": [[{**row, "n": n} for row in ruled] for n in sorted(study.risk.n)] if study.risk else [],
            "complexity": [ruled] if study.complexity else [],
            "speed": [[{**named, "n": n}] for n in sorted(study.speed.n)] if study.speed else [],
        }
        for table, cells in groups.items():
            self.cells[table] += [Cell(contest, rows) for rows in cells]
            self.rows[table] += [row for rows in cells for row in rows]

    async def _risk(self, cell: Cell) -> None:
        contest = cell.contest
        with self.progress.cell(_trials_at_one_n(contest)), cell.guarded():
            for row in cell.rows:
                with _status_of(row):
                    found = await contest.estimate(row["rule"], row["n"], row["trials"])
                    row |= found.type1.columns("type1") | found.type2.columns("type2") | found.risk.columns("risk")
                    row |= {"worst": found.worst, "cutoff": found.cutoff}

    async def _complexity(self, cell: Cell) -> None:
        contest, settings = cell.contest, cell.contest.study.complexity
        assert settings is not None
        target = 1 - settings.power if settings.power else TARGETS[contest.problem]

        async def measure(rule: str, n: int, trials: int, stage: str) -> Interval:
            found = await contest.estimate(rule, n, trials, stage)
            return found.type2 if settings.power else found.risk

        with self.progress.cell(4 * len(cell.rows) * _trials_at_one_n(contest)), cell.guarded():
            for row in cell.rows:
                with _status_of(row):
                    fewest = max(40, math.ceil(2 / contest.study.level))  # enough to place a quantile
                    need = await least_n(partial(measure, row["rule"]), target, row["trials"], settings.n_max, fewest)
                    status = BEYOND if need.n is None else OPEN_ENDED if need.high is None else OK
                    row |= {"n": need.n, "n_low": need.low, "n_high": need.high, "status": status}
                    row |= {"rate": _paper_rate(contest.case)} if settings.rate else {}

    async def _limits(self, case: Case, problem: str) -> dict[str, list[Row]]:
        study = self.design.study
        if case.scenario.ensemble is None or problem == "sl" or (study.complexity and study.complexity.power):
            return {}
        sizes = tuple(sorted(study.risk.n)) if study.risk else ()
        try:
            tables: dict[str, list[Row]] = await self.runner.answer(LimitsJob(case.scenario, problem, sizes))
        except CellFailed as failed:
            raise RuntimeError(f"Computing the limits failed:\n{failed.failure.traceback}") from None
        return tables

    def _rankings(self, table: str) -> list[list[tuple[RiskEstimator, Row]]]:
        """The rows that compete: the same scenario, problem, rule and n, and given the same things."""
        groups: dict[tuple[Any, ...], list[tuple[RiskEstimator, Row]]] = {}
        for cell in self.cells[table]:
            for row in cell.rows:
                if row["status"] in (OK, BEYOND, OPEN_ENDED):
                    key = (cell.contest.case, row["problem"], row["rule"], row["given"], table == "risk" and row["n"])
                    groups.setdefault(key, []).append((cell.contest, row))
        figure = "risk" if table == "risk" else "n"
        return [
            sorted(group, key=lambda each: math.inf if each[1][figure] is None else each[1][figure])
            for group in groups.values()
            if len(group) > 1
        ]

    async def _win(self, table: str, ranking: list[tuple[RiskEstimator, Row]]) -> Row | None:
        """The leader's risk less the runner-up's, at the leader's n and on the same draws."""
        (leader, row), (rival, _) = ranking[:2]
        if row["n"] is None:
            return None
        trials = min(leader.entrant.trials, rival.entrant.trials) if table == "complexity" else None
        try:
            ours, theirs = [
                await each.estimate(row["rule"], row["n"], trials or each.entrant.trials) for each in (leader, rival)
            ]
        except NotApplicable:
            return None
        except CellFailed as failure:
            culprit = rival if failure.stream and failure.stream.label == rival.entrant.label else leader
            self.cells[table].append(Cell(culprit, [], failure))
            return None
        difference = paired_difference(ours.losses, theirs.losses).columns("difference")
        shared = {key: row[key] for key in (*leader.case.columns, "problem", "method", "rule", "given", "n")}
        return {**shared, "rival": rival.entrant.label, "table": table, **difference}

    def _hessians(self) -> None:
        for case in self.design.cases:
            self.rows["hessian"].append(row := {**case.columns, "problem": self.design.study.problem[0]})
            with _status_of(row):
                row |= hessian_extremes(case.family, case.scenario)

    async def _speeds(self) -> None:
        for cell in self.cells["speed"]:
            with self.progress.cell(1), cell.guarded(), _status_of(cell.rows[0]):
                cell.rows[0] |= await self._timing(cell.contest, cell.rows[0]["n"])
        for cell in (*self.cells["risk"], *self.cells["complexity"]) if self.design.study.speed else ():
            with cell.guarded():
                for row in cell.rows:
                    if row["status"] in (OK, OPEN_ENDED):
                        timing = await self._timing(cell.contest, row["n"])
                        row |= {key: value for key, value in timing.items() if key.startswith("seconds")}

    async def _timing(self, contest: RiskEstimator, n: int) -> Row:
        stream = contest.stream(next(iter(contest.case.scenario.alternatives.values())), n, "timing")
        timing: Row = await self.quiet_runner.answer(TimingJob(stream), stream)
        return timing


def _trials_at_one_n(contest: RiskEstimator) -> int:
    scenario = contest.case.scenario
    return (len(scenario.nulls) + len(scenario.alternatives) + 2) * contest.entrant.trials


def _paper_rate(case: Case) -> float:
    """pd / (α²s²), with pd counted as twice the number of edges."""
    weights = np.abs(case.scenario.model.weights)
    return float(2 * len(weights) / (weights.min(initial=np.inf) * case.scenario.s) ** 2)
