import numpy as np
import pandas as pd
import pytest
from oracles import small_study, t_p_errors
from scipy import stats

from isingbench.bench import run_study
from isingbench.bench.estimators.intervals import mean, mean_share
from isingbench.datasets import IsingModel, dataset
from isingbench.methods import one_sample_test

WEIGHTS = np.linspace(0.1, 0.5, 9)


@dataset
def path_of_random_weight(copy=0, *, rng):
    """Each `copy` has other graphs, as another seed would."""
    weight = WEIGHTS[rng.integers(len(WEIGHTS), size=copy + 1)[-1]]
    return IsingModel(12, [(i, i + 1) for i in range(11)], weight + copy * 1e-9)


def test_intervals_hold_the_exact_mean_over_graphs_where_one_graphs_do_not():
    exact = np.mean([sum(t_p_errors(11, weight, 4, 30)) for weight in WEIGHTS])
    entry = {"use": path_of_random_weight, "copy": list(range(60)), "s": 4, "alternatives": "random"}
    study = small_study(trials=400, methods=["t_p"], rules="published", datasets=[entry], risk={"n": 30})
    several, one = (run_study(study | {"graphs": graphs}).risk for graphs in (8, 1))
    held = [((risk["risk_low"] <= exact) & (exact <= risk["risk_high"])).sum() for risk in (several, one)]
    assert held[0] >= stats.binom.ppf(1e-3, 60, 0.95) > 2 * held[1]
    assert several["risk"].mean() == pytest.approx(exact, abs=4 * several["risk"].std() / np.sqrt(60))


@pytest.mark.parametrize("graphs", [3, 10, 40])
@pytest.mark.parametrize("law", [stats.beta(5, 5), stats.beta(0.5, 4), stats.beta(8, 0.7)], ids=lambda law: law.args)
def test_intervals_cover_skewed_shares(law, graphs):
    rng = np.random.default_rng(graphs)
    chances = law.rvs((400, graphs, 1), rng)
    found = [mean_share(list(events)) for events in rng.random((400, graphs, 600 // graphs)) < chances]
    assert sum(each.low <= law.mean() <= each.high for each in found) >= stats.binom.ppf(1e-3, 400, 0.93)


def test_a_mean_has_students_interval_between_graphs():
    found = mean([np.array([1.0, 1.0]), np.array([2.0, 2.0]), np.array([6.0, 6.0])])
    assert (found.low, found.high) == pytest.approx(stats.ttest_1samp([1, 2, 6], 0).confidence_interval())


def test_a_cutoff_belongs_to_its_graph_and_holds_the_level_on_few_trials_a_graph():
    @one_sample_test
    def offset(model, x, rng):
        return 1000 * model.weights[0] + rng.normal()

    entry = {"use": path_of_random_weight, "s": 1, "alternatives": "random"}
    study = small_study(trials=1500, graphs=300, calibration=19, methods=[offset], rules="level", datasets=[entry])
    row = run_study(study | {"risk": {"n": 1}}).risk.iloc[0]
    assert (row["type1"], 1 - row["type2"]) == pytest.approx((0.05, 0.05), abs=4 * np.sqrt(1.2 * 0.0475 / 1500))


def test_every_table_and_the_page_say_how_many_graphs(tmp_path):
    methods = ["t_p", "mixture", {"use": "chow_liu", "trials": 3}]
    sections = {"complexity": {"n_max": 200}, "recovery": {"n": 50}, "speed": {"n": 10}}
    results = run_study(small_study(graphs=4, trials=40, rules="best", methods=methods, **sections), tmp_path)
    for name in ("risk", "complexity", "recovery"):
        table = pd.read_csv(tmp_path / f"{name}.csv")
        assert dict(zip(table["method"], table["graphs"], strict=True)) == {"chow_liu": 3, "mixture": 4, "t_p": 4}
    assert ({*results.limits["graphs"], *results.floors["graphs"]}, {*results.speed["graphs"]}) == ({4}, {1})
    assert results.wins["graphs"].isin([3, 4]).all()
    for name in (
        "index.html",
        "leaderboard.tex",
        *(f"figures/{path.name}" for path in tmp_path.glob("figures/risk*.svg")),
    ):
        assert "3 to 4 graphs" in (tmp_path / name).read_text("utf-8")


def test_gibbs_rows_are_marked_in_every_table(tmp_path):
    entry = {"use": "small_world", "p": 50, "d": 10, "rewiring": 1.0, "weights": "±U(0.1, 0.5)", "approximate": True}
    datasets = [entry | {"s": 5, "alternatives": "random"}, {"use": "path", "p": 9, "s": 2, "approximate": True}]
    study = small_study(trials=20, rules="best", datasets=datasets, risk={"n": 64}, recovery={"n": 64})
    results = run_study(study, tmp_path)
    for table in (results.risk, results.recovery, results.wins):
        assert dict(zip(table["dataset"], table["sampling"], strict=True)) == {
            "small_world": "approximate",
            "path": "exact",
        }
    assert results.risk["rhat"].max() < 1.1
    assert "approximate, from Gibbs sampling, in: small_world" in (tmp_path / "index.html").read_text("utf-8")
