import itertools

import numpy as np
import pytest
from oracles import enumerate_states, small_study

from isingbench.bench import limits, run_study
from isingbench.bench.estimators.hessian import hessian_extremes
from isingbench.datasets import InputError, IsingModel, build_family, build_scenario
from isingbench.datasets._support.pairs import all_pairs, position


@pytest.mark.parametrize(
    ("s", "le_cam", "bayes", "fano"),
    [(1, 554, 1689, 772), (6, 171, 461, 300), (11, 81, 254, 156), (21, 28, 111, 84), (60, 3, 18, 2)],
)
def test_limits_for_deletions_in_a_tree(s, le_cam, bayes, fano):
    scenario = build_scenario(build_family("binary_tree"), s)
    assert (limits.le_cam(scenario).n, limits.fano(scenario).n) == (le_cam, fano)
    found = limits.bayes(scenario)
    assert found.low <= found.n <= found.high
    assert found.n == pytest.approx(bayes, rel=0.04, abs=1)
    assert limits.le_cam_risk(scenario, le_cam) > 0.25
    assert limits.fano_risk(scenario, fano) >= 1 / 8 >= limits.fano_risk(scenario, fano + 1)


@pytest.mark.parametrize(("s", "n", "risk"), [(6, 400, 0.310), (21, 50, 0.473), (21, 152, 0.159), (60, 20, 0.225)])
def test_minimax_risks(s, n, risk):
    (found,) = limits.bayes_risk(build_scenario(build_family("binary_tree"), s), [n])
    assert found.value == pytest.approx(risk, abs=0.012)


@pytest.mark.parametrize(
    ("name", "settings", "s"), [("triangles", {"p": 9}, 2), ("planted_cliques", {"p": 8, "d": 3}, 6)]
)
def test_bayes_matches_brute_force(name, settings, s):
    scenario = build_scenario(build_family(name, alpha=0.25, **settings), s)
    widget = scenario.ensemble.widget
    before, after = (np.kron(*[enumerate_states(model)[1]] * 2) for model in (widget.before, widget.after))  # two rows
    copies, changed = scenario.ensemble.copies, scenario.ensemble.changed

    def law(chosen):
        joint = np.ones(1)
        for copy in range(copies):
            joint = np.kron(joint, after if copy in chosen else before)
        return joint

    mixture = np.mean([law(chosen) for chosen in itertools.combinations(range(copies), changed)], axis=0)
    (found,) = limits.bayes_risk(scenario, [2], trials=100_000)
    assert found.value == pytest.approx(np.minimum(law(()), mixture).sum(), abs=2 * (found.high - found.value))
    assert limits.le_cam_risk(scenario, 2) == pytest.approx(1 - np.sqrt(np.log((mixture**2 / law(())).sum()) / 2))


def test_a_frozen_widget_has_huge_finite_limits():
    scenario = build_scenario(build_family("emmentaler", alpha=1.0, beta=1.0), 12)
    assert 10**5 < limits.le_cam(scenario).n < limits.bayes(scenario, trials=2000).n < 10**12


def test_where_no_limit_applies_there_is_none():
    with pytest.raises(InputError, match="Limits apply"):
        limits.fano(build_scenario(build_family("ferromagnet"), 3))
    assert run_study(small_study(datasets=[{"use": "path", "s": 2, "change": "rewire"}], trials=5)).limits.empty


def test_no_method_beats_a_limit_and_mixture_comes_close():
    datasets = [
        {"use": "random_tree", "p": 40, "alpha": 0.25, "s": [1, 10]},
        {"use": "triangles", "p": 18, "alpha": 0.3, "s": 2},
    ]
    methods = ["t_p", "mixture", "chow_liu", "divergence"]
    study = small_study(trials=1500, problem=["gof", "eof"], rules="best", methods=methods, datasets=datasets)
    results = run_study(study | {"risk": {"n": [15, 60, 200]}})
    keys = ["dataset", "s", "problem", "n"]
    both = results.risk.query("status == 'ok'").merge(results.floors, on=keys, suffixes=("", "_floor"))
    assert set(both["limit"]) == {"le_cam", "bayes", "fano"}
    assert (both["risk"] + 2 * (both["risk_high"] - both["risk"]) >= both["risk_low_floor"]).all()
    close = both.query("method == 'mixture' and limit == 'bayes' and dataset == 'random_tree'")
    assert (close["risk"] < close["risk_floor"] + 0.08).all()


@pytest.mark.parametrize(
    ("name", "settings"), [("triangles", {"p": 10}), ("emmentaler", {"p": 12, "d": 5, "beta": 0.2})]
)
def test_hessian_extremes_match_the_whole_covariance(name, settings):
    widget = build_family(name, **settings)
    scenario = build_scenario(widget, 1)
    changed: IsingModel = scenario.alternatives["random"]
    states, chances = enumerate_states(changed)
    hessian = np.cov(states[:, all_pairs(changed.p)].prod(axis=2).T, aweights=chances, ddof=0)
    own = position(changed.p, scenario.changed_pairs)
    expected = np.linalg.eigvalsh(hessian)[-1], np.linalg.eigvalsh(hessian[np.ix_(own, own)])[0]
    assert tuple(hessian_extremes(scenario).values()) == pytest.approx(expected)
