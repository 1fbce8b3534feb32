import numpy as np
import pytest
from oracles import clique, enumerate_states, frequency_pvalue, random_model, ring
from scipy import stats

from isingbench.datasets import IsingModel
from isingbench.datasets._support.graphs import adjacency
from isingbench.datasets.moments import edge_moments, pair_moments
from isingbench.datasets.samplers import cftp, cliques, clusters, draw_words, elimination, gibbs, orders, tables
from isingbench.datasets.samples import Samples

TREE = [(0, 1), (1, 2), (1, 3), (3, 4), (6, 5), (7, 5)]
LADDER = [*ring(12), (0, 6), (2, 9), (4, 7)]
SPREAD = np.random.default_rng(0).uniform(-1, 1, 15)
GROUPED = [0.0 if i // 3 == j // 3 else 0.3 for i, j in clique(9)]
MODELS = {
    "no edges": IsingModel(3, [], 0.0, [0.0, 1.0, -2.0]),
    "forest": IsingModel(9, TREE, 0.4),
    "forest, mixed signs": IsingModel(9, TREE, SPREAD[:6]),
    "forest with fields": IsingModel(9, TREE, SPREAD[:6], SPREAD[6:]),
    "fields at the roots only": IsingModel(3, [(0, 1)], 0.5, [0.7, 0.0, -0.4]),
    "cycle": IsingModel(5, ring(5), 0.5),
    "ferromagnet": IsingModel(12, LADDER, 0.25),
    "ferromagnet with fields": IsingModel(12, LADDER, 0.25, SPREAD[:12] / 2),
    "equal sizes, mixed signs": IsingModel(12, LADDER, 0.3 * np.sign(SPREAD)),
    "unequal weights": IsingModel(12, LADDER, np.abs(SPREAD) / 3),
    "unequal weights, mixed signs, fields": IsingModel(12, LADDER, SPREAD / 3, SPREAD[:12] / 2),
    "cold clique": IsingModel(10, clique(10), 0.4, 0.1),
    "clique with holes": IsingModel(9, clique(9), GROUPED, np.repeat([0.1, -0.2, 0.0], 3)),
    "two equal cycles and a tree": IsingModel(9, [*ring(3), (3, 4), (4, 5), (3, 5), (6, 7)], 0.5),
}
ROWS = 400_003
LEVEL = 1e-4


def state_pvalue(model, samples):
    index = (np.asarray(samples) > 0) @ (1 << np.arange(model.p))
    return frequency_pvalue(np.bincount(index, minlength=2**model.p), enumerate_states(model)[1])


def drawn_by(sampler, p):
    return Samples(draw_words([sampler], p, ROWS, 5, 0, 1)[0], ROWS)


@pytest.mark.parametrize("name", MODELS)
def test_state_frequencies_match_enumeration(name):
    assert state_pvalue(MODELS[name], MODELS[name].sample(ROWS, rng=1)) > LEVEL


def test_the_frequency_check_sees_a_small_error():
    assert state_pvalue(MODELS["ferromagnet"], IsingModel(12, LADDER, 0.265).sample(ROWS, rng=1)) < LEVEL


@pytest.mark.parametrize("weights", [0.6, 0.5 * np.sign(SPREAD), SPREAD])
def test_chains_are_exact_where_they_must_restart(weights):
    model = IsingModel(12, LADDER, weights, 0.05)
    sampler = cftp.CftpSampler(adjacency(12, model.edges, model.weights), model.fields, np.arange(12))
    assert state_pvalue(model, drawn_by(sampler, 12)) > LEVEL


def by_elimination(graph, fields, nodes):
    return elimination.EliminationSampler(graph, fields, nodes, orders.find_order(graph))


def by_clusters(graph, fields, nodes):
    return clusters.ClusterSampler(graph, fields, nodes, clusters.find_gauge(graph, fields))


def forced(build, model):
    return drawn_by(build(adjacency(model.p, model.edges, model.weights), model.fields, np.arange(model.p)), model.p)


GAUGE = np.sign(SPREAD[:12])
FERROMAGNETS = {
    "equal weights": IsingModel(12, LADDER, 0.6),
    "unequal weights": IsingModel(12, LADDER, 1.5 * np.abs(SPREAD)),
    "fields of one sign": IsingModel(12, LADDER, 0.7, np.minimum(SPREAD[:12], 0) / 4),
    "flipped": IsingModel(12, LADDER, np.abs(SPREAD) * GAUGE[np.array(LADDER)].prod(axis=1), 0.1 * GAUGE),
    "dense": IsingModel(6, clique(6), np.abs(SPREAD) / 2, 0.05),
    "triangle": IsingModel(3, ring(3), 0.8),
}
FRUSTRATED = {
    "mixed signs": IsingModel(6, clique(6), SPREAD),
    "mixed signs and fields": IsingModel(12, LADDER, SPREAD, SPREAD[:12] / 2),
    "fields of both signs": IsingModel(12, LADDER, 0.9, SPREAD[:12] / 4),
}


@pytest.mark.parametrize("build", [by_elimination, by_clusters, gibbs.GibbsSampler])
@pytest.mark.parametrize("name", FERROMAGNETS)
def test_cold_samplers_match_enumeration_on_ferromagnets(name, build):
    assert state_pvalue(FERROMAGNETS[name], forced(build, FERROMAGNETS[name])) > LEVEL


@pytest.mark.parametrize("build", [by_elimination, gibbs.GibbsSampler])
@pytest.mark.parametrize("name", FRUSTRATED)
def test_cold_samplers_match_enumeration_on_frustrated_models(name, build):
    assert state_pvalue(FRUSTRATED[name], forced(build, FRUSTRATED[name])) > LEVEL


@pytest.mark.parametrize("name", FRUSTRATED)
def test_a_frustrated_model_has_no_gauge(name):
    model = FRUSTRATED[name]
    assert clusters.find_gauge(adjacency(model.p, model.edges, model.weights), model.fields) is None


@pytest.mark.parametrize(("build", "sign"), [(by_elimination, -1), (by_clusters, 1)])
def test_frozen_models_share_out_their_ground_states(build, sign):
    model = IsingModel(7, ring(7), sign * 1000.0, 0.1)
    assert state_pvalue(model, forced(build, model)) > LEVEL


@pytest.mark.parametrize("name", ["cold clique", "clique with holes"])
def test_group_counts_are_exact(name):
    model = MODELS[name]
    groups = cliques.find_groups(model.couplings(), model.fields)
    assert state_pvalue(model, drawn_by(cliques.CliqueSampler(groups, np.arange(model.p)[None]), model.p)) > LEVEL


def test_a_large_cold_clique_has_the_curie_weiss_law():
    p, weight, field = 60, 0.03, 0.01
    total = 2 * np.arange(p + 1) - p
    law = stats.binom.pmf(np.arange(p + 1), p, 0.5) * np.exp(weight * total**2 / 2 + field * total)
    x = np.asarray(IsingModel(p, clique(p), weight, field).sample(50_000, rng=0))
    assert frequency_pvalue(np.bincount((x > 0).sum(axis=1), minlength=p + 1), law / law.sum()) > LEVEL


@pytest.mark.parametrize("seed", range(8))
def test_random_models_are_sampled_exactly(seed):
    rng = np.random.default_rng(seed)
    model = random_model(rng, rng.integers(2, 13), density=rng.uniform(0.1, 0.5))
    assert np.allclose(tables.state_probabilities(model.couplings(), model.fields), enumerate_states(model)[1])
    assert state_pvalue(model, model.sample(100_001, rng=seed)) > LEVEL


@pytest.mark.parametrize("name", ["forest", "cycle", "ferromagnet", "unequal weights"])
def test_rows_are_independent_within_words_and_across_them(name):
    x = np.asarray(MODELS[name].sample(ROWS, rng=2))
    for lag in (1, 2, 8, 63, 64, 512):
        assert np.abs(x[lag:].T @ x[:-lag]).max() < 5 * np.sqrt(ROWS)


@pytest.mark.parametrize("name", MODELS)
def test_a_trial_does_not_depend_on_its_batch_or_on_later_rows(name):
    model = MODELS[name]
    together = model.sample_trials(700, 3, range(20))
    alone = model.sample_trials(70, 3, range(13, 14))
    assert np.array_equal(np.asarray(together[13])[:70], alone[0])
    assert not np.array_equal(together[12], together[13])


@pytest.mark.parametrize("name", MODELS)
def test_moments_match_enumeration(name):
    model = MODELS[name]
    states, probabilities = enumerate_states(model)
    exact = (states.T * probabilities) @ states
    assert np.allclose(pair_moments(model), exact)
    assert np.allclose(edge_moments(model), exact[*model.edges.T])


def test_simulated_moments_match_a_ring():
    tau = np.tanh(0.3)
    moments = edge_moments(IsingModel(30, ring(30), 0.3))
    assert np.abs(moments - (tau + tau**29) / (1 + tau**30)).max() < 5 * 0.0007
