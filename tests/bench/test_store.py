import random
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pandas as pd
import pytest
from oracles import DATA, small_study

from isingbench.bench import run_study
from isingbench.datasets import InputError

COUNTING = """
import time
from pathlib import Path
from isingbench.methods import one_sample_test
from {name}_helper import SCALE

@one_sample_test
def {name}(model, x):
    time.sleep({seconds})
    with Path(__file__).with_suffix(".calls").open("a") as log:
        log.write(".")
    return -SCALE * (x[:, model.edges[:, 0]] * x[:, model.edges[:, 1]]).sum()
"""
STUDY = """
trials = 150
rules = ["level"]
methods = ["t_p", "slow.py:slow"]
datasets = [{ use = "path", p = 12, alpha = 0.4, s = [2, 4] }]
risk = { n = [20, 60] }
"""


def write_plugin(folder, name, seconds=0):
    (folder / f"{name}.py").write_text(COUNTING.format(name=name, seconds=seconds))
    (folder / f"{name}_helper.py").write_text("SCALE = 1\n")
    return f"{folder / name}.py:{name}"


def new_calls(folder, name):
    log = folder / f"{name}.calls"
    count = len(log.read_text()) if log.exists() else 0
    log.unlink(missing_ok=True)
    return count


def test_a_rerun_does_only_what_is_missing(tmp_path):
    one, two = (write_plugin(tmp_path, name) for name in ("one", "two"))
    scenario = {"use": "path", "p": 9, "s": 2, "alternatives": "random"}

    def calls(methods, trials=20, n=(10,)):
        study = small_study(methods=methods, trials=trials, rules="level", datasets=[scenario], risk={"n": n})
        results = run_study(study, tmp_path / "out", draw=False)
        assert set(results.risk["status"]) == {"ok"}
        return new_calls(tmp_path, "one"), new_calls(tmp_path, "two")

    def about(*counts):
        """Besides these, 8 stored trials and 1 in 25 of the 75 may run again as a check."""
        return tuple(pytest.approx(count + 5.5, abs=5.5) for count in counts)

    assert calls([one]) == (60, 0)  # a null to calibrate on, a null to measure on, and an alternative
    assert calls([one]) == about(0, 0)
    assert calls([one, two]) == about(0, 60)
    assert calls([one, two], trials=25) == about(15, 15)
    assert calls([one, two], n=(10, 30)) == about(60, 60)
    (tmp_path / "one.py").write_text((tmp_path / "one.py").read_text().replace("-SCALE", "+SCALE"))
    assert calls([one, two]) == about(60, 0)
    (tmp_path / "two_helper.py").write_text("SCALE = 0\n")
    assert calls([one, two]) == about(0, 60)
    assert pd.read_csv(tmp_path / "out/risk.csv").query("method == 'two'")["cutoff"].tolist() == [0]


def test_an_object_is_stored_under_what_it_holds(tmp_path):
    from isingbench.methods import one_sample_test

    def cutoff(value):
        method = one_sample_test(lambda model, x: value)
        return run_study(small_study(methods=[method], rules="level"), tmp_path, draw=False).risk["cutoff"][0]

    assert [cutoff(1.0), cutoff(2.0), cutoff(1.0)] == [1, 2, 1]


def start(folder, out, **options):
    command = [sys.executable, "-m", "isingbench", "run", "study.toml", "--out", out]
    return subprocess.Popen(
        command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, **options
    )


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    write_plugin(folder, "slow", seconds=0.002)
    (folder / "study.toml").write_text(STUDY)
    run_study(folder / "study.toml", folder / "whole", draw=False)
    return folder, new_calls(folder, "slow")


def wait_for_calls(folder, count):
    deadline = time.monotonic() + 120
    while not (folder / "slow.calls").exists() or (folder / "slow.calls").stat().st_size < count:
        assert time.monotonic() < deadline
        time.sleep(0.02)


def assert_finishes_the_same(folder, out):
    run_study(folder / "study.toml", folder / out, draw=False)
    assert (folder / out / "risk.csv").read_bytes() == (folder / "whole/risk.csv").read_bytes()


def test_kills_and_ctrl_c_lose_little_and_change_nothing(finished):
    folder, total = finished
    rng = random.Random(0)
    for stop, code in [(signal.SIGKILL, -9), (signal.SIGKILL, -9), (signal.SIGINT, 130)]:
        with start(folder, "killed", preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
            wait_for_calls(folder, rng.randint(total // 6, total // 4))
            process.send_signal(stop)
            assert process.wait(10) == code
        time.sleep(0.3)
        new_calls(folder, "slow")
    time.sleep(0.3)
    assert new_calls(folder, "slow") == 0  # no worker outlives its driver
    assert_finishes_the_same(folder, "killed")
    assert 0 < new_calls(folder, "slow") < total


def test_two_runs_on_one_folder_take_turns(finished):
    folder, total = finished
    with start(folder, "shared") as first, start(folder, "shared") as second:
        assert (first.wait(120), second.wait(120)) == (0, 0)
    assert_finishes_the_same(folder, "shared")
    assert total <= new_calls(folder, "slow") <= 1.06 * total  # two reruns each check a few trials


def test_a_full_disk_is_named_and_corrupts_nothing(finished):
    import resource

    folder, _ = finished
    with start(
        folder, "full", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (70_000, 70_000))
    ) as process:
        message = process.communicate(timeout=120)[1]
    assert process.returncode == 2
    assert "Cannot use the store" in message
    assert "Traceback" not in message
    assert_finishes_the_same(folder, "full")
    new_calls(folder, "slow")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_newer_store_is_refused_and_left_untouched(tmp_path, cli):
    run_study(small_study(), tmp_path / "out", draw=False)
    with closing(sqlite3.connect(tmp_path / "out/store.sqlite")) as store:
        store.execute("PRAGMA user_version = 3")
    before = contents(tmp_path)
    with pytest.raises(InputError, match="newer isingbench"):
        run_study(small_study(), tmp_path / "out")
    assert "newer isingbench" in cli("report", "out", code=2).output
    assert contents(tmp_path) == before


@pytest.mark.parametrize("name", ["index.html", "risk.csv", "store.sqlite"])
def test_a_folder_with_someone_elses_files_is_refused(tmp_path, name):
    (tmp_path / name).write_text("my own work, and quite a lot of it " * 9)
    before = contents(tmp_path)
    with pytest.raises(InputError, match=name):
        run_study(small_study(), tmp_path)
    assert contents(tmp_path) == before


def test_a_folder_of_format_1_still_opens(tmp_path, cli):
    from isingbench.bench.engine.store import open_store

    folder = shutil.copytree(DATA / "format_1", tmp_path / "old")
    cli("report", folder)
    assert "chow_liu" in (folder / "index.html").read_text("utf-8")
    with closing(sqlite3.connect(folder / "store.sqlite")) as raw:
        query = "SELECT key FROM streams WHERE description LIKE '%t_p%final calibration%\"n\": 40%'"
        keys = [key for (key,) in raw.execute(query)]
    with open_store(folder) as store:
        quantiles = [sorted(store.load(key, 60, "score"))[57] for key in keys]
    cutoff = pd.read_csv(folder / "risk.csv").query("method == 't_p' and rule == 'level' and n == 40")["cutoff"]
    assert cutoff.item() == pytest.approx(min(quantiles))


def test_a_folder_of_format_1_is_extended_and_its_risks_come_out_the_same(tmp_path):
    folder = shutil.copytree(DATA / "format_1", tmp_path / "old")

    def stored():
        with closing(sqlite3.connect(folder / "store.sqlite")) as store:
            outcomes = set(store.execute("SELECT key, start, stop, records FROM outcomes"))
            return store.execute("PRAGMA user_version").fetchone()[0], outcomes

    old, (version, before) = pd.read_csv(folder / "risk.csv"), stored()
    run_study(small_study(methods=["t_p", "chow_liu", "mixture"], recovery={"n": 40}), folder, draw=False)
    new = pd.read_csv(folder / "risk.csv").query("method != 'mixture'").reset_index()
    pd.testing.assert_frame_equal(new[old.columns], old, atol=1e-7)
    assert (version, stored()[0]) == (1, 2)
    assert before < stored()[1]


def test_a_failed_trial_of_format_1_replays():
    from isingbench.bench.replaying import replay
    from isingbench.methods import one_sample_test

    assert replay(DATA / "format_1.trial")["score"] == pytest.approx([-124 / 30])  # what the release gave
    assert replay(DATA / "format_1.trial", one_sample_test(lambda model, x: len(x)))["score"].tolist() == [30]


def test_a_notebooks_object_is_rerun_when_a_module_that_it_uses_is_reloaded(tmp_path):
    (tmp_path / "helper.py").write_text("def value():\n    return 1\n")
    notebook = f"""
import importlib, pathlib, helper
from isingbench.bench import run_study
from isingbench.methods import one_sample_test
study = {small_study(rules="level")} | {{"methods": [one_sample_test(lambda model, x: helper.value())]}}
print(run_study(study, "out", draw=False).risk["cutoff"][0])
pathlib.Path("helper.py").write_text("def value():\\n    return 22\\n")
importlib.reload(helper)
print(run_study(study, "out", draw=False).risk["cutoff"][0])
"""
    found = subprocess.run([sys.executable, "-c", notebook], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert found.stdout.split() == ["1.0", "22.0"]
