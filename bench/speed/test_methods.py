"""The two-sample methods and their solvers, beside peers that reach the same accuracy."""

import baselines
import numpy as np
import pytest

from isingbench.datasets import build_family, build_scenario
from isingbench.methods import compare
from isingbench.methods.solvers.logistic import lasso


def _groups(p, n, s=0, alpha=0.2):
    family = build_family("lattice" if p == 100 else "ferromagnet", p=p, alpha=alpha)
    second = build_scenario(family, s, alternatives=["random"]).alternatives["random"] if s else family.model
    return np.asarray(family.model.sample(n, rng=1)), np.asarray(second.sample(n, rng=2))


def _peer_lassos(x, fit):
    """With scaled columns and a 0/1 logit, the same problem as ours."""
    n, p = x.shape
    scaled, weights = np.asfortranarray(x / x.std(axis=0)), np.zeros((p, p))
    for node in range(p):
        others = np.arange(p) != node
        penalty = 0.5 * np.sqrt(x[:, node].var(ddof=1) * np.log(p) / n)
        weights[node, others] = fit(np.asfortranarray(scaled[:, others]), x[:, node], penalty) / 2
    return weights / x.std(axis=0)


def _skglm():
    skglm = pytest.importorskip("skglm")
    solver, datafit = skglm.solvers.ProxNewton(tol=1e-6, fit_intercept=True), skglm.datafits.Logistic()
    return lambda x, y, penalty: solver.solve(x, y, datafit, skglm.penalties.L1(penalty))[0][:-1]


def _liblinear():
    from sklearn.linear_model import LogisticRegression

    def fit(x, y, penalty):
        model = LogisticRegression(C=1 / (len(y) * penalty), l1_ratio=1, solver="liblinear", intercept_scaling=100)
        return model.fit(x, y).coef_[0]

    return fit


@pytest.mark.parametrize("contestant", ["isingbench", "skglm", "liblinear"])
def test_all_node_wise_lassos(race, contestant):
    model = build_family("lattice", alpha=0.2).model
    samples, work = model.sample(1000, rng=1), "all node-wise lassos, p=100 n=1000"
    if contestant == "isingbench":
        weights = race(work, contestant, lambda: lasso(samples)).weights
        assert (weights[*model.edges.T] > 0).mean() > 0.95
    else:
        x, fit = np.asarray(samples), {"skglm": _skglm, "liblinear": _liblinear}[contestant]()
        assert np.abs(race(work, contestant, lambda: _peer_lassos(x, fit)) - lasso(samples).weights).max() < 1e-3


@pytest.mark.parametrize("contestant", ["isingbench", "one skglm pass"])
def test_deviation(race, contestant):
    (first, second), work = _groups(100, 1000), "deviation, p=100, 1000 + 1000"
    if contestant == "isingbench":
        assert race(work, contestant, lambda: compare(first, second, "deviation").edges)["z"].abs().max() > 2
    else:
        fit = _skglm()
        assert race(work, contestant, lambda: _peer_lassos(first, fit)).any()


@pytest.mark.parametrize("contestant", ["isingbench", "proximal gradient"])
@pytest.mark.parametrize("fields", [True, False])
def test_kliep(race, fields, contestant):
    (first, second), work = _groups(100, 1000, s=10), f"kliep, p=100, 1000 + 1000, fields={fields}"
    if contestant == "isingbench":
        assert race(work, contestant, lambda: compare(first, second, "kliep", fields=fields).edges)["selected"].any()
    else:
        theirs = race(work, contestant, lambda: baselines.kliep(first, second, fields))
        ours = compare(first, second, "kliep", fields=fields).edges
        assert np.abs(theirs[ours["source"], ours["target"]] - ours["change"]).max() < 1e-4


@pytest.mark.parametrize(
    ("method", "p", "n", "options"),
    [
        ("sparklie", 50, 1000, {}),
        ("sparklie", 50, 1000, {"fields": False}),
        ("nct", 20, 500, {"resamples": 100}),
        ("pooled_score", 20, 500, {}),
        ("pooled_score", 100, 1000, {}),
    ],
)
def test_with_no_python_peer(race, method, p, n, options):
    first, second = _groups(p, n)
    work = f"{method}, p={p}, {n} + {n} {options or ''}"
    edges = race(work, "isingbench", lambda: compare(first, second, method, rng=0, **options).edges)
    assert len(edges) == p * (p - 1) // 2
    assert edges["change"].abs().mean() < 3 / np.sqrt(n)  # the groups share a model
