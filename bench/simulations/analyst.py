"""False alarms and coverage of `compare` on designs that a study file cannot state. Needs the dev extra.

python bench/simulations/analyst.py [TRIALS [CASE ...]] > reports/published/analyst.csv
"""

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import sys
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial

import numpy as np
import pandas as pd
from scipy.stats import binomtest

from isingbench.bench.studies import real_data
from isingbench.datasets import build_family, build_scenario
from isingbench.methods import compare


@cache
def population(source):
    return np.asarray(build_family(real_data.rows, source=source).model.rows)


def tilted(rng, source, severities):
    """A real row for each severity, drawn in proportion to exp(severity × total). No coupling changes."""
    rows, drawn = population(source), np.empty(len(severities), int)
    for severity in np.unique(severities):
        chances, own = np.exp(severity * rows.sum(axis=1)), severities == severity
        drawn[own] = rng.choice(len(rows), own.sum(), p=chances / chances.sum())
    return rows[drawn]


def with_gaps(rng, rows, share):
    return np.where(rng.random(rows.shape) < share, np.nan, rows)


def four_groups(rng):
    groups = {f"wave {at}": tilted(rng, "HELP", np.full(n, 0.05 * at)) for at, n in enumerate([300, 150, 300, 200])}
    return (groups,), {}


def covariate(rng):
    ages = rng.normal(0, 0.6, 400), rng.normal(0.4, 1.4, 400)
    tables = [pd.DataFrame(tilted(rng, "HELP", 0.12 * age.round(1))).add_prefix("q").assign(age=age) for age in ages]
    return tables, {"adjust": ["age"]}


def selected_on_total(rng):
    rows = population("HELP")
    severe = rows[rows.sum(axis=1) >= np.median(rows.sum(axis=1))]
    return (rng.choice(rows, 500), rng.choice(severe, 300)), {"adjust_total": True}


def unequal_gaps(rng):
    return [
        with_gaps(rng, tilted(rng, "HELP", np.full(500, tilt)), share) for tilt, share in ((0, 0.05), (0.1, 0.15))
    ], {}


def unequal_sizes_and_prevalences(rng):
    return (tilted(rng, "HELP", np.full(900, -0.125)), tilted(rng, "HELP", np.zeros(150))), {}


@cache
def planted():
    family = build_family("erdos_renyi", 3, p=12, density=0.25, weights="U(0.15, 0.35)", field=-0.2, shift=0.15)
    return build_scenario(family, 2, "reweight", ["random"], amount=0.25)


def two_edges_change(rng):
    return (planted().model.sample(400, rng), planted().truth.sample(300, rng)), {}


def six_deletions(rng, n, share):
    instance = deletions()
    return [with_gaps(rng, np.asarray(model.sample(n, rng)), share) for model in (instance.model, instance.truth)], {}


@cache
def deletions():
    return build_scenario(build_family("ferromagnet", 5, p=20, d=3, alpha=0.2), 6, alternatives=["random"], seed=5)


POWERS = {
    "250 complete rows": partial(six_deletions, n=250, share=0),
    "300 rows with 5% of cells missing": partial(six_deletions, n=300, share=0.05),
}
CASES = {
    case.__name__: case
    for case in (
        four_groups,
        covariate,
        selected_on_total,
        unequal_gaps,
        unequal_sizes_and_prevalences,
        two_edges_change,
    )
}


def trial(case, seed):
    rng = np.random.default_rng([2027, seed])
    groups, settings = (CASES | POWERS)[case](rng)
    found = compare(*groups, rng=rng, resamples=199, **settings)
    if case in POWERS:
        return {"power": found.pvalue <= 0.05}
    two = found.parts["wave 1", "wave 2"] if case == "four_groups" else found
    items = two.strength.set_index("item")["pvalue"]
    whole, items = items.get("(global)", 1), items.drop("(global)", errors="ignore")
    if case != "two_edges_change":  # the tests of strength are taken alone, before the verdict gates them
        return {
            "verdict": found.pvalue <= 0.05,
            "any edge": found.edges["selected"].any(),
            "global strength": whole <= 0.05,
            "any item's strength": items.min() * len(items) <= 0.05,
        }
    holds, unchanged = (
        found.bound >= np.abs(planted().true_change).max(),
        ~found.items["item"].isin(planted().changed_pairs.ravel()),
    )
    return {
        "bound holds": holds,
        "bound holds, after no evidence": holds if found.pvalue > 0.05 else None,
        "any unchanged item": (found.items["selected"] & unchanged).any(),
    }


if __name__ == "__main__":
    trials, rows = int(sys.argv[1]) if sys.argv[1:] else 2000, []
    with ProcessPoolExecutor() as pool:
        for case in sys.argv[2:] or CASES | POWERS:
            for figure, outcomes in pd.DataFrame(pool.map(partial(trial, case), range(trials), chunksize=25)).items():
                test = binomtest(int(outcomes.dropna().astype(int).sum()), outcomes.count())
                rows.append((case, figure, test.n, test.statistic, *test.proportion_ci(method="wilson")))
    table = pd.DataFrame(rows, columns=["case", "figure", "trials", "rate", "rate_low", "rate_high"])
    table.to_csv(sys.stdout, index=False, float_format="%.4f", lineterminator="\n")
