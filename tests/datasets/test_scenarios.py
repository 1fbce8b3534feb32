import networkx as nx
import numpy as np
import pytest
from oracles import edge_set, enumerate_states

from isingbench.datasets import InputError, IsingModel, build_family, build_scenario, dataset

TREES = ["binary_tree", "random_tree", "path", "star"]


def graph(model):
    found = nx.empty_graph(model.p)
    found.add_edges_from(model.edges.tolist())
    return found


def test_each_family_has_its_shape():
    shapes = {name: graph(build_family(name, p=36).model) for name in [*TREES, "forest", "ferromagnet", "lattice"]}
    assert all(nx.is_tree(shapes[name]) for name in TREES)
    assert nx.is_isomorphic(shapes["binary_tree"], nx.full_rary_tree(2, 36))
    assert nx.is_isomorphic(shapes["path"], nx.path_graph(36))
    assert nx.is_isomorphic(shapes["star"], nx.star_graph(35))
    assert nx.is_isomorphic(shapes["lattice"], nx.grid_2d_graph(6, 6, periodic=True))
    assert nx.is_forest(shapes["forest"])
    assert nx.number_connected_components(shapes["forest"]) == 8
    assert {degree for _, degree in shapes["ferromagnet"].degree} == {4}
    assert edge_set(build_family("path", p=36).model.edges) != edge_set(nx.path_graph(36).edges)
    assert set(build_family("ferromagnet", p=12, d=10, alpha=0.05).model.degrees) == {10}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("s", [4, 6, 18])
@pytest.mark.parametrize(
    ("name", "change"),
    [
        *((name, change) for name in TREES for change in ("delete", "rewire")),
        *((name, change) for name in ("forest", "ferromagnet", "lattice") for change in ("delete", "add", "rewire")),
    ],
)
def test_each_change_has_s_edges_and_keeps_its_class(name, change, s, seed):
    family = build_family(name, seed, p=49, **({"trees": 20} if name == "forest" else {}))
    scenario = build_scenario(family, s, change, seed=seed)
    before = edge_set(scenario.model.edges)
    assert list(scenario.alternatives) == ["random", "clustered", "spread"]
    for model in scenario.alternatives.values():
        after = edge_set(model.edges)
        removed = {"delete": s, "add": 0, "rewire": s // 2}[change]
        assert (len(before - after), len(after - before)) == (removed, s - removed)
        assert set(model.weights) == {0.1}
        if name in (*TREES, "forest"):
            assert nx.is_tree(graph(model)) if name in TREES and change == "rewire" else nx.is_forest(graph(model))
        elif name == "ferromagnet" or change == "rewire":
            assert model.degrees.max() <= (4 if change == "rewire" else 9)


def test_clustered_changes_lie_closer_than_random_ones_and_those_than_spread_ones():
    scenario = build_scenario(build_family("lattice", p=400), 10)
    distance = nx.floyd_warshall_numpy(graph(scenario.model))

    def nearest(placement):
        ends = [i for i, _ in edge_set(scenario.model.edges) - edge_set(scenario.alternatives[placement].edges)]
        return np.sort(distance[np.ix_(ends, ends)], axis=1)[:, 1].mean()

    assert nearest("clustered") < nearest("random") < nearest("spread")


@pytest.mark.parametrize(
    ("name", "parameters", "s", "change", "message"),
    [
        ("path", {"p": 10}, 10, "delete", "too large"),
        ("path", {"p": 10}, 3, "rewire", "must be even"),
        ("path", {"p": 10}, 1, "add", "cycle"),
        ("star", {"p": 5}, 8, "rewire", "no way"),
        ("ferromagnet", {"alpha": 0.25, "d": 4}, 1, "delete", "high temperature"),
        ("ferromagnet", {"alpha": 0.24, "d": 4}, 1, "add", "high temperature"),
        ("ferromagnet", {}, 2, "rewire", "degree bound"),
        ("ferromagnet", {"p": 9, "d": 3}, 1, "delete", "even"),
        ("lattice", {"p": 50}, 1, "delete", "49 or 64"),
        ("path", {"alpha": 0}, 1, "delete", "not be 0"),
        ("path", {"alfa": 1}, 1, "delete", "Did you mean 'alpha'"),
        ("binary_tre", {}, 1, "delete", "Did you mean 'binary_tree'"),
        ("triangles", {"p": 9}, 4, "add", "too large"),
        ("triangles", {}, 1, "delete", "only by add"),
        ("emmentaler", {"d": 10}, 1, "delete", "must divide"),
    ],
)
def test_an_impossible_scenario_is_refused_with_the_reason(name, parameters, s, change, message):
    with pytest.raises(InputError, match=message):
        build_scenario(build_family(name, **parameters), s, change)


def test_tolerated_changes_join_the_nulls():
    scenario = build_scenario(build_family("forest"), 20, tolerance=0.1, tolerated="add", weight=1.0)
    assert [len(model.edges) - 119 for model in scenario.nulls.values()] == [0, 2, 2, 2]
    assert (scenario.nulls["tolerated random"].weights == 1).sum() == 2


def test_two_groups_differ_in_fields_under_the_null():
    scenario = build_scenario(build_family("two_group_ferromagnet"), 3)
    unchanged = scenario.nulls["unchanged"]
    assert (scenario.known, scenario.ratio) == (False, 2)
    assert edge_set(unchanged.edges) == edge_set(scenario.model.edges)
    assert np.allclose(np.abs(unchanged.fields - scenario.model.fields), 0.2)


def test_a_plugin_dataset_needs_only_return_a_model():
    @dataset
    def ring(p=8):
        return IsingModel(p, [(i, (i + 1) % p) for i in range(p)], 0.3)

    assert len(build_scenario(build_family(ring, p=10), 2, "add").alternatives["spread"].edges) == 12


@pytest.mark.parametrize(
    ("name", "parameters", "chi_square", "kl", "edges"),
    [
        ("triangles", {}, 9.089635e-3, 4.616584e-3, 1),
        ("planted_cliques", {}, 0.1913888, 0.07395885, 10),
        ("emmentaler", {}, 0.1326164, 0.03165496, 12),
        ("emmentaler", {"alpha": 0.5, "beta": 0.5}, 8.522198e-3, 1.697015e-3, 12),
    ],
)
def test_widget_divergences(name, parameters, chi_square, kl, edges):
    widget = (family := build_family(name, **parameters)).widget
    before, after = (enumerate_states(model)[1] for model in (widget.before, widget.after))
    assert widget.block.chi_square == pytest.approx(chi_square, rel=1e-6) == (after**2 / before).sum() - 1
    assert widget.block.kl == pytest.approx(kl, rel=1e-6) == after @ np.log(after / before)
    scenario = build_scenario(family, edges + 1)
    assert len(edge_set(scenario.model.edges) ^ edge_set(scenario.alternatives["random"].edges)) == 2 * edges


def test_a_large_cold_widget_is_sampled_at_its_own_likelihood_ratio():
    widget = build_family("emmentaler", p=40, d=39, ell=3, alpha=0.05, beta=0.04).widget
    x = np.asarray(widget.before.sample(200_000, rng=0))
    inner = (x.reshape(len(x), 10, 4).sum(axis=2) ** 2).sum(axis=1)
    top = (inner == 160).mean()
    expected = np.exp(widget.block.log_probabilities[-1])
    assert top == pytest.approx(expected, abs=4.5 * np.sqrt(expected / len(x)))
