"""Keeping a failed trial, and running it again in this process."""

import pickle
import shlex
from collections.abc import Sequence
from pathlib import Path

from isingbench.bench.cells import Cell
from isingbench.bench.engine.shipping import open_parcel
from isingbench.bench.engine.trials import Outcomes, score_trials
from isingbench.bench.results import Row
from isingbench.datasets._support.errors import InputError
from isingbench.methods import METHODS, Method


def failure_rows(cells: Sequence[Cell], folder: Path | None) -> list[Row]:
    """One row a failed cell. With a folder, its trial is saved there, in place of the last run's."""
    for stale in folder.glob("failures/*.trial") if folder else ():
        stale.unlink()
    rows = []
    for cell in cells:
        if cell.failure is None:
            continue
        failure, stream, contest = cell.failure.failure, cell.failure.stream, cell.contest
        row = {**contest.case.columns, "problem": contest.problem, "method": contest.entrant.label}
        row |= {"error": failure.error, "traceback": failure.traceback, "replay": ""}
        if stream is not None:
            trials = failure.trials or range(1)
            row |= {"n": stream.source.n, "trial": trials.start}
            if folder is not None:
                path = folder / "failures" / f"{stream.key[:12]}.trial"
                path.parent.mkdir(exist_ok=True)
                path.write_bytes(pickle.dumps((stream, trials)))
                row["replay"] = f"isingbench replay {shlex.quote(str(path))}"
        rows.append(row)
    return rows


def replay(path: str | Path, method: Method | None = None) -> Outcomes:
    """Run a saved trial, unguarded, on `method` or on the current code of the one that failed."""
    try:
        stream, trials = pickle.loads(Path(path).read_bytes())
    except (pickle.UnpicklingError, EOFError, ValueError, TypeError) as error:
        raise InputError(f"{path} is not a saved trial: {error}") from error
    if method is None:
        method = open_parcel(stream.parcel)
        if stream.parcel.reference:
            method = METHODS.find(stream.parcel.reference, stream.parcel.folder).using(**method.options)
    return score_trials(method, stream.source, trials)
