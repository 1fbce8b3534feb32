import asyncio
import math

import numpy as np
import pytest
from oracles import small_study
from scipy import stats

from isingbench.bench import run_study
from isingbench.bench.estimators.intervals import proportion
from isingbench.bench.estimators.sample_size import least_n


def search(risk, seed, trials=1000, n_max=100_000):
    asked = []

    async def measure(n, count, stage):
        asked.append((n, count, stage))
        return proportion(np.random.default_rng([seed, n, stage == "final"]).random(count) < risk(n))

    return asyncio.run(least_n(measure, 0.25, trials, n_max)), asked


CURVES = {
    "smooth": lambda n: 2 * stats.norm.cdf(-0.05 * math.sqrt(n)),
    "tiny": lambda n: 2 * stats.norm.cdf(-0.7 * math.sqrt(n)),
    "already there": lambda n: 0.01,
    "a cliff": lambda n: 1.0 if n < 3001 else 0.0,
    "shallow": lambda n: min(1, 0.25 * (n / 700) ** -0.08),
    "jagged": lambda n: min(1, 2 * stats.norm.cdf(-0.15 * math.sqrt(n)) + 0.02 * (-1) ** n),
}


@pytest.mark.parametrize("shape", CURVES)
def test_the_interval_covers_the_least_n(shape):
    exact = next(n for n in range(1, 10**5) if CURVES[shape](n) <= 0.25)
    last = max(n + 1 for n in range(exact + 50) if n == 0 or CURVES[shape](n) > 0.25)  # differs if jagged
    needs = [search(CURVES[shape], seed)[0] for seed in range(60)]
    assert sum(need.low <= last and exact <= (need.high or math.inf) for need in needs) >= stats.binom.ppf(
        1e-3, 60, 0.9
    )
    assert np.median([need.n for need in needs]) == pytest.approx(
        exact, rel=0.25 if shape in ("shallow", "jagged") else 0.1
    )


def test_a_risk_that_stays_high_costs_few_trials():
    need, asked = search(lambda n: 0.9, 0)
    assert (need.n, need.low, need.high) == (None, 100_000, None)
    assert sum(count for _, count, _ in asked) < 1000


def test_a_risk_that_flattens_at_the_target_leaves_the_interval_open():
    needs = [search(lambda n: max(0.25, 1 - n / 400), seed)[0] for seed in range(20)]
    assert sum(need.high is None for need in needs) >= 14
    assert np.median([need.low for need in needs]) < 330


def test_t_ps_exact_need_is_found():
    tree = {"use": "binary_tree", "s": [6, 11, 21, 60], "alternatives": "random"}
    study = small_study(trials=10_000, methods=["t_p"], rules="published", datasets=[tree], risk=None, complexity={})
    assert run_study(study).complexity["n"].tolist() == pytest.approx([1847, 550, 151, 19], rel=0.1)


def test_past_n_max_the_table_says_so():
    row = run_study(small_study(methods=["chow_liu"], risk=None, complexity={"n_max": 8})).complexity.iloc[0]
    assert (row["status"], row["n_low"]) == ("more than n_max", 8)
