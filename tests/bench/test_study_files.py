import numpy as np
import pytest
from oracles import small_study

from isingbench.bench import run_study
from isingbench.bench.design import design_study
from isingbench.bench.study import bundled_studies, read_study, validate_study
from isingbench.datasets import InputError
from isingbench.methods import two_sample_test


@pytest.mark.parametrize("name", bundled_studies())
def test_bundled_studies_are_valid(name):
    settings, folder = read_study(name)
    design = design_study(validate_study(settings), folder)
    assert design.study.title.endswith("?")
    assert design.scenarios


def tree(**settings):
    return {"datasets": [{"use": "path", "s": 2} | settings]}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"trails": 5}, "Did you mean 'trials'"),
        ({"risk": {"m": [5]}}, "risk: Unknown key 'm'"),
        ({"risk": None}, "Nothing is measured"),
        ({"risk": {"n": [0]}}, "greater than or equal to 1"),
        ({"risk": {"n": []}}, "at least 1"),
        ({"rules": ["publishd"]}, "Did you mean 'published'"),
        ({"problem": "eoff"}, "Did you mean 'eof'"),
        ({"methods": ["tp"]}, "Did you mean 't_p'"),
        ({"methods": ["t_p", "t_p"]}, "twice"),
        ({"methods": [{"use": "kliep", "feilds": False}]}, "Did you mean 'fields'"),
        ({"methods": [{"use": "nct", "statistic": "strenght"}]}, "Did you mean 'strength'"),
        ({"methods": ["absent.py:f"]}, "Cannot load absent.py"),
        ({"methods": ["absent.py"]}, "absent.py:name"),
        (tree(change="remove"), "Unknown change"),
        (tree(tolerence=0.1), "Did you mean 'tolerance'"),
        (tree(alternatives=["spred"]), "Did you mean 'spread'"),
        (tree(amount=0.1), "Unknown key for path: 'amount'"),
        (tree(s=None), "needs s"),
        (tree(change="scale"), "Leave s out"),
        ({"risk": {}}, "needs n"),
        ({"recovery": {"n": 5, "metrics": ["precison"]}}, "Did you mean 'precision'"),
        ({"graphs": 10_000} | tree(p=list(range(5, 20))), "graphs in all"),
        (tree(s=[2, 500]), "path: s = 500 is too large"),
        (tree(use="regular", d=12, weights="±1"), "approximate = true"),
        (tree(p=10**9), "past the limit"),
        (tree(p=list(range(5, 20_000))), "cells"),
        ({"trials": 10**9}, "less than or equal to"),
        ({"risk": {"n": [10**12]}}, "less than or equal to"),
        (tree(p=10**5) | {"risk": {"n": [10**4]}, "methods": ["kliep"]}, "where methods take arrays"),
    ],
    ids=str,
)
def test_a_mistake_is_named_before_any_work(tmp_path, settings, message):
    with pytest.raises(InputError, match=message):
        run_study(small_study(**settings), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_lists_of_numbers_are_swept_and_rows_start_with_the_scenario():
    risk = run_study(small_study(**tree(p=[8, 9], alpha=[0.2, 0.3], s=[1, 2]), methods=["t_p"], trials=3)).risk
    assert list(risk.columns[:17]) == [
        *("dataset", "p", "alpha", "tolerance", "change", "s", "problem", "method", "rule", "n", "trials"),
        *("type1", "type2", "risk", "risk_low", "risk_high", "status"),
    ]
    assert len(risk.drop_duplicates(["p", "alpha", "s", "rule", "n"])) == len(risk) == 8 * 3 * 2


def test_any_key_is_swept_unless_its_option_takes_a_list():
    @two_sample_test
    def mine(first, second, scales=(1,), free=None):
        return sum(scales) + np.sum(free or 0)

    entry = {"use": ["path", "star"], "p": 6, "weights": ["±0.2", 0.3], "s": [1, 2], "alternatives": "random"}
    entry |= {"change": ["flip", "reweight", "scale"], "amount": [0.1, "U(0.1, 0.2)"], "known": False}
    methods = [
        {"use": "nct", "statistic": ["maximum", "strength"], "gamma": 0.5, "label": "NCT"},
        {"use": mine, "scales": [1, 2], "free": {"sweep": [10, [10, 10]]}},
    ]
    risk = run_study(small_study(datasets=[entry], methods=methods, trials=2, rules="best", risk={"n": 9})).risk
    assert risk.groupby("change").size().to_dict() == {"flip": 4 * 8, "reweight": 4 * 16, "scale": 4 * 4}
    assert risk.query("change != 'reweight'")["amount"].isna().all()
    assert "alpha" not in risk
    assert risk.groupby("method")["cutoff"].max().filter(like="mine").to_dict() == {
        "mine(free=10, scales=[1, 2])": 13,
        "mine(free=[10, 10], scales=[1, 2])": 23,
    }
    assert {"NCT(statistic=maximum)", "NCT(statistic=strength)"} < set(risk["method"])


def test_a_dataset_may_have_its_own_sizes_and_graphs():
    datasets = [{"use": "path", "p": 6, "s": 1, "n": [7, 5], "graphs": 2}, {"use": "star", "p": 6, "s": 1}]
    risk = run_study(small_study(datasets=datasets, methods=["t_p"], rules="best", trials=4)).risk
    assert risk[["n", "graphs"]].to_numpy().tolist() == [[5, 2], [7, 2], [40, 1], [200, 1]]
