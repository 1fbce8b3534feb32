import numpy as np
import pytest
from oracles import edge_set, random_model
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.special import rel_entr

from isingbench.datasets import IsingModel, build_family
from isingbench.methods import learn_structure


def information(x):
    """n·MI for every pair."""
    sides = [(x > 0) * 1.0, (x <= 0) * 1.0]
    return sum(rel_entr(a.T @ b, np.outer(a.sum(0), b.sum(0)) / len(x)) for a in sides for b in sides)


def best_total(weights):
    return -minimum_spanning_tree(np.triu(-1 - weights, 1)).sum() - (len(weights) - 1)


@pytest.mark.parametrize("seed", range(40))
def test_the_tree_has_the_greatest_information(seed):
    rng = np.random.default_rng(seed)
    p, n = rng.choice([2, 5, 33, 64, 65, 130]), rng.choice([1, 3, 20, 64, 333, 5000])
    tree = build_family("random_tree", seed, p=p).model
    model = IsingModel(p, tree.edges, rng.normal(0, rng.choice([0.1, 1, 3]), p - 1), rng.normal(0, seed % 3, p))
    x = np.asarray(model.sample(n, rng))
    weights = information(x)

    spanning = learn_structure(x, prune=False)
    assert len(spanning) == p - 1
    assert IsingModel(p, spanning, 1.0).is_forest
    assert weights[*spanning.T].sum() == pytest.approx(best_total(weights), rel=1e-9, abs=1e-7)

    strong = weights * (2 * weights > np.log(n) + np.log(p))
    pruned = learn_structure(x)
    assert strong[*pruned.T].all()
    assert strong[*pruned.T].sum() == pytest.approx(best_total(strong), rel=1e-9, abs=1e-7)


def test_pruning_finds_a_forest_without_the_forced_edges():
    model = build_family("forest", p=40, alpha=0.4, trees=6).model
    assert edge_set(learn_structure(model.sample(20_000, rng=0))) == edge_set(model.edges)


def test_the_tree_weighs_the_same_as_pgmpys():
    estimators = pytest.importorskip("pgmpy.estimators")
    import pandas as pd

    x = np.asarray(random_model(np.random.default_rng(0), 15).sample(500, rng=0))
    theirs = estimators.TreeSearch(pd.DataFrame(x.astype(int)), root_node=0, n_jobs=1).estimate(show_progress=False)
    weights = information(x)
    assert weights[*learn_structure(x, prune=False).T].sum() == pytest.approx(sum(weights[e] for e in theirs.edges))
