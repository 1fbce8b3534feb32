"""How many rows a comparison needs: the sample-complexity search, aimed at a power."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from isingbench.bench.run import run_study
from isingbench.reports.ranking import with_power
from isingbench.reports.schema import Results


def plan_study(
    dataset: Mapping[str, Any],
    methods: Sequence[str],
    level: float,
    power: float,
    trials: int,
    n_max: int,
    seed: int,
    out: Path,
    jobs: int | None,
) -> Results:
    """Search for each method's n, then measure a power curve around those."""
    study = {
        "title": f"How many rows per group give power {power:g} at level {level:g}?",
        "seed": seed,
        "trials": trials,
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


def power_curve(results: Results) -> pd.DataFrame:
    risk = with_power(results.risk[results.risk["status"] == "ok"])
    return risk[["method", "s", "n", "power", "power_low", "power_high"]]
