import shlex

import pandas as pd
import pytest

PLUGINS = """
import ctypes, os, sys, time
import numpy as np
from isingbench.methods import one_sample_test

@one_sample_test
def good(model, x):
    print("plugins may print")
    return -(x[:, model.edges[:, 0]] * x[:, model.edges[:, 1]]).sum()

@one_sample_test
def raises(model, x):
    raise KeyError("<b>oops</b>")

@one_sample_test
def undefined(model, x):
    return np.nan

@one_sample_test
def shape(model, x):
    return x

@one_sample_test
def sleeps(model, x):
    time.sleep(10**6)

@one_sample_test
def exits(model, x):
    os._exit(3)

@one_sample_test
def crashes(model, x):
    ctypes.string_at(0)

@one_sample_test
def quits(model, x):
    sys.exit()

@one_sample_test
def sometimes(model, x):
    return 1 / int(x[:4, 0].sum() - 4)

@one_sample_test
def once(model, x):
    os.stat("ready")
    return 0
"""
ERRORS = {
    "raises": "KeyError",
    "undefined": "returned NaN",
    "shape": "shape (30, 8)",
    "sleeps": "time limit of 1 s",
    "exits": "exit code 3",
    "crashes": "Segmentation fault",
    "quits": "SystemExit",
}


@pytest.fixture
def run(cli, tmp_path):
    (tmp_path / "mine.py").write_text(PLUGINS)

    def run(names, out, code, *options):
        methods = [f"mine.py:{name}" for name in names]
        study = f"trials = 40\ntime_limit = 1\nmethods = {methods}\nrisk = {{n = 30}}\n"
        study += '[[datasets]]\nuse = "path"\np = 8\ns = 2'
        (tmp_path / "study.toml").write_text(study)
        output = cli("run", "study.toml", "--out", out, *options, code=code).output
        return pd.read_csv(tmp_path / out / "risk.csv").query("rule != 'published'").set_index(
            ["method", "rule"]
        ), output

    return run


def test_bad_plugins_fail_their_own_cells_only(run, tmp_path):
    alone, _ = run(["good"], "alone", 0)
    mixed, output = run([*ERRORS, "good"], "mixed", 1)
    pd.testing.assert_frame_equal(mixed.loc["good"], alone.loc["good"], check_dtype=False)
    failures = pd.read_csv(tmp_path / "mixed/failures.csv").set_index("method")
    page = (tmp_path / "mixed/index.html").read_text("utf-8")
    for name, error in ERRORS.items():
        assert all(status.startswith("failed: ") and error in status for status in mixed.loc[name, "status"])
        assert mixed.loc[name, "risk"].isna().all()
        assert f"Failed: {name}" in output
        assert error in page
    for name in ("raises", "sleeps", "crashes"):
        assert f"in {name}" in failures.loc[name, "traceback"]
    assert "<b>oops" not in page


def test_a_rare_failure_names_its_trial_and_replays(run, cli, tmp_path):
    found = []
    for jobs in (1, 3):
        run(["sometimes"], f"out{jobs}", 1, "--jobs", jobs)
        found.append(pd.read_csv(tmp_path / f"out{jobs}/failures.csv").iloc[0])
    assert found[0]["trial"] == found[1]["trial"] > 0
    command = shlex.split(found[0]["replay"])[1:]
    assert "ZeroDivisionError" in cli(*command, code=1).output
    (tmp_path / "mine.py").write_text(PLUGINS.replace("- 4)", "- 3)"))
    assert "The score is 1." in cli(*command).output


def test_a_failure_is_tried_again(run, tmp_path):
    run(["once"], "out", 1)
    (tmp_path / "ready").touch()
    assert set(run(["once"], "out", 0)[0]["status"]) == {"ok"}
    assert not list((tmp_path / "out").glob("failures*/*")) + list((tmp_path / "out").glob("failures.csv"))


def test_check_names_what_is_wrong(run, cli):
    assert cli("check", "mine.py:good").stdout.count("ok ") == 6
    assert (
        "FAILED  output form: ContractError: undefined returned NaN" in cli("check", "mine.py:undefined", code=1).stdout
    )
    assert "exit code 3" in cli("check", "mine.py:exits", code=1).stdout
    assert "Did you mean 'good'" in cli("check", "mine.py:god", code=2).output
