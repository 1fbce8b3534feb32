"""Running a study from start to finish."""

import asyncio
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from isingbench.bench import folder
from isingbench.bench.cells import Measurement
from isingbench.bench.design import Design, design_study
from isingbench.bench.engine.dispatcher import Dispatcher
from isingbench.bench.engine.pools import cluster_pool, local_pool
from isingbench.bench.engine.progress import Progress
from isingbench.bench.engine.store import FORMAT, Store, open_store
from isingbench.bench.manifest import environment
from isingbench.bench.replaying import failure_rows
from isingbench.bench.results import Results, make_tables
from isingbench.bench.study import read_study, validate_study
from isingbench.datasets._support.plugins import summary_of
from isingbench.methods import Method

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
) -> Results:
    """Run a bundled study, a TOML file, or a mapping with the same keys.

    With `out`, results are kept there with their tables and page, and a rerun does only what is missing.
    `jobs` defaults to every core. `methods` join the study's own, or with `only` replace them.
    Without `draw`, the tables are written and the page is left to `isingbench report`.
    """
    settings, base = read_study(study)
    if methods or only:
        own = [] if only else settings.get("methods", [])
        settings["methods"] = [*own, *(_from_here(method) for method in methods)]
    design = design_study(validate_study(settings), base)
    directory = None if out is None else Path(out)
    time_limit = design.study.time_limit
    manifest = _manifest(design)
    with ExitStack() as stack:
        reusable = all(entrant.parcel.builtin for entrant in design.entrants)
        local = stack.enter_context(local_pool(jobs, time_limit, reusable))
        pool = local if scheduler is None else stack.enter_context(cluster_pool(scheduler, time_limit))
        if directory is not None:
            stack.enter_context(folder.claimed(directory))
        with open_store(directory) as store, closing(Progress(progress)) as bar:
            store.add_run(manifest)
            measurement = Measurement(design, Dispatcher(store, pool, bar), Dispatcher(store, local, bar), bar)
            _complete(measurement, store)
        cells = [cell for cells in measurement.cells.values() for cell in cells]
        rows = measurement.rows | {"failures": failure_rows(cells, directory)}
        tables = make_tables(rows, [case.columns for case in design.cases])
        return Results(**tables, page=None if directory is None else folder.publish(directory, tables, manifest, draw))


def _from_here(method: Any) -> Any:
    """A file named by the caller lies in the working folder, not beside the study."""
    if isinstance(method, Mapping):
        return {**method, "use": _from_here(method.get("use"))}
    if isinstance(method, str) and ".py:" in method:
        return str(Path.cwd() / method)
    return method


def _manifest(design: Design) -> dict[str, Any]:
    study = design.study
    methods = {
        entrant.label: {"summary": summary_of(entrant.method.function), "options": entrant.options}
        for entrant in design.entrants
    }
    settings = study.model_dump(include={"title", "description", "seed", "trials", "level", "complexity"})
    return {"format": FORMAT, **settings, "methods": methods, **environment()}


def _complete(measurement: Measurement, store: Store) -> None:
    """On a thread of its own: a notebook's is taken by another event loop, and Ctrl-C lands on this one."""
    stop: Future[None] = Future()

    async def drive() -> None:
        work, stopped = asyncio.create_task(measurement.run()), asyncio.wrap_future(stop)
        while not (work.done() or stopped.done()):
            await asyncio.wait([work, stopped], timeout=_COMMIT_SECONDS, return_when=asyncio.FIRST_COMPLETED)
            store.commit()
        if work.done():
            work.result()

    with ThreadPoolExecutor(1) as thread:
        try:
            thread.submit(asyncio.run, drive()).result()
        finally:
            stop.set_result(None)
