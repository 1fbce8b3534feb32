import networkx as nx
import numpy as np
import pandas as pd
import pytest
from oracles import edge_set, frequency_pvalue
from scipy import stats

from isingbench.datasets import InputError, IsingModel, RealRows, build_family, build_scenario, change, dataset
from isingbench.datasets._support.pairs import all_pairs, pairs_at, upper
from isingbench.datasets.amounts import draw_amounts

FAMILIES = ["random_tree", "forest", "ferromagnet", "erdos_renyi", "banded", "small_world", "scale_free", "complete"]


def differences(instance):
    return [upper(q.couplings() - instance.model.couplings()) for q in instance.alternatives.values()]


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("name", FAMILIES)
def test_changes_of_weight_move_exactly_what_they_say(name, seed):
    family = build_family(name, seed, p=24, weights="±U(0.1, 0.3)", field="N(0, 0.2)")
    before = upper(family.model.couplings())
    for moved in differences(flipped := build_scenario(family, 5, "flip", seed=seed)):
        assert np.count_nonzero(moved) == 5
        assert moved[moved != 0] == pytest.approx(-2 * before[moved != 0])
    for among in ("edges", "pairs"):
        for moved in differences(build_scenario(family, 7, "reweight", seed=seed, amount=-0.05, among=among)):
            assert moved[moved != 0] == pytest.approx([-0.05] * 7)
            assert among == "pairs" or before[moved != 0].all()
    scaled = build_scenario(family, change="scale", factor=0.5)
    assert scaled.s == len(family.model.edges)
    assert scaled.true_change == pytest.approx(-before / 2)
    assert edge_set(flipped.changed_pairs) == edge_set(all_pairs(24)[differences(flipped)[0] != 0])
    assert np.array_equal(flipped.truth.fields, family.model.fields)


@pytest.mark.parametrize("name", FAMILIES)
def test_a_mixed_change_differs_in_s_edges_of_both_kinds_and_keeps_the_class(name):
    lost = []
    for seed in range(12):
        family = build_family(name, seed, p=24)
        instance, before = build_scenario(family, 9, "mixed", seed=seed), edge_set(family.model.edges)
        for q in instance.alternatives.values():
            assert len(before ^ edge_set(q.edges)) == 9
            assert q.is_forest or not family.acyclic
            assert q.degrees.max() <= family.added_degree
            lost.append(len(before - edge_set(q.edges)))
    assert set(lost) == {9} if name == "complete" else len(set(lost)) > 2


def test_the_new_families_have_their_shapes():
    def graph(name, seed=0, **parameters):
        return build_family(name, seed, **parameters).model.to_networkx()

    assert nx.is_isomorphic(graph("banded", p=12, width=3), nx.power(nx.path_graph(12), 3))
    assert nx.is_isomorphic(graph("small_world", p=12, d=4, rewiring=0), nx.circulant_graph(12, [1, 2]))
    assert nx.is_isomorphic(graph("lattice", p=16, periodic=False), nx.grid_2d_graph(4, 4))
    assert nx.density(graph("complete")) == 1
    assert nx.is_tree(tree := graph("scale_free", p=2000))
    assert max(degree for _, degree in tree.degree) > 25  # a uniform tree's is about 8
    counts = sum(nx.to_numpy_array(graph("erdos_renyi", seed, p=6, density=0.3), weight=None) for seed in range(500))
    assert upper(counts) == pytest.approx([150] * 15, abs=4 * np.sqrt(500 * 0.21))
    assert np.array_equal(pairs_at(9, np.arange(36)), all_pairs(9))


@pytest.mark.parametrize(
    ("text", "law"),
    [("U(-1, 2)", stats.uniform(-1, 3)), ("normal(.5,2)", stats.norm(0.5, 2)), ("+-u(0, 1)", stats.uniform(-1, 2))],
)
def test_amounts_follow_their_law(text, law):
    assert stats.kstest(draw_amounts("x", text, 5000, np.random.default_rng(0)), law.cdf).pvalue > 1e-4


def test_any_dataset_takes_weights_fields_and_unequal_groups():
    @dataset
    def mine():
        return IsingModel(40, [(i, i + 1) for i in range(39)], 0.3)

    for name in (mine, "triangles", "banded"):
        instance = build_scenario(build_family(name, weights="±0.2", field=-0.1, shift="+0.3", ratio=3), 2)
        assert set(instance.model.weights) == {-0.2, 0.2}
        assert instance.nulls["unchanged"].fields == pytest.approx(instance.model.fields + 0.3) == instance.truth.fields
        assert (instance.ratio, instance.known, instance.ensemble, len(instance.changed_pairs)) == (3, False, None, 2)


def test_a_pair_is_its_own_change_and_its_fields_are_no_change_of_network():
    p, q = (
        IsingModel(4, [(0, 1), (1, 2)], [0.3, 0.1 + 0.2]),
        IsingModel(4, [(2, 1), (0, 1), (0, 3)], [0.3, 0.4, 1], 0.2),
    )
    instance = build_scenario(build_family(dataset(lambda: (p, q))))
    assert (instance.s, instance.truth, instance.true_change.round(9).tolist()) == (2, q, [0.1, 0, 1, 0, 0, 0])
    assert instance.nulls["unchanged"] == p.replace(fields=0.2)
    assert instance.given_model.nulls["unchanged"] == p


@change
def lazy(model, s):
    return model


@pytest.mark.parametrize(
    ("parameters", "settings", "message"),
    [
        ({"weights": "U(0.5)"}, {"s": 1}, "a law such as"),
        ({"weights": "U(0.5, 0.1)"}, {"s": 1}, "lower end first"),
        ({"weights": 0.3, "alpha": 0.2}, {"s": 1}, "place of alpha"),
        ({"approximate": "yes"}, {"s": 1}, "true or false"),
        ({}, {}, "needs s"),
        ({}, {"s": 2, "change": "scale"}, "Leave s out"),
        ({}, {"s": 2, "change": "reweight", "amount": 0}, "must not be 0"),
        ({}, {"s": 2, "change": "reweight", "amont": 1}, "Did you mean 'amount'"),
        ({}, {"s": 2, "change": lazy}, "fewer than s = 2"),
        ({"p": 4}, {"s": 7, "change": "mixed"}, "too large"),
    ],
)
def test_settings_that_cannot_hold_are_refused(parameters, settings, message):
    with pytest.raises(InputError, match=message):
        build_scenario(build_family("path", **parameters), **settings)


def test_networkx_in_and_out():
    named = IsingModel(4, [(0, 2), (1, 2)], [0.5, -1], [0, 0.1, 0, 2], names="dcba")
    for model in (named, named.replace(names=None)):
        assert IsingModel.from_networkx(model.to_networkx()) == model
    shuffled = IsingModel.from_networkx(nx.Graph([(2, 0), (0, 1)]), weight=0.3, field=0.1)
    assert (edge_set(shuffled.edges), shuffled.names, set(shuffled.fields)) == ({(0, 1), (0, 2)}, None, {0.1})
    for graph, message in [(nx.path_graph(3), "no attribute 'weight'"), (nx.DiGraph([(0, 1)]), "undirected")]:
        with pytest.raises(InputError, match=message):
            IsingModel.from_networkx(graph)


def test_real_rows_are_drawn_with_their_weights(tmp_path):
    rows = np.random.default_rng(0).random((37, 5)) < 0.4
    pd.DataFrame(rows * 1, columns=list("abcde")).assign(never=0).to_csv(tmp_path / "rows.csv", index=False)
    family = build_family("real_rows", file=str(tmp_path / "rows.csv"), shift=0.3)
    instance = build_scenario(family, 2, amount="±0.4")
    q, x, code = instance.truth, rows * 2.0 - 1, 1 << np.arange(5)
    assert (q.names, instance.known, sorted(np.abs(instance.true_change))[-3:]) == (
        tuple("abcde"),
        False,
        [0, 0.4, 0.4],
    )
    weights = np.exp(x @ q.fields + np.einsum("ri,ij,rj->r", x, q.couplings(), x) / 2)
    drawn = np.bincount((np.asarray(q.sample(100_000, rng=0)) > 0) @ code, minlength=32)
    assert frequency_pvalue(drawn, np.bincount(rows @ code, weights, 32) / weights.sum()) > 1e-4
    assert RealRows.of(rows) != RealRows.of(rows[1:]) != IsingModel(5, [], 0.0)
