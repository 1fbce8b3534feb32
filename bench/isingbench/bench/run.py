"""Running a study from start to finish."""

import asyncio
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from isingbench.bench.cells import Measurement
from isingbench.bench.design import Design, design_study
from isingbench.bench.engine.dispatcher import Dispatcher
from isingbench.bench.engine.pools import Pool, cluster_pool, local_pool
from isingbench.bench.engine.progress import Progress
from isingbench.bench.engine.reuse import EVERYTHING, Reuse, Stale
from isingbench.bench.engine.sandbox import UPGRADED
from isingbench.bench.engine.store import FORMAT, Store, open_store
from isingbench.bench.folder import claimed, publish
from isingbench.bench.manifest import environment
from isingbench.bench.replaying import failure_rows
from isingbench.bench.study import read_study, validate_study
from isingbench.datasets._support.errors import InputError, flag
from isingbench.datasets._support.options import summary_of
from isingbench.datasets._support.own_code import INSTALL_DIGEST, digest_of, read_sources
from isingbench.methods import Method
from isingbench.methods.calibration.resampling import resamples_for
from isingbench.reports.schema import TABLES, Results

_COMMIT_SECONDS = 0.5


def run_study(
    study: str | Path | Mapping[str, Any] = "quickstart",
    out: str | Path | None = None,
    jobs: int | None = None,
    *,
    scheduler: str | None = None,
    methods: Sequence[str | Method | Mapping[str, Any]] = (),
    only: bool = False,
    progress: bool | None = None,
    draw: bool = True,
    fresh: bool = False,
) -> Results:
    """Run a study.

    Parameters
    ----------
    study : str, Path or mapping
        A bundled study's name, a TOML file, or a mapping with the same keys.
    out : str or Path, optional
        The folder that keeps the trials, the tables and the page. A rerun does only what is missing there.
    jobs : int, optional
        Worker processes; by default one for each core.
    scheduler : str, optional
        The address of a dask scheduler to run on.
    methods : sequence
        Methods that join the study's own.
    only : bool
        Run `methods` in place of the study's own.
    progress : bool, optional
        Whether to show progress; by default only on a terminal.
    draw : bool
        Without it, the tables are written and the page is left to `isingbench report`.
    fresh : bool
        Run every trial again. The stored ones stay in the store, unused.

    Returns
    -------
    Results

    Examples
    --------
    >>> study = {"methods": ["t_p"], "datasets": [{"use": "path", "s": 20}], "risk": {"n": 100}, "rules": "level"}
    >>> len(run_study(study).risk)
    1
    """
    for name, value in {"only": only, "draw": draw, "fresh": fresh, "progress": progress is None or progress}.items():
        flag(name, value)
    if isinstance(methods, str | Method | Mapping):
        raise InputError("methods must be a list, even of one method.")
    if digest_of(read_sources()) != INSTALL_DIGEST:
        raise InputError(UPGRADED)
    settings, base = read_study(study)
    if methods or only:
        own = [] if only else settings.get("methods", [])
        settings["methods"] = [*own, *(_from_here(method) for method in methods)]
    design = design_study(validate_study(settings), base)
    directory = None if out is None else Path(out)
    time_limit = design.study.time_limit
    manifest = _manifest(design)
    with ExitStack() as stack:
        reusable = all(each.builtin for each in (*design.metrics, *(spec.pickled for spec in design.methods)))
        local = stack.enter_context(local_pool(jobs, time_limit, reusable))
        pool = local if scheduler is None else stack.enter_context(cluster_pool(scheduler, time_limit, reusable))
        if directory is not None:
            stack.enter_context(claimed(directory, draw))
        with open_store(directory) as store, closing(Progress(progress)) as bar:
            store.add_run(manifest)
            reuse = Reuse(store)
            if fresh:
                reuse.renew(EVERYTHING)
            measurement = _measured(design, store, reuse, (pool, local), bar)
        cells = [cell for cells in measurement.cells.values() for cell in cells]
        measurement.rows["failures"] = failure_rows(cells, directory)
        results = Results.of({name: measurement.table(name) for name in TABLES}, manifest)
        return results if directory is None else replace(results, page=publish(directory, results, draw))


def _from_here(method: Any) -> Any:
    """A file named by the caller lies in the working folder, not beside the study."""
    if isinstance(method, list):
        return [_from_here(each) for each in method]
    if isinstance(method, Mapping):
        return {**method, "use": _from_here(method.get("use"))}
    if isinstance(method, str) and ".py:" in method:
        return str(Path.cwd() / method)
    return method


def _manifest(design: Design) -> dict[str, Any]:
    study = design.study
    methods = {
        spec.label: {"summary": summary_of(spec.method.function), "options": spec.options} for spec in design.methods
    }
    settings = study.model_dump(include={"title", "description", "seed", "trials", "graphs", "level", "complexity"})
    settings["resamples"] = resamples_for(study.level, study.resamples)
    settings["ratios"] = sorted({instance.ratio for each in design.scenarios for instance in each.instances})
    return {"format": FORMAT, **settings, "methods": methods, **environment()}


def _measured(design: Design, store: Store, reuse: Reuse, pools: tuple[Pool, Pool], bar: Progress) -> Measurement:
    """Starts over whenever a plugin's stored trials turn out to be stale."""
    while True:
        busy, quiet = (Dispatcher(store, reuse, pool, bar) for pool in pools)
        try:
            _complete(measurement := Measurement(design, busy, quiet, bar), store)
            return measurement
        except Stale as stale:
            reuse.renew(*stale.stream.plugins)
            bar.say(
                f"{stale.stream.label} no longer gives its stored results, so all of its trials run again. Something "
                "that it reads has changed, or it takes randomness from elsewhere than rng."
            )


def _complete(measurement: Measurement, store: Store) -> None:
    """On a thread of its own: a notebook's is taken by another event loop, and Ctrl-C lands on this one."""
    stop: Future[None] = Future()

    async def drive() -> None:
        work, stopped = asyncio.create_task(measurement.run()), asyncio.wrap_future(stop)
        while not (work.done() or stopped.done()):
            await asyncio.wait([work, stopped], timeout=_COMMIT_SECONDS, return_when=asyncio.FIRST_COMPLETED)
            store.commit()
            measurement.dispatcher.grow()
        if work.done():
            work.result()

    with ThreadPoolExecutor(1) as thread:
        try:
            thread.submit(asyncio.run, drive()).result()
        finally:
            stop.set_result(None)
