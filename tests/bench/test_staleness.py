"""A stored result is reused only while the code that made it would make it again."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest
from oracles import small_study

import isingbench
from isingbench.bench import run_study

HEAD = "import os, pathlib\nfrom isingbench.methods import one_sample_test\n"
PATH = {"use": "path", "p": 6, "s": 2, "alternatives": "random"}


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def plugin(score, imports="", inside="pass"):
    return f"{HEAD}{imports}\n@one_sample_test\ndef score(model, x):\n    {inside}\n    return {score}\n"


def cutoffs(*methods, **settings):
    """Each method's score, as these plugins give the same one in every trial."""
    entries = [{"use": use, "label": str(at)} for at, use in enumerate(methods)]
    study = small_study(methods=entries, trials=20, rules="level", datasets=[PATH], risk={"n": 10})
    return run_study(study, "out", jobs=1, draw=False, **settings).risk["cutoff"].tolist()


def stored_trials():
    with closing(sqlite3.connect("out/store.sqlite")) as store:
        return store.execute("SELECT sum(stop - start) FROM outcomes").fetchone()[0]


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))


def test_a_plugin_runs_again_when_anything_that_it_reads_has_changed(monkeypatch, capsys):
    def values(value):
        write({"value.txt": f"{value}", "lab/__init__.py": f"VALUE = {value}", "beside.py": f"VALUE = {value}"})
        monkeypatch.setenv("VALUE", str(value))
        return cutoffs("file.py:score", "environment.py:score", "lab.inner:score", "late.py:score")

    write(
        {
            "file.py": plugin("float(pathlib.Path('value.txt').read_text())"),
            "environment.py": plugin("float(os.environ['VALUE'])"),
            "lab/inner.py": plugin("sys.modules['lab'].VALUE", "import sys"),
            "late.py": plugin("__import__('beside').VALUE"),
        }
    )
    assert values(1) == [1] * 4
    before = stored_trials()
    assert values(2) == [2] * 4
    assert "no longer gives its stored results" in capsys.readouterr().err
    assert stored_trials() >= 2 * before  # the old ones are kept


def test_a_metric_and_a_published_cutoff_that_read_a_file_follow_it():
    read = "float(pathlib.Path('value.txt').read_text())"
    metric = (
        f"from isingbench.bench import metric\n@metric\ndef mine(findings, instance):\n    return {{'mine': {read}}}\n"
    )
    cutoff = f"@one_sample_test(cutoff=lambda question: {read})\ndef score(model, x):\n    return 0\n"
    write({"mine.py": HEAD + metric + cutoff})
    study = small_study(methods=["chow_liu", "mine.py:score"], rules="published", datasets=[PATH], risk={"n": 10})
    for value in (3, 4):
        write({"value.txt": str(value)})
        results = run_study(study | {"recovery": {"n": 10, "metrics": ["mine.py:mine"]}}, "out", 1, draw=False)
        assert (results.recovery["mine"][0], results.risk["cutoff"][1]) == (value, value)


def test_fresh_runs_everything_again_and_keeps_the_old():
    first, before = cutoffs("t_p"), stored_trials()
    assert cutoffs("t_p", fresh=True) == cutoffs("t_p") == first
    assert stored_trials() == 2 * before


def test_plugins_with_like_names_stay_apart():
    write({"twins/__init__.py": "from twins import good, bad", "twins/good.py": plugin(1), "twins/bad.py": plugin(2)})
    for version in (3, 4):
        write({f"v{version}/helper.py": f"VALUE = {version}"})
        write({f"v{version}/mine.py": plugin("helper.VALUE", "import helper")})
        write({f"v{version}/lazy.py": plugin("helper.VALUE", inside="import helper")})
    files = [f"v{version}/{name}.py:score" for name in ("mine", "lazy") for version in (3, 4)]
    assert cutoffs("twins.good:score", "twins.bad:score", *files) == [1, 2, 3, 4, 3, 4]


def test_a_dataset_follows_its_helper_within_one_process():
    from isingbench.datasets import build_family

    source = "from isingbench.datasets import *\nimport sizes\n"
    source += "@dataset\ndef mine():\n    return IsingModel(sizes.P, [], 0)\n"
    for p in (3, 4):
        write({"mine.py": source, "sizes.py": f"P = {p}"})
        assert build_family("mine.py:mine").model.p == p


def test_a_plugin_may_cache_and_use_a_pool(cli):
    helper = "import functools, multiprocessing\n@functools.cache\ndef sign():\n    return -1\n"
    helper += "def total(x):\n    return x.sum()\n"
    inside = "with multiprocessing.Pool(1) as pool: (agree,) = pool.map(total, [x[:, model.edges].prod(2)])"
    write({"mine.py": plugin("sign() * agree", helper, inside)})
    assert "FAILED" not in cli("check", "mine.py:score").stdout


def test_a_random_method_may_answer_otherwise_when_nodes_are_renumbered():
    from isingbench.methods import two_sample_test
    from isingbench.methods.checks import CheckFailed, node_order

    @two_sample_test
    def some_columns(first, second, rng):
        chosen = rng.choice(first.shape[1], 8, replace=False)
        return abs(first.T @ first - second.T @ second)[chosen][:, chosen].sum()

    node_order(some_columns)
    with pytest.raises(CheckFailed):
        node_order(two_sample_test(lambda a, b, rng: abs(a[:, 6] @ a[:, 4] - b[:, 6] @ b[:, 4]) + rng.random()))


@pytest.fixture
def other_install(tmp_path):
    """Runs code in a copy of the package, after one edit to it."""
    for root in reversed(list(isingbench.__path__)):
        shutil.copytree(root, "copy/isingbench", dirs_exist_ok=True, ignore=shutil.ignore_patterns("__pycache__"))

    def run(code, path=None, old="", new=""):
        if path:
            file = Path("copy/isingbench", path)
            assert old in file.read_text("utf-8")
            file.write_text(file.read_text("utf-8").replace(old, new, 1), "utf-8")
        environment = os.environ | {"PYTHONPATH": str(tmp_path / "copy"), "PYTHONDONTWRITEBYTECODE": "1"}
        return subprocess.run(
            [sys.executable, "-c", code], env=environment, capture_output=True, text=True, check=True
        ).stdout

    return run


def test_a_key_covers_the_code_of_a_trial_and_no_more(other_install):
    code = """
from pathlib import Path
from isingbench.bench.engine.shipping import pickled
from isingbench.bench.engine.trials import result_key
from isingbench.methods import METHODS
print(result_key(pickled(METHODS, "t_p", {}, Path())[1].digest))
"""
    first = other_install(code)
    for path in ("datasets/reading/in_memory.py", "methods/builtin/kliep.py", "methods/solvers/edge_changes.py"):
        other_install("", path, new="# edited\n")
    assert other_install(code) == first
    assert other_install(code, "datasets/samplers/forests.py", new="# edited\n") != first


def test_compiled_kernels_follow_the_files_that_they_call(other_install):
    code = "from isingbench.datasets import IsingModel; print(IsingModel(2, [], 0).sample(64, 0).words)"
    assert other_install(code) != other_install(
        code, "datasets/_support/lanes.py", "0x9E3779B97F4A7C15", "0x9E3779B97F4A7C17"
    )


def test_a_worker_with_any_other_code_is_refused(other_install):
    from isingbench.datasets._support.own_code import INSTALL_DIGEST

    code = f"""
from isingbench.bench.engine.pools import _run_on_worker
try:
    _run_on_worker(None, 1, {INSTALL_DIGEST!r}, "")
except ValueError as error:
    print(error)
"""
    assert "another version" in other_install(code, "methods/builtin/t_p.py", "/ -x.n", "/ x.n")


def test_folders_on_other_graphs_are_not_ranked_as_one_scenario(cli):
    tree = {"use": "random_tree", "p": 9, "s": 2}
    runs = {"a": (0, "t_p", tree), "b": (1, "mixture", tree), "c": (0, "divergence", tree)}
    runs["d"] = (0, "chow_liu", tree | {"alternatives": "random"})
    for folder, (seed, method, dataset) in runs.items():
        run_study(small_study(seed=seed, methods=[method], datasets=[dataset], rules="level"), folder, draw=False)
    cli("report", *runs, "--out", "all")
    names = pd.read_csv("all/risk.csv").groupby("method")["dataset"].first()
    assert names["t_p"] == names["divergence"] == "random_tree"
    assert names["mixture"] == "random_tree [seed 1]"
    assert names["chow_liu"].startswith("random_tree [graphs ")
