"""The two default tests, on changes and nulls that they were not first built for."""

import numpy as np
import pytest
from oracles import edge_set, most_rejections
from scipy import stats

from isingbench.bench.studies import real_data
from isingbench.datasets import IsingModel, build_family, build_scenario
from isingbench.methods import compare, goodness_of_fit
from isingbench.methods.calibration.resampling import Resampling, until_settled

FERROMAGNET = {"p": 20, "d": 3, "alpha": 0.2}


def comparisons(instance, sizes, trials, **settings):
    settings = {"resamples": 99} | settings
    return [
        compare(instance.model.sample(sizes[0], 2 * t), instance.truth.sample(sizes[1], 2 * t + 1), rng=t, **settings)
        for t in range(trials)
    ]


def least_successes(trials, chance):
    return stats.binom.ppf(1e-4, trials, chance)


@pytest.mark.parametrize(
    ("dataset", "settings", "n"),
    [
        (real_data.rows, {"source": "stackoverflow", "field": -0.05, "shift": "+0.25"}, 1000),
        (real_data.rows, {"source": "HELP", "shift": "+0.125"}, 450),
        ("complete", {"p": 20, "alpha": 0.06, "field": -0.18, "shift": "+0.27"}, 300),
    ],
    ids=["job roles", "depression items", "complete graph"],
)
def test_groups_that_differ_in_severity_alone_raise_no_false_alarm(dataset, settings, n):
    found = comparisons(build_scenario(build_family(dataset, **settings), s=0), (n, n), 120)
    assert sum(each.pvalue <= 0.05 for each in found) <= most_rejections(120, 0.05)
    for each in found:
        if each.pvalue > 0.05:
            assert not each.edges["selected"].any()
            assert (each.edges["low"] * each.edges["high"] < 0).all()


@pytest.mark.parametrize(
    ("dataset", "settings", "change", "n"),
    [
        ("path", {"p": 30, "alpha": 0.05}, {"change": "reweight", "among": "pairs", "amount": 0.7, "s": 1}, 200),
        ("ferromagnet", FERROMAGNET, {"change": "reweight", "amount": 0.4, "s": 1}, 400),
        ("ferromagnet", FERROMAGNET, {"change": "scale", "factor": 1.4}, 200),
        ("star", {"p": 20, "alpha": 0.3}, {"change": "scale", "factor": 0.73}, 200),
        ("ferromagnet", FERROMAGNET | {"shift": 0.1}, {"s": 0}, 200),
    ],
    ids=["a new edge", "a stronger edge", "all stronger", "all weaker", "fields"],
)
def test_a_known_model_is_rejected_for_any_kind_of_change(dataset, settings, change, n):
    instance = build_scenario(build_family(dataset, **settings), **change)
    pvalues = [
        goodness_of_fit(instance.model, instance.truth.sample(n, t), rng=t, resamples=99).pvalue for t in range(20)
    ]
    assert sum(each <= 0.05 for each in pvalues) >= least_successes(20, 0.95)


@pytest.mark.parametrize("additions", [True, False])
@pytest.mark.parametrize("weight", [33, 400, 10_000])
def test_a_frozen_model_is_rejected_by_warm_rows(weight, additions):
    path = [(0, 1), (1, 2), (2, 3)]
    x = IsingModel(4, path, 0.5).sample(200, rng=0)
    assert goodness_of_fit(IsingModel(4, path, weight), x, rng=0, additions=additions).pvalue == 0.001


def test_two_groups_differ_when_every_edge_strengthens_a_little():
    instance = build_scenario(build_family("ferromagnet", **FERROMAGNET), change="scale", factor=1.4)
    assert sum(each.pvalue <= 0.05 for each in comparisons(instance, (350, 350), 40)) >= least_successes(40, 0.9)


def test_a_false_discovery_rate_names_more_edges_and_holds():
    named, right, strict = [], [], 0
    for seed in range(30):
        family = build_family("erdos_renyi", seed, p=17, density=0.2, weights="U(-0.25, 0.5)")
        instance = build_scenario(family, 20, "reweight", ["random"], seed=seed, among="pairs", amount=0.15)
        groups = instance.model.sample(795, seed), instance.truth.sample(795, 100 + seed)
        found = edge_set(compare(*groups, rng=0, resamples=99, fdr=0.1).changed)
        named.append(max(1, len(found)))
        right.append(len(found & edge_set(instance.changed_pairs)))
        strict += len(compare(*groups, rng=0, resamples=99).changed)
    false = 1 - np.array(right) / named
    assert false.mean() <= 0.1 + 3.7 * stats.sem(false)
    assert sum(right) > max(2 * strict, 0.55 * 20 * 30)


def test_intervals_cover_changes_planted_in_real_rows():
    family = build_family(real_data.rows, source="gss_abortion", shift="-0.1")
    instance = build_scenario(family, 3, alternatives=["random"], amount=0.3)
    found = [each.findings for each in comparisons(instance, (600, 400), 100)]
    misses = sum(((each.low > instance.true_change) | (each.high < instance.true_change)).any() for each in found)
    assert misses <= most_rejections(100, 0.05)


def test_rare_items_with_like_tables_show_no_confident_change():
    rng = np.random.default_rng(0)
    first, second = (rng.random((n, 60)) < np.linspace(0.01, 0.99, 60) for n in (147, 127))
    first[:, 1], second[:, 1] = first[:, 2], second[:, 2]
    first[0, 1] = ~first[0, 1]
    edges = compare(first, second, rng=0).edges
    assert edges["z"].abs().max() < 4.5
    assert edges["change"].abs().max() < 2


def test_stopping_early_never_changes_the_verdict():
    for seed in range(200):
        rng = np.random.default_rng(seed)
        values, statistic = rng.normal(size=199), rng.normal(1.3, 0.5)
        remaining = iter(values)
        pvalue, used = until_settled(
            statistic, lambda count, rest=remaining: np.fromiter(rest, float, count), Resampling(rng, 199, 0.05), 16
        )
        in_full = (1 + (values >= statistic).sum()) / 200
        assert (pvalue <= 0.05) == (in_full <= 0.05)
        assert used < 199 or pvalue == pytest.approx(in_full, abs=0.005)


@pytest.mark.parametrize("fields", [True, False])
def test_sparklie_sees_a_pair_that_is_equal_in_one_group_and_opposite_in_the_other(fields):
    first, second = np.random.default_rng(0).choice([-1, 1], (2, 500, 6))
    first[:, 1], second[:, 1] = first[:, 0], -second[:, 0]
    found = compare(first, second, "sparklie", rng=0, fields=fields)
    assert (found.pvalue, found.changed.tolist()) == (0.001, [[0, 1]])
