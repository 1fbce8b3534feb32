"""How many rows a comparison needs: the sample-complexity search, aimed at a power."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from isingbench.bench.run import run_study
from isingbench.datasets import InputError
from isingbench.methods import METHODS
from isingbench.methods.calibration.resampling import fewest_draws
from isingbench.reports.ranking import with_power
from isingbench.reports.schema import Results

_TRIALS, _MOST_DEFAULT_TRIALS = 400, 20_000


def plan_study(
    dataset: Mapping[str, Any],
    methods: Sequence[str],
    level: float,
    power: float,
    trials: int | None,
    n_max: int,
    seed: int,
    out: Path,
    jobs: int | None,
) -> Results:
    """Search for each method's n, then measure a power curve around those."""
    fewest = fewest_draws(level)
    if fewest > (trials or _MOST_DEFAULT_TRIALS):
        raise InputError(f"A cutoff at level {level:g} needs at least {fewest:,} trials. Raise --trials or --level.")
    two_samples = [name for name in methods if METHODS.find(name).takes == "two samples"]
    if dataset["known"] and two_samples:
        raise InputError(
            f"{two_samples[0]} needs two samples, so --known does not apply. Use mixture, or leave it out."
        )
    study = {
        "calibration": trials or min(_MOST_DEFAULT_TRIALS, max(_TRIALS, fewest_draws(level / 20))),
        "title": f"How many rows give power {power:g} at level {level:g}?",
        "seed": seed,
        "trials": trials or _TRIALS,
        "level": level,
        "rules": ["level"],
        "methods": list(methods),
        "datasets": [dataset],
        "complexity": {"n_max": n_max, "power": power},
    }
    searched = run_study(study, out, jobs, draw=False).complexity
    found = searched["n"].fillna(searched["n_low"]).dropna().to_numpy(float)
    if not len(found):
        return run_study(study, out, jobs)
    low, high = found.min() / 4, min(n_max, found.max() * 1.5)
    sizes = {max(2, int(float(f"{n:.2g}"))) for n in np.geomspace(low, high, 5 if len(found) == 1 else 7)}
    return run_study(study | {"risk": {"n": sorted(sizes)}}, out, jobs)


def group_ratio(results: Results) -> float | None:
    """The first group's rows for each row of the second. None if the model is known, so that there is one group."""
    if (results.complexity["given"] == "P").all():
        return None
    return float(results.manifest["ratios"][0])


def power_curve(results: Results) -> pd.DataFrame:
    risk = with_power(results.risk[results.risk["status"] == "ok"])
    return risk[["method", "s", "n", "power", "power_low", "power_high"]]
