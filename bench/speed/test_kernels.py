"""Samplers, Chow-Liu and a whole study, each beside its baseline."""

import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import baselines
import numpy as np
import pytest

from isingbench.bench import run_study
from isingbench.datasets import build_family
from isingbench.methods import learn_structure, one_sample_test

SIZES = [(127, 1536), (1023, 4096)]


@pytest.mark.parametrize("contestant", ["isingbench", "NumPy"])
@pytest.mark.parametrize(("p", "n"), SIZES)
def test_sample_a_tree(race, p, n, contestant):
    model, rng, seeds = build_family("binary_tree", p=p).model, np.random.default_rng(0), iter(range(10**9))
    calls = {
        "isingbench": lambda: model.sample(n, next(seeds)),
        "NumPy": lambda: baselines.sample_binary_tree(p, n, 0.1, rng),
    }
    assert sorted(race(f"sample a tree, p={p} n={n}", contestant, calls[contestant]).shape) == [p, n]


@pytest.mark.parametrize("contestant", ["isingbench", "isingbench, pruned", "NumPy and scipy"])
@pytest.mark.parametrize(("p", "n"), SIZES)
def test_chow_liu(race, p, n, contestant):
    model = build_family("binary_tree", p=p).model
    # Several samples in turn, so that the processor cannot learn one sample's branches.
    samples = [model.sample(n, rng=seed) for seed in range(16 if p < 500 else 2)]
    arrays = [x.by_node() for x in samples]
    calls = {
        "isingbench": lambda: [learn_structure(x, prune=False) for x in samples],
        "isingbench, pruned": lambda: [learn_structure(x) for x in samples],
        "NumPy and scipy": lambda: [np.transpose(baselines.chow_liu(x)) for x in arrays],
    }
    trees = race(f"Chow-Liu, p={p} n={n}", contestant, calls[contestant], per=len(samples))
    assert p / 3 < len(trees[0]) < p


def test_chow_liu_by_pgmpy(race):
    estimators = pytest.importorskip("pgmpy.estimators")
    import pandas as pd

    frame = pd.DataFrame(np.asarray(build_family("binary_tree").model.sample(1536, rng=0), int))
    search = estimators.TreeSearch(frame, root_node=0, n_jobs=1)
    tree = race("Chow-Liu, p=127 n=1536", "pgmpy", lambda: search.estimate(show_progress=False), rounds=1)
    assert len(tree.edges) == 126


@pytest.mark.parametrize("contestant", ["isingbench", "dwave-samplers, 12 sweeps"])
def test_sample_a_ferromagnet(race, contestant):
    model, work, seeds = (build_family("ferromagnet").model, "sample a ferromagnet, p=100 n=1024", iter(range(10**9)))
    if contestant == "isingbench":
        assert len(race(work, contestant, lambda: model.sample(1024, next(seeds)))) == 1024
        return
    sampler = pytest.importorskip("dwave.samplers").SimulatedAnnealingSampler()
    problem = pytest.importorskip("dimod").BQM({}, dict.fromkeys(map(tuple, model.edges.tolist()), -0.1), 0, "SPIN")
    gibbs = {"beta_schedule_type": "custom", "beta_schedule": [1.0] * 12, "proposal_acceptance_criteria": "Gibbs"}
    assert len(race(work, contestant, lambda: sampler.sample(problem, num_reads=1024, **gibbs))) == 1024


def _study(p, n, trials):
    dataset = {"use": "binary_tree", "p": p, "s": 20}
    methods = ["t_p", {"use": "chow_liu", "prune": False}]
    return {"trials": trials, "methods": methods, "datasets": [dataset], "risk": {"n": [n]}}


def _draws_scored_by_both_methods(study):
    with tempfile.TemporaryDirectory() as folder:
        run_study(study, folder, jobs=1, draw=False)
        with closing(sqlite3.connect(Path(folder, "store.sqlite"))) as store:
            return store.execute("SELECT SUM(stop - start) FROM outcomes").fetchone()[0] / 2


@pytest.mark.parametrize("contestant", ["isingbench", "NumPy loop"])
@pytest.mark.parametrize(("p", "n", "trials"), [(127, 128, 20_000), (127, 1536, 20_000), (1023, 4096, 300)])
def test_a_whole_study(race, p, n, trials, contestant):
    """Time for each trial. Ours includes the store, the limits, the tables and the page, in a new folder."""
    work, study = f"a whole study, per trial, p={p} n={n}", _study(p, n, trials)
    if contestant == "isingbench":

        def run():
            with tempfile.TemporaryDirectory() as folder:
                return run_study(study, folder, jobs=1)

        results = race(work, contestant, run, rounds=2, per=_draws_scored_by_both_methods(study))
        assert results.risk["risk"].notna().all()
    else:
        rng, count = np.random.default_rng(0), trials // 30
        scores = race(work, contestant, lambda: baselines.study_trials(p, n, 0.1, 20, count, rng), rounds=3, per=count)
        assert scores[1::2, 0].mean() > scores[::2, 0].mean()


@pytest.mark.parametrize("jobs", [2, 1])
def test_two_cores(race, jobs):
    study = _study(127, 1536, 40_000)
    results = race(
        "a long study on two cores",
        "isingbench" if jobs == 2 else "one core",
        lambda: run_study(study, jobs=jobs),
        rounds=2,
    )
    assert len(results.risk) == 6


@one_sample_test
def gram(model, x):
    return np.abs(x.T @ x).sum()


@pytest.mark.parametrize("contestant", ["isingbench", "the plugin alone"])
def test_harness_overhead(race, contestant):
    """Ours is a whole study of this plugin, with its sampling, unpacking and the start of a worker."""
    work, trials = "a Gram plugin, per call, p=127 n=1536", 15_000
    if contestant == "isingbench":
        tree = {"use": "binary_tree", "s": 20, "alternatives": "random"}
        study = {"trials": trials, "rules": "level", "methods": [gram], "datasets": [tree], "risk": {"n": 1536}}
        assert len(race(work, contestant, lambda: run_study(study, jobs=1), rounds=1, per=3 * trials).risk) == 1
    else:
        model = build_family("binary_tree").model
        x = np.asarray(model.sample(1536, rng=0))
        assert race(work, contestant, lambda: gram.function(model, x)) > 0
