import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from oracles import small_study

from isingbench.bench import run_study
from isingbench.bench.timing_cases import fixed_seed_risk, timing_cases
from isingbench.methods import one_sample_test

EXAMPLE = Path(__file__).parents[2] / "methods/example_plugin"


def test_speed_charges_a_method_for_its_own_time_and_memory(tmp_path):
    @one_sample_test
    def heavy(model, x):
        time.sleep(0.01)
        assert os.environ["OPENBLAS_NUM_THREADS"] == "1"
        return np.ones(2**20).sum() * 0 - (x[:, model.edges[:, 0]] * x[:, model.edges[:, 1]]).sum()

    study = small_study(methods=["t_p", heavy], trials=20, rules="best", risk={"n": 200}, speed={"n": [50]})
    results = run_study(study, tmp_path)
    speed = results.speed.set_index("method")
    assert (
        0.01 <= speed.loc["heavy", "seconds_low"] <= speed.loc["heavy", "seconds"] <= speed.loc["heavy", "seconds_high"]
    )
    assert speed.loc["t_p", "peak_bytes"] < 10**5 < 8 * 2**20 <= speed.loc["heavy", "peak_bytes"]
    assert set(speed["threads"]) == {1}
    assert results.risk["seconds"].notna().all()
    drawn = "".join(path.read_text("utf-8") for path in tmp_path.glob("figures/time-*.svg"))
    assert "ms to reach risk 0.25" in drawn
    assert "peak MB" in drawn


def test_timing_cases_run_and_fixed_seed_risk_is_fixed():
    assert timing_cases()["sample ferromagnet"]()().shape == (4096, 100)
    assert fixed_seed_risk("t_p") == fixed_seed_risk("t_p") == pytest.approx(0.64, abs=0.17)


def test_the_example_plugin_appears_everywhere_once_installed(tmp_path):
    install = ["-m", "pip", "install", "-q", "--no-build-isolation", "--target", tmp_path / "site", EXAMPLE]
    subprocess.run([sys.executable, *install], check=True, capture_output=True)
    script = """
from isingbench.bench import run_study
from isingbench.bench.timing_cases import timing_cases
from isingbench.methods import METHODS
study = {"trials": 30, "rules": "best", "methods": ["correlation_gap"], "risk": {"n": 900}}
risk = run_study(study | {"datasets": [{"use": "path", "p": 8, "alpha": 0.6, "s": 2}]}).risk["risk"][0]
print(METHODS.names()[-1], sum("correlation_gap" in case for case in timing_cases()), risk)
"""
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    found = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True, check=True)
    assert found.stdout.split() == ["correlation_gap", "2", "0.0"]
