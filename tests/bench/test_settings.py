"""A setting that cannot work is refused, and no input ends in a traceback."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from oracles import DATA, small_study

from isingbench.bench import run_study
from isingbench.datasets import (
    Batch,
    Data,
    Family,
    InputError,
    Instance,
    IsingModel,
    Samples,
    build_family,
    build_scenario,
)
from isingbench.datasets.moments import edge_moments
from isingbench.methods import EdgeSets, Resampling, compare, goodness_of_fit, one_sample_test

CHAIN = [(0, 1), (1, 2), (2, 3)]
MODEL = IsingModel(4, CHAIN, 1.0)
OPPOSITE = MODEL.sample(300, 0), IsingModel(4, CHAIN, -1.0).sample(300, 1)
WORDS = np.zeros((1, 200), np.uint64)


def test_a_small_level_gets_the_resamples_that_it_needs(cli):
    for name, x in zip("ab", OPPOSITE, strict=True):
        pd.DataFrame(np.asarray(x, int), columns=list("wxyz")).to_csv(f"{name}.csv", index=False)
    assert json.loads(cli("test", "a.csv", "b.csv", "--level", 0.0005, "--json").stdout)["changed"]
    assert "at least 19" in cli("test", "a.csv", "b.csv", "--resamples", 10, code=2).stderr
    assert "limit of 1,000,000" in cli("test", "a.csv", "b.csv", "--level", 1e-9, code=2).stderr
    assert "differs between" in cli("test", "a.csv", "b.csv", "--level", 1e-9, "--method", "deviation").stdout
    assert "method" in cli("test", "a.csv", "b.csv", "--option", "method=1", code=2).stderr


def test_a_study_gets_the_trials_that_its_level_needs(cli):
    study = small_study(methods=["t_p"], rules="level", trials=40, risk={"n": 200})
    loose, strict = (run_study(study | {"level": level}).risk["cutoff"][0] for level in (0.02, 0.001))
    assert strict > loose
    for settings in ({"level": 1e-6}, {"calibration": 10}, {"resamples": 10, "rules": "own"}):
        with pytest.raises(InputError, match="at least"):
            run_study(study | settings)
    assert "at least 999,999" in cli("plan", "path", "--s", 2, "--trials", 40, "--level", 1e-6, code=2).stderr


@pytest.mark.parametrize(
    "settings", [{"trials": True}, {"seed": "3"}, {"level": "0.1"}, {"risk": {"n": [True]}}], ids=str
)
def test_a_study_refuses_a_value_of_the_wrong_type(settings):
    with pytest.raises(InputError, match="must be a number"):
        run_study(small_study(**settings))


def test_pairing_is_heeded_or_refused():
    x = np.asarray(MODEL.sample(60, 0))
    assert compare(x, x, paired=np.True_, rng=0).data.subjects.tolist() == [*range(60)] * 2
    for settings in ({"paired": 1}, {"paired": np.arange(60)}, {"paired": ""}, {"permute": "no"}, {"rng": "1"}):
        with pytest.raises(InputError):
            compare(x, x, **settings)


@pytest.mark.parametrize(
    "build",
    [
        lambda: Samples(WORDS, 1_000_000),
        lambda: Samples(WORDS.astype(np.int32), 64),
        lambda: Samples(WORDS + np.uint64(4), 2),
        lambda: Samples(WORDS, 64, ("a",)),
        lambda: Batch(WORDS, 64),
        lambda: Batch(WORDS[None], 64).edge_sums(np.array([[0]])),
        lambda: Data((Batch(WORDS[None], 64), Batch(WORDS[None, :, :3], 64))),
        lambda: Data((Batch(WORDS[None], 64),), subjects=np.arange(3)),
        lambda: EdgeSets(np.array([1 * 4 + 4]), 1, 4),
        lambda: EdgeSets(np.array([17]), 1, 4),
        lambda: EdgeSets.of([[(1, 4)]], 4),
        lambda: EdgeSets.of([[(0.5, 1.5)]], 4),
        lambda: Resampling(np.random.default_rng(), 99, 0.05, np.array([0, 7])),
        lambda: Family(MODEL, changed=IsingModel(5, [], 0)),
        lambda: Instance.of_pair(MODEL, "Q"),
    ],
    ids=range(15),
)
def test_constructors_refuse_what_a_kernel_would_trust(build):
    with pytest.raises(InputError):
        build()


def test_models_are_equal_whatever_the_order_of_their_edges():
    first, second = IsingModel(4, CHAIN, [0.1, 0.5, 0.9]), IsingModel(4, CHAIN[::-1], [0.9, 0.5, 0.1])
    assert len({first, second}) == 1
    assert first != second.replace(weights=[0.1, 0.5, 0.9])
    assert edge_moments(first) == pytest.approx(edge_moments(second)[::-1])
    x = OPPOSITE[0]
    assert goodness_of_fit(first, x, rng=0).statistic == pytest.approx(goodness_of_fit(second, x, rng=0).statistic)


def test_a_seed_gives_the_same_graphs_in_every_install():
    cases = {
        "ferromagnet": "rewire",
        "random_tree": "rewire",
        "lattice": "delete",
        "small_world": "mixed",
        "scale_free": "add",
    }
    found = {
        name: [q.fingerprint[:4] for q in build_scenario(build_family(name, p=16), 4, change).alternatives.values()]
        for name, change in cases.items()
    }
    assert found == {
        "ferromagnet": ["1e50", "12cf", "d786"],
        "random_tree": ["76a6", "ea55", "e6b1"],
        "lattice": ["a553", "88b3", "2f7a"],
        "small_world": ["5db6", "f358", "66f3"],
        "scale_free": ["bbcf", "aeae", "f60f"],
    }


def test_a_plan_says_which_rows_it_counts(cli):
    words = "plan", "path", "p=6", "alpha=0.5", "--s", 2, "--trials", 60
    (two,), (one,) = (json.loads(cli(*words, *more, "--json").stdout)["needs"] for more in (["ratio=2"], ["--known"]))
    assert (two["n_first"], one["method"]) == (2 * two["n"], "mixture")
    assert one["n"] < 0.8 * two["n"]
    assert "rows in the second group" in cli(*words, "ratio=2").stdout
    assert "needs two samples" in cli(*words, "--known", "--method", "deviation", code=2).stderr


def test_prevalence_neither_leaves_its_range_nor_contradicts_the_verdict(cli):
    frame = pd.read_csv(DATA / "inputs/clean.csv")
    frame.assign(late=np.repeat([0, 1], [91, 69])).to_csv("data.csv", index=False)
    late = json.loads(cli("test", "data.csv", "--by", "group", "--json").stdout)["prevalence"][-1]
    assert late["change"] < late["high"] == 1
    assert late["adjusted"] > 0
    rng = np.random.default_rng(0)
    for name, share in {"a": 0.3, "b": 0.7}.items():
        np.save(name, rng.random((200, 4)) < share)
    text = cli("test", "a.npy", "b.npy", "--method", "nct", "--resamples", 19).stdout
    assert text.startswith("No evidence that the network differs")
    assert "4 items changed in prevalence" in text


def test_a_large_reference_is_fitted(cli):
    cli("sample", "path", "p=200", "alpha=0.3", "--n", 200)
    words = "--reference", "samples/edges.csv", "--coding", "pm1", "--resamples", 19, "--json"
    assert len(json.loads(cli("test", "samples/samples.csv", *words).stdout)["variables"]) == 200


def test_a_failing_cutoff_takes_only_its_own_rule():
    method = one_sample_test(lambda model, x: x.sum(), cutoff=lambda question: time.sleep(30))
    risk = run_study(small_study(methods=[method], time_limit=1, risk={"n": 10})).risk.set_index("rule")["status"]
    assert "time limit" in risk["published"]
    assert risk["level"] == risk["best"] == "ok"


@pytest.mark.parametrize(
    "words", [["list"], ["test", DATA / "inputs/clean.csv", "--by", "group"]], ids=["list", "test"]
)
def test_output_survives_a_windows_redirect(words):
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run(
        [sys.executable, "-m", "isingbench", *words], env=environment, capture_output=True, check=True
    )
    text = done.stdout.decode("cp1252")
    assert "\\u" not in text
    assert words == ["list"] or "sleep – énergie" in text


STUCK = """
import os, pathlib, re, subprocess
from isingbench.methods import one_sample_test

@one_sample_test
def stuck(model, x):
    pathlib.Path("pids.tmp").write_text(f"{os.getpid()} {subprocess.Popen(['sleep', '60']).pid}")
    os.rename("pids.tmp", "pids")
    return re.match("(a+)+b", "a" * 31)  # holds the GIL for a minute or so
"""


def test_nothing_outlives_a_killed_driver(cli):
    Path("stuck.py").write_text(STUCK)
    Path("study.toml").write_text('methods = ["stuck.py:stuck"]\ndatasets = [{use = "path", s = 1}]\nrisk = {n = 9}')
    with subprocess.Popen([sys.executable, "-m", "isingbench", "run", "study.toml", "--jobs", "1"]) as driver:
        while not Path("pids").exists():
            assert driver.poll() is None
            time.sleep(0.05)
        orphans = [psutil.Process(int(pid)) for pid in Path("pids").read_text().split()]
        time.sleep(0.2)
        driver.send_signal(signal.SIGKILL)
    alive = psutil.wait_procs(orphans, timeout=5)[1]
    assert [each for each in alive if each.status() != psutil.STATUS_ZOMBIE] == []
