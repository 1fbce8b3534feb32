"""Our methods against the saved outputs of their authors' programs."""

import json

import numpy as np
import pandas as pd
import pytest
from oracles import DATA, edge_set, most_rejections
from scipy import stats

from isingbench.datasets import IsingModel
from isingbench.datasets._support.pairs import upper
from isingbench.datasets.reading.in_memory import as_samples
from isingbench.methods import compare
from isingbench.methods.builtin.neighbourhood import network_weights
from isingbench.methods.solvers.debiasing import debiased


class Case:
    def __init__(self, folder):
        self.folder = folder
        self.first, self.second = (pd.read_csv(folder / f"x{group}.csv").to_numpy() for group in (1, 2))

    def matrix(self, name):
        return np.loadtxt(self.folder / f"{name}.csv", delimiter=",")

    def record(self, name):
        return json.loads((self.folder / f"{name}.json").read_text())

    def beside_kliep(self, method, **options):
        theirs = pd.read_csv(self.folder / "kliep_edges.csv")
        ours = compare(self.second, self.first, method, fields=False, rng=0, **options).edges
        both = ours.merge(theirs.assign(source=theirs["i"] - 1, target=theirs["j"] - 1))
        assert len(both) == len(theirs)
        return both


@pytest.fixture(params=["synth_change_p20", "synth_fieldsonly_p10", "synth_null_p10"])
def case(request):
    return Case(DATA / "reference" / request.param)


def test_neighbourhood(case):
    for group, weights in enumerate(network_weights(case.first, case.second), 1):
        assert 4 * weights == pytest.approx(upper(case.matrix(f"isingfit_g{group}_weights")), abs=1e-3)


@pytest.mark.parametrize(("statistic", "key"), [("maximum", "M"), ("strength", "S")])
def test_nct(case, statistic, key):
    theirs = case.record("nct")
    ours = compare(case.first, case.second, "nct", statistic=statistic, resamples=199, rng=0)
    assert ours.statistic == pytest.approx(theirs[key], rel=0.01)
    # Both count the permutations that reach the statistic, so the two counts must be of one chance.
    counts = [
        (round(pvalue * (total + 1)) - 1, total)
        for pvalue, total in ((ours.pvalue, 199), (theirs[f"p_{key}"], theirs["it"]))
    ]
    assert stats.fisher_exact([(count, total - count) for count, total in counts]).pvalue > 0.01


def test_deviation(case):
    off_diagonal = ~np.eye(case.first.shape[1], dtype=bool)
    for x, name in ((case.first, "X"), (case.second, "Y")):
        fit = debiased(as_samples(x), fields=False)
        assert fit.initial == pytest.approx(case.matrix(f"testbmn_theta{name}Init"), abs=1e-3)
        assert fit.estimate[off_diagonal] == pytest.approx(case.matrix(f"testbmn_theta{name}")[off_diagonal], abs=1e-3)
    theirs, sizes = case.record("testbmn"), case.matrix("testbmn_absW")
    ours = compare(case.first, case.second, "deviation", fields=False, rate=0.1)
    assert (ours.statistic, ours.pvalue) == pytest.approx((theirs["statistic"], theirs["pvalue"]), rel=0.01)
    expected = np.maximum(sizes, sizes.T)[ours.edges["source"], ours.edges["target"]]
    assert ours.edges["z"].abs().to_numpy() == pytest.approx(expected, abs=1e-2)
    selected = ours.edges[ours.edges["selected"]][["source", "target"]].to_numpy()
    assert edge_set(selected + 1) == edge_set(theirs["rejected_ordered_pairs_1based"])


def test_kliep(case):
    default, plain = (
        case.beside_kliep("kliep"),
        case.beside_kliep("kliep", penalty=case.record("kliep")["lambda_plain"]),
    )
    assert (default["change"] - default["sparse_loadings"]).abs().max() < 1e-5
    assert (plain["change"] - plain["sparse_plain"]).abs().max() < 1e-5


def test_sparklie(case):
    both = case.beside_kliep("sparklie")
    assert (both["change"] - both["onestep"]).abs().max() < 1e-4
    assert (both["z"] - both["onestep"] / both["se_onestep"]).abs().max() < 1e-3


@pytest.mark.parametrize("method", ["kliep", "sparklie", "deviation", "pooled_score"])
def test_defaults_mostly_find_exactly_the_changed_edges(case, method):
    truth = case.record("truth")
    first, second = (IsingModel.from_matrix(truth[f"J{group}"], truth[f"h{group}"]) for group in (1, 2))
    change, wrong = second.couplings() - first.couplings(), 0
    for seed in range(20):
        groups = first.sample(3000, 2 * seed), second.sample(3000, 2 * seed + 1)
        found = compare(*groups, method, rng=seed, resamples=39).edges.query("selected")
        signed = {(i, j, np.sign(moved)) for i, j, moved in found[["source", "target", "change"]].to_numpy()}
        wrong += signed != {(i, j, np.sign(change[i, j])) for i, j in np.argwhere(np.triu(change))}
    assert wrong <= most_rejections(
        20, 0.15 if method in ("deviation", "kliep") else 0.05
    )  # those hold no family-wise error
