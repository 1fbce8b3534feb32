"""Keeping a failed trial, and running it again in this process."""

import io
import pickle
import shlex
from collections.abc import Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from isingbench import datasets, methods
from isingbench.bench.cells import Cell
from isingbench.bench.engine.outcomes import Columns, run_trials
from isingbench.bench.engine.shipping import PickledPlugin
from isingbench.bench.engine.trials import Stream
from isingbench.bench.metrics import METRICS
from isingbench.datasets._support.errors import InputError
from isingbench.datasets._support.plugins import Registry
from isingbench.datasets.draws import Draws
from isingbench.methods import METHODS, Method
from isingbench.reports.layout import SAVED_TRIALS
from isingbench.reports.ledger import Ledger
from isingbench.reports.schema import Row


def failure_rows(cells: Sequence[Cell], folder: Path | None) -> list[Row]:
    """One row a failed cell. With a folder, its trial is saved there, in place of the last run's."""
    rows, saved = [], dict[str, bytes]()
    for cell in cells:
        if cell.failure is None:
            continue
        failure, stream, experiment = cell.failure.failure, cell.failure.stream, cell.experiment
        row = {**experiment.scenario.columns, "problem": experiment.problem, "method": experiment.spec.label}
        row |= {"error": failure.error, "traceback": failure.traceback, "replay": ""}
        row |= experiment.scenario.basis(experiment.spec.trials)
        if stream is not None:
            trials = failure.trials or range(1)
            row |= {"n": stream.draws.n, "trial": trials.start}
            if folder is not None:
                saved[name := f"failures/{stream.key[:12]}.trial"] = pickle.dumps((stream, trials))
                row["replay"] = f"isingbench replay {shlex.quote(str(folder / name))}"
        rows.append(row)
    if folder is not None:
        Ledger(folder, "study").replace([SAVED_TRIALS], saved)
    return rows


def replay(path: str | Path, method: Method | None = None) -> Columns:
    """Run a saved trial in this process, unguarded.

    Parameters
    ----------
    path : str or Path
        A `.trial` file. It is a pickle, so replay only your own.
    method : Method, optional
        By default, the current code of the one that failed.

    Returns
    -------
    dict of str to ndarray
        The trial's columns, such as "score".
    """
    try:
        stream, trials = _Unpickler(io.BytesIO(Path(path).read_bytes())).load()
    except (pickle.UnpicklingError, EOFError, ValueError, TypeError) as error:
        raise InputError(f"{path} is not a saved trial: {error}") from error
    if "parcel" in (saved := vars(stream)):  # format 1
        stream = Stream(saved["parcel"], saved["source"], saved["label"], saved["role"])
    metrics = [_current(METRICS, metric) for metric in stream.metrics]
    return run_trials(method or _current(METHODS, stream.method), stream.draws, trials, stream.calibration, metrics)


def _current(registry: Registry[Any], saved: PickledPlugin) -> Any:
    if saved.options:
        plugin, options = saved.reference or pickle.loads(saved.payload), pickle.loads(saved.options)
    else:  # format 1
        plugin, options = _Unpickler(io.BytesIO(saved.payload)).load()
    return registry.find(saved.reference or plugin, saved.folder).using(**dict(options))


class _Unpickler(pickle.Unpickler):
    """Finds the classes that format 1 knew by other names or in other modules."""

    def find_class(self, module: str, name: str) -> Any:
        if module.startswith("isingbench."):
            homes = (SimpleNamespace(Parcel=PickledPlugin, Source=Draws), datasets, methods)
            for home in homes:
                if name in vars(home) and callable(vars(home)[name]):
                    return vars(home)[name]
        return super().find_class(module, name)
