import itertools

import numpy as np
import pandas as pd
import pytest
from oracles import small_study, t_p_errors
from scipy import stats

from isingbench.bench import run_study
from isingbench.bench.estimators.cutoffs import best_cutoff, level_cutoff
from isingbench.bench.estimators.intervals import paired_difference
from isingbench.datasets import IsingModel, dataset
from isingbench.methods import learner, one_sample_locator, one_sample_test, two_sample_test


def t_p_study(s, n, trials, seed=0):
    tree = {"use": "binary_tree", "s": s, "alternatives": "random"}
    return small_study(seed=seed, trials=trials, methods=["t_p"], rules="published", datasets=[tree], risk={"n": n})


@pytest.mark.parametrize(
    ("s", "n", "type1", "type2"),
    [
        (6, 400, 0.295117, 0.297292),
        (21, 50, 0.251383, 0.256423),
        (21, 152, 0.122882, 0.125343),
        (60, 20, 0.114256, 0.117557),
    ],
)
def test_t_p_has_its_exact_errors(s, n, type1, type2):
    assert t_p_errors(126, 0.1, s, n) == pytest.approx((type1, type2), abs=1e-6)
    row = run_study(t_p_study(s, n, 40_000)).risk.iloc[0]
    assert (row["type1"], row["type2"]) == pytest.approx((type1, type2), abs=4 * np.sqrt(0.21 / 40_000))


def test_intervals_cover_the_exact_risk_about_95_times_in_100():
    # Each weight is another model, and so another independent set of trials.
    weights = np.linspace(0.2, 0.3, 300).round(5)
    trees = {"use": "path", "p": 20, "alpha": weights.tolist(), "s": 5, "alternatives": "random"}
    study = t_p_study(5, 30, 200) | {"datasets": [trees]}
    risk = run_study(study).risk
    exact = np.array([sum(t_p_errors(19, alpha, 5, 30)) for alpha in weights])
    covered = ((risk["risk_low"] <= exact) & (exact <= risk["risk_high"])).sum()
    assert stats.binom.ppf(1e-4, 300, 0.95) <= covered <= stats.binom.isf(1e-4, 300, 0.95)


def test_the_worst_of_equal_alternatives_is_not_biased_upward():
    weights = np.linspace(0.2, 0.3, 100).round(5)
    trees = {"use": "path", "p": 20, "alpha": weights.tolist(), "s": 5}
    risk = run_study(t_p_study(5, 30, 40) | {"datasets": [trees]}).risk
    exact = np.array([t_p_errors(19, alpha, 5, 30)[1] for alpha in weights])
    # Picking and measuring on the same trials would add about 0.05.
    assert abs((risk["type2"] - exact).mean()) < 4 * np.sqrt(0.17 / 4000)


def test_tables_depend_on_the_seed_alone(tmp_path):
    @one_sample_test
    def noisy(model, x, rng):
        return rng.normal() - x.std()

    methods = ["t_p", "chow_liu", "kliep", noisy]
    study = small_study(problem=["gof", "eof"], complexity={"n_max": 300}, trials=40)
    run_study(study | {"methods": methods}, tmp_path / "one", jobs=1, draw=False)
    run_study(study | {"methods": methods[::-1]}, tmp_path / "three", jobs=3, draw=False)
    run_study(study | {"methods": methods, "seed": 1}, tmp_path / "other", draw=False)
    for table in ("risk.csv", "complexity.csv", "wins.csv"):
        one, three, other = ((tmp_path / name / table).read_bytes() for name in ("one", "three", "other"))
        assert one == three != other


def test_methods_meet_the_same_draws():
    @one_sample_test
    def plain_t_p(model, x):
        return -(x[:, model.edges[:, 0]] * x[:, model.edges[:, 1]]).sum() / len(x)

    results = run_study(small_study(methods=["t_p", plain_t_p]))
    risk = results.risk.set_index(["method", "rule", "n"]).sort_index()
    for rule in ("level", "best"):
        pd.testing.assert_frame_equal(risk.loc["t_p", rule], risk.loc["plain_t_p", rule])
    assert set(risk.loc["plain_t_p", "published"]["status"]) == {"skipped: plain_t_p has no published cutoff."}
    assert (results.wins["difference"] == 0).all()
    assert (results.wins["difference_high"] > 0).all()


def test_the_level_rule_holds_its_level_and_reports_the_realised_size():
    risk = run_study(small_study(trials=4000, rules="level", risk={"n": 300})).risk.set_index("method")
    assert risk.loc["t_p", "type1"] == pytest.approx(0.05, abs=4 * np.sqrt(2 * 0.0475 / 4000))
    assert risk.loc["chow_liu", "type1"] < 0.05 + 4 * np.sqrt(2 * 0.0475 / 4000)


def test_cutoffs_by_hand():
    assert level_cutoff([np.arange(1.0, 100), np.arange(1.0, 100) / 2], 0.05).value == 95
    assert level_cutoff([np.zeros(50)], 0.05).value == 0
    assert best_cutoff([np.array([2.0, 1, 0]), np.array([4.0, 5, 6]), np.array([7.0, 8, 9])], nulls=1) == 3


def test_a_paired_difference_needs_more_than_a_few_trials():
    assert paired_difference([np.zeros(2)], [np.ones(2)]).high > 0
    assert paired_difference([np.zeros(30)], [np.ones(30)]).high < 0


def test_t_p_is_blind_to_additions_in_a_forest_and_tolerance_costs_rows():
    forest = {"use": "forest", "p": 20, "alpha": 0.4, "s": 4, "change": "add"}
    risk = run_study(small_study(trials=400, datasets=[forest], methods=["t_p", "mixture"], rules="best")).risk
    assert risk.query("n == 200").set_index("method")["risk"].round().to_dict() == {"mixture": 0, "t_p": 1}
    tree = {"use": "path", "p": 20, "alpha": 0.4, "s": 4, "tolerance": [0, 0.5]}
    strict, tolerant = run_study(
        small_study(trials=2000, datasets=[tree], methods=["t_p"], rules="published", risk={"n": 40})
    ).risk.itertuples()
    assert tolerant.risk_low > strict.risk_high


@dataset
def one_edge_and_spares():
    return IsingModel(12, [(2 * i, 2 * i + 1) for i in range(6)], 19.0)


def spurious(count):
    return list(itertools.combinations(range(0, 12, 2), 2))[:count]


@one_sample_locator
def locator_with_errors(model, x, extra=0):
    """Right but for `extra` wrong edges: with these weights, an edge that is there always agrees."""
    return [edge for edge in model.edges if (x[:, edge[0]] != x[:, edge[1]]).any()] + spurious(extra)


@learner
def learner_with_errors(x, extra=0):
    return [(i, i + 1) for i in range(0, 12, 2) if (x[:, i] == x[:, i + 1]).all()] + spurious(extra)


@pytest.mark.parametrize(("problem", "s", "allowed"), [("eof", 3, 1), ("eof", 4, 1), ("eof", 5, 2), ("sl", 3, 3)])
def test_locating_and_learning_fail_just_past_their_boundary(problem, s, allowed):
    method = locator_with_errors if problem == "eof" else learner_with_errors
    methods = [{"use": method, "extra": extra} for extra in (allowed, allowed + 1)]
    study = small_study(
        problem=problem, methods=methods, datasets=[{"use": one_edge_and_spares, "s": s}], risk={"n": 64}
    )
    assert run_study(study).risk["risk"].tolist() == [0, 1]


def test_locating_and_learning_risks_match_a_count_by_hand():
    # On two rows a deleted edge is missed with chance 1/4, so the wrong edges are Bin(3, 1/4) plus `extra`.
    settings = {"datasets": [{"use": one_edge_and_spares, "s": 3}], "risk": {"n": 2}, "trials": 4000}
    for problem, method, exact in [
        ("eof", locator_with_errors, 10 / 64),
        ("eof", learner_with_errors, 10 / 64),
        ("sl", learner_with_errors.using(extra=1), 1 / 64),
    ]:
        (row,) = run_study(small_study(problem=problem, methods=[method], **settings)).risk.itertuples()
        assert (row.type1, row.risk) == (0, pytest.approx(exact, abs=4 * np.sqrt(exact / 4000)))


def test_a_method_that_cannot_do_a_problem_is_skipped_with_the_reason():
    study = small_study(problem=["eof", "sl"], methods=["t_p", "deviation", "chow_liu"], risk={"n": 30}, trials=5)
    status = run_study(study).risk.set_index(["problem", "method"])["status"]
    assert status["eof", "t_p"] == "skipped: t_p gives a score and names no edges."
    assert status["sl", "deviation"] == "skipped: deviation does not learn a graph from one sample."
    assert {status["eof", "deviation"], status["eof", "chow_liu"], status["sl", "chow_liu"]} == {"ok"}


def test_two_group_datasets_hide_the_model_and_have_unequal_groups():
    @two_sample_test
    def sizes(first, second):
        return len(first) / len(second)

    study = small_study(datasets=[{"use": "two_group_tree", "s": 2}], methods=["t_p", "chow_liu", sizes], rules="level")
    risk = run_study(study).risk.drop_duplicates("method").set_index("method")
    assert risk.loc["t_p", "status"].startswith("skipped: t_p needs the model")
    assert (risk.loc["sizes", "cutoff"], risk.loc["chow_liu", "given"]) == (2, "a second sample")
