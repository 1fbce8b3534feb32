"""Models too large to enumerate: which sampler each gets, and whether its rows are right."""

import hashlib

import networkx as nx
import numpy as np
import pytest

from isingbench.datasets import InputError, IsingModel
from isingbench.datasets._support.graphs import adjacency
from isingbench.datasets.samplers import clusters, draw_words, gibbs, orders
from isingbench.datasets.samples import Samples


def on(graph, weights, fields=None, approximate=False):
    """A model with its nodes relabelled at random. `weights` may be a function of a generator and a count."""
    rng = np.random.default_rng(0)
    edges = rng.permutation(len(graph))[np.array(nx.convert_node_labels_to_integers(graph).edges)]
    weights = weights(rng, len(edges)) if callable(weights) else weights
    return IsingModel(len(graph), edges, weights, fields, approximate=approximate)


def torus(side):
    return nx.grid_2d_graph(side, side, periodic=True)


def regular(p):
    return nx.random_regular_graph(4, p, seed=1)


def unequal(low, high):
    return lambda rng, count: rng.uniform(low, high, count)


def signed(low, high):
    return lambda rng, count: rng.uniform(low, high, count) * rng.choice([-1, 1], count)


def side_by_side(*models):
    offsets = np.cumsum([0, *(model.p for model in models)])
    edges = np.vstack([model.edges + offset for model, offset in zip(models, offsets, strict=False)])
    weights, fields = (np.concatenate([getattr(model, part) for model in models]) for part in ("weights", "fields"))
    return IsingModel(offsets[-1], edges, weights, fields, approximate=True)


def kinds(model):
    return [type(sampler).__name__.removesuffix("Sampler") for sampler in model._samplers]


def assert_same_moments(x, y):
    """Means and all pair products agree within the Monte Carlo error of two samples of one size."""
    x, y = (np.column_stack([np.asarray(rows, float), np.ones(len(rows))]) for rows in (x, y))
    first, second = x.T @ x / len(x), y.T @ y / len(y)
    assert (np.abs(first - second) <= 5 * np.sqrt((2 - first**2 - second**2) / len(x))).all()


def drawn_by(sampler, p, n):
    return Samples(draw_words([sampler], p, n, 5, 0, 1)[0], n)


SMALL_WORLD = on(nx.watts_strogatz_graph(50, 10, 0.5, seed=0), signed(0.1, 0.5), approximate=True)
COLD = {
    "Elimination": on(torus(6), 0.6),
    "Cluster": on(regular(100), 0.6),
    "Gibbs": SMALL_WORLD,
}


@pytest.mark.parametrize(
    ("model", "kind"),
    [
        (on(regular(30), 0.6), "Elimination"),
        (on(nx.grid_2d_graph(10, 10), 0.6), "Elimination"),
        (on(nx.wheel_graph(2000), signed(1, 2)), "Elimination"),
        (on(nx.cycle_graph(30), unequal(0.1, 0.2), 200.0), "Elimination"),
        (on(torus(10), 0.45), "Cluster"),
        (on(torus(12), -1.0), "Cluster"),
        (on(regular(1000), 0.6), "Cluster"),
        (on(nx.complete_graph(60), unequal(0.02, 0.1)), "Cluster"),
        (on(torus(30), 0.42), "Cftp"),
    ],
)
def test_exact_samplers_come_first(model, kind):
    model = model.replace(approximate=True)
    assert (kinds(model), model.rhat) == ([kind], None)


@pytest.mark.parametrize(
    ("model", "digest"),
    [
        (on(torus(10), 0.4), "7c3636806ac1"),
        (on(torus(12), 0.6, 0.3), "483c7b5b325c"),
        (on(torus(10), signed(0.1, 0.5)), "2d3ef637054a"),
        (side_by_side(on(torus(6), 0.3), on(torus(5), unequal(0.1, 0.2))), "bc20ed1d32fb"),
    ],
)
def test_warm_models_keep_their_draws(model, digest):
    assert hashlib.sha256(np.asarray(model.sample(100, rng=0), np.int8).tobytes()).hexdigest()[:12] == digest


@pytest.mark.parametrize(("side", "weight", "n"), [(6, 0.6, 200_000), (10, 0.45, 20_000)])
def test_a_torus_matches_its_transfer_matrix(side, weight, n):
    rows = (np.arange(2**side)[:, None] >> np.arange(side) & 1) * 2.0 - 1
    along = (rows * np.roll(rows, 1, axis=1)).sum(axis=1)
    transfer = np.exp(weight * (rows @ rows.T + (along[:, None] + along) / 2))
    law = np.linalg.matrix_power(transfer, side).diagonal()
    x = np.asarray(IsingModel.from_networkx(torus(side), weight).sample(n, rng=0), float).reshape(n, side, side)
    for gap in range(1, side // 2 + 1):
        products = (x * np.roll(x, gap, axis=2)).mean(axis=(1, 2))
        exact = law @ (rows[:, 0] * rows[:, gap]) / law.sum()
        assert abs(products.mean() - exact) < 4 * products.std() / np.sqrt(n)


@pytest.mark.parametrize("fields", [0.0, 0.01])
def test_random_clusters_agree_with_elimination(fields):
    model, n = on(regular(60), unequal(0.2, 0.9), fields), 50_000
    graph = adjacency(model.p, model.edges, model.weights)
    sampler = clusters.ClusterSampler(graph, model.fields, np.arange(model.p), clusters.find_gauge(graph, model.fields))
    assert kinds(model) == ["Elimination"]
    assert_same_moments(model.sample(n, rng=0), drawn_by(sampler, model.p, n))


def test_gibbs_agrees_with_elimination_on_a_small_world():
    model, n = on(nx.watts_strogatz_graph(50, 10, 0.05, seed=1), signed(0.1, 0.5), 0.05), 50_000
    sampler = gibbs.GibbsSampler(adjacency(model.p, model.edges, model.weights), model.fields, np.arange(model.p))
    assert kinds(model) == ["Elimination"]
    assert_same_moments(model.sample(n, rng=0), drawn_by(sampler, model.p, n))


def test_a_long_strip_has_small_tables_however_it_is_numbered():
    model = on(nx.grid_2d_graph(4, 1000), 1.0)
    assert orders.find_order(adjacency(model.p, model.edges, model.weights)).entries <= 2**6 * model.p


@pytest.mark.parametrize("kind", COLD)
def test_a_cold_trial_does_not_depend_on_its_batch_or_on_earlier_calls(kind):
    model = COLD[kind]
    together = model.sample_trials(700, 3, range(40))
    alone = model.replace().sample_trials(70, 3, range(33, 34))
    assert kinds(model) == [kind]
    assert np.array_equal(np.asarray(together[33])[:70], alone[0])
    assert not np.array_equal(together[32], together[33])


def test_random_clusters_do_not_depend_on_how_far_back_they_start():
    model, far = on(torus(12), 0.5), on(torus(12), 0.5)
    far._samplers[0]._sweeps = 37
    assert np.array_equal(model.sample(2000, rng=0), far.sample(2000, rng=0))


def test_rows_and_components_are_independent():
    parts = [*COLD.values(), *COLD.values(), on(torus(6), 0.3), on(torus(6), 0.3)]
    model, n = side_by_side(*parts), 10_000
    assert kinds(model) == [*COLD, *COLD, "Cftp"]
    x = np.asarray(model.sample(n, rng=0), np.float32)
    part = np.repeat(np.arange(len(parts)), [part.p for part in parts])
    assert np.abs(x.T @ x)[part[:, None] != part].max() < 5.5 * np.sqrt(n)
    for lag in (1, 2, 64, 512):
        assert np.abs(x[lag:].T @ x[:-lag]).max() < 5.5 * np.sqrt(n)


def test_gibbs_needs_the_opt_in():
    model = SMALL_WORLD.replace(approximate=False)
    for call in (model.check_sampleable, lambda: model.sample(100_000)):
        with pytest.raises(InputError, match=r"did not meet.*approximate = true"):
            call()
    assert model != SMALL_WORLD
    assert model.rhat is None
    assert 1 <= SMALL_WORLD.rhat <= 1.01


def two_blocks():
    """Two cold cliques, weakly joined by edges of both signs: neither can turn over against the other."""
    block = on(nx.complete_graph(30), unequal(0.2, 0.4))
    both = side_by_side(block, block)
    return both.replace(edges=[*both.edges, (0, 30), (1, 31)], weights=[*both.weights, 0.6, -0.1])


@pytest.mark.parametrize("model", [two_blocks(), on(nx.complete_graph(40), signed(1, 2), approximate=True)])
def test_chains_that_do_not_converge_are_refused(model):
    with pytest.raises(InputError, match=r"did not converge within \d+ sweeps \(R-hat"):
        model.check_sampleable()
