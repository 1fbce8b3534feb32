"""No command changes a file that isingbench did not write."""

import errno
import json
import random
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from click.testing import CliRunner
from oracles import DATA, small_study

from isingbench.bench import run_study
from isingbench.bench.commands import main
from isingbench.datasets import InputError

STUDY = 'trials = 20\nrules = "level"\nmethods = ["t_p"]\ndatasets = [{use = "path", p = 5, s = 1}]\nrisk = {n = 20}\n'
NAMES = [
    *("index.html", "leaderboard.tex", "risk.csv", "speed.csv", "run.json", "store.sqlite", ".lock", "edges.csv"),
    *("samples.csv", "difference.csv", "verdict.json", "network-first.pdf", "figures/.drawn.json", "figures/mine.pdf"),
    *("failures/0123456789ab.trial", "failures/mine.trial", ".risk.csv.partial"),
]


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.parametrize("seed", range(3))
def test_no_sequence_of_commands_changes_a_users_file(cli, seed):
    rng, mine, outcomes = random.Random(seed), {}, set()
    Path("study.toml").write_text(STUDY)
    commands = [
        ["run", "study.toml", "--jobs", "1"],
        ["report", str(DATA / "format_1")],
        ["sample", "path", "p=4", "--n", "5", "--force"],
        ["sample", "path", "p=4", "--n", "5", "--s", "1", "--force"],
        ["test", str(DATA / "inputs/clean.csv"), "--by", "group", "--resamples", "19"],
    ]
    for step in range(24):
        folder = Path(rng.choice("abc"))
        if step % 3 == 2:  # a file of the user's own, or their edit of one of ours
            ours = [path for path in contents(folder) if ".isingbench" not in path.parts]
            path = rng.choice(ours) if ours and rng.random() < 0.5 else folder / rng.choice(NAMES)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(mine.setdefault(path, rng.choice([b"my own", b'{"format": "mine"}'])))
        outcomes.add(
            CliRunner().invoke(main, [*rng.choice(commands), "--out", str(folder)], catch_exceptions=False).exit_code
        )
        assert {path: path.read_bytes() for path in mine} == mine
    assert outcomes == {0, 2}


@pytest.mark.parametrize("name", ["leaderboard.tex", "speed.csv", "run.json", "figures", "figures/risk-01-path.svg"])
@pytest.mark.parametrize("beside", [".lock", "store.sqlite"])
def test_a_file_in_the_way_is_a_refusal_before_any_work(tmp_path, name, beside):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text(json.dumps({"format": "another program's"}))
    (tmp_path / beside).touch()
    before = contents(tmp_path)
    with pytest.raises(InputError, match=f"{Path(name).name}|store.sqlite"):
        run_study(small_study(), tmp_path)
    assert contents(tmp_path) == before


def test_someone_elses_database_gains_no_tables(tmp_path):
    with closing(sqlite3.connect(tmp_path / "store.sqlite")) as theirs:
        theirs.execute("CREATE TABLE orders (id)")
    before = contents(tmp_path)
    with pytest.raises(InputError, match="sqlite is not from a study"):
        run_study(small_study(), tmp_path)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("released", [True, False])
def test_a_report_does_not_replace_a_copy_of_other_results(cli, released):
    if released:
        shutil.copytree(DATA / "format_1", "copy")
    else:
        run_study(small_study(), "copy", draw=False)
    Path("copy/store.sqlite").unlink()
    run_study(small_study(methods=["mixture"]), "other", draw=False)
    before = contents("copy")
    assert "would be overwritten" in cli("report", "other", "--out", "copy", code=2).stderr
    assert contents("copy") == before


def test_an_edited_table_and_a_link_are_the_users(cli):
    run_study(small_study(), "out", draw=False)
    with Path("out/risk.csv").open("a") as table:
        table.write("my remark\n")
    with pytest.raises(InputError, match="csv was changed after"):
        run_study(small_study(), "out")
    Path("samples").mkdir()
    Path("samples/edges.csv").symlink_to("nowhere")
    cli("sample", "path", "--force", code=2)
    assert Path("samples/edges.csv").is_symlink()


def test_a_file_system_without_locks_is_named(tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr("fcntl.flock", refuse)
    with pytest.raises(InputError, match="offers no locks"):
        run_study(small_study(), tmp_path)
