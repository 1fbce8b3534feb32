import json

import numpy as np
import pandas as pd
import pytest
from oracles import DATA, edge_set, small_study

from isingbench.bench import run_study
from isingbench.bench.study import bundled_studies
from isingbench.datasets import DATASETS
from isingbench.methods import METHODS, compare

INPUTS = DATA / "inputs"
CLEAN = ("test", INPUTS / "clean.csv", "--by", "group")


def test_list_names_everything(cli):
    listed = {line.split()[0] for line in cli("list").output.splitlines() if line}
    assert {*METHODS.names(), *DATASETS.names(), *bundled_studies(), "fitted"} <= listed


def test_a_sample_goes_back_in_as_data_and_as_a_reference(cli):
    words = "sample", "two_group_tree", "p=9", "--alpha", ".5", "--n", 1501, "--s", 2
    cli(*words)
    assert "--force" in cli(*words, code=2).output
    assert pd.read_csv("samples/samples.csv").shape == (3002, 9)
    truth = {frozenset(pair) for pair in pd.read_csv("samples/difference.csv").to_numpy()}
    reference = "--reference", "samples/edges.csv", "--coding", "pm1", "--resamples", 199
    for against in (["samples/samples.csv"], reference):
        found = json.loads(cli("test", "samples/changed_samples.csv", *against, "--json").stdout)
        assert {frozenset([e["source"], e["target"]]) for e in found["edges"] if e["selected"]} == truth
        assert sum(item["selected"] for item in found["prevalence"]) > 3
    assert "No evidence" in cli("test", "samples/samples.csv", *reference, "--level", 0.01, "--out", "page").stdout


def test_a_sample_keeps_the_sign_of_a_shift_and_needs_no_change(cli):
    cli("sample", "path", "p=9", "shift=+0.5", "--n", 5)
    assert pd.read_csv("samples/changed_edges.csv").query("source == target")["weight"].tolist() == [0.5] * 9
    assert pd.read_csv("samples/difference.csv").empty


def test_the_verdict_names_the_removed_edge(cli):
    text = cli(*CLEAN).stdout
    assert text.startswith("The network differs between before and after")
    assert "Monte Carlo error; 999 resamples, seed 0" in text
    found = json.loads(cli(*CLEAN, "--json").stdout)
    assert (found["method"], found["n"], len(found["variables"])) == ("pooled_score", [90, 70], 5)
    assert [(e["source"], e["target"], e["high"] < 0) for e in found["edges"] if e["selected"]] == [
        ("sleep", "énergie", True)
    ]
    frame = pd.read_csv(INPUTS / "clean.csv").drop(columns="group")
    in_python = compare(frame[:90], frame[90:], rng=0)
    assert (in_python.statistic, in_python.pvalue) == (found["statistic"], found["pvalue"])


@pytest.mark.parametrize("method", [name for name in METHODS.names() if METHODS.find(name).takes != "model"])
def test_rare_and_constant_items_give_a_finite_result(cli, method):
    words = ("test", INPUTS / "runs_rare_item.csv", "--by", "group", "--method", method, "--resamples", 99, "--json")
    found = json.loads(cli(*words).stdout, parse_constant=pytest.fail)
    assert 0 < found["pvalue"] <= 1
    assert "Constant, so it says nothing about edges: never." in found["notes"]


@pytest.mark.parametrize(
    ("words", "named"),
    [
        (["refuse_third_value.csv", "--by", "group"], ["'mood'", "line 18", "value 2"]),
        (["refuse_ragged.csv", "--by", "group"], ["line 161"]),
        (["pair_first.csv", "refuse_adjacency.csv"], ["looks like a network", "--reference"]),
        (["pair_first.csv", "refuse_renamed_column.csv"], ["'focus'", "'attention'"]),
        (["pair_first.csv", "--reference", "refuse_adjacency.csv"], ["--weight"]),
        (["clean.csv"], ["--by"]),
        (["clean.csv", "--by", "grup"], ["Did you mean 'group'"]),
        (["absent.csv", "--by", "group"], ["no file"]),
        (["clean.csv", "--by", "group", "--method", "t_p"], ["--reference"]),
        (["clean.csv", "--by", "group", "--option", "fields=false"], ["Unknown option"]),
    ],
    ids=str,
)
def test_bad_input_exits_2_and_names_the_cause(cli, words, named):
    message = cli("test", *(INPUTS / word if word.endswith(".csv") else word for word in words), code=2).stderr
    assert [part for part in named if part not in message] == []


def test_a_page_never_overwrites_someone_elses_file(cli, tmp_path):
    cli(*CLEAN, "--out", "page")
    cli(*CLEAN, "--out", "page")
    (tmp_path / "edges.csv").write_text("mine")
    assert "overwritten" in cli(*CLEAN, "--out", ".", code=2).stderr


def test_paired_files_match_subjects_by_name(cli):
    frame = pd.read_csv(INPUTS / "pair_first.csv").assign(id=[f"s{i}" for i in range(90)])
    frame.to_csv("before.csv", index=False)
    frame[::-1].to_csv("after.csv", index=False)
    found = json.loads(cli("test", "before.csv", "after.csv", "--paired", "id", "--json").stdout)
    assert found["pvalue"] == 1  # every swap leaves the data as they are


def test_a_plan_gives_the_rows_at_which_the_test_has_that_power(cli):
    from isingbench.datasets import build_family, build_scenario

    words = "plan", "path", "p=8", "alpha=0.4", "--s", 2, "--trials", 300, "--json"
    found = json.loads(cli(*words).stdout)
    (need,) = found["needs"]
    assert need["n_low"] <= need["n"] <= need["n_high"]
    assert found["curve"][0]["power"] < 0.6 < 0.85 < found["curve"][-1]["power"]
    scenario = build_scenario(build_family("path", p=8, alpha=0.4), 2)
    pairs = [
        (scenario.model.sample(need["n"], t), scenario.alternatives["random"].sample(need["n"], 999 + t))
        for t in range(200)
    ]
    assert np.mean([compare(*pair, rng=0, resamples=199).pvalue <= 0.05 for pair in pairs]) == pytest.approx(
        0.8, abs=0.15
    )


def test_a_fitted_model_serves_plans_and_studies(cli):
    from scipy import stats

    from isingbench.datasets import Family, build_family, build_scenario

    cli("sample", "random_tree", "p=7", "alpha=0.5", "--n", 3000)
    truth = pd.read_csv("samples/edges.csv")[["source", "target"]].map(lambda name: name[1:]).to_numpy()
    model = build_family("fitted", file="samples/samples.csv").model
    assert edge_set(model.edges[model.weights > 0.3]) == edge_set(truth)
    text = cli("plan", "samples/samples.csv", "--s", 2, "--trials", 60, "--method", "deviation").stdout
    assert "Fitted a network to 3000 rows" in text
    assert "rows per group" in text
    dataset = {"use": "fitted", "file": "samples/samples.csv", "s": 2, "alternatives": "random"}
    study = small_study(datasets=[dataset], methods=["t_p"], rules="best", trials=4000, risk={"n": 20})
    changed = build_scenario(Family(model), 2, alternatives=["random"]).truth
    rows = (np.asarray(each.sample(80_000, rng=1)) for each in (model, changed))
    agreement = [(x[:, model.edges].prod(axis=2) @ np.sign(model.weights)).reshape(-1, 20).sum(axis=1) for x in rows]
    least_risk = 1 - stats.ks_2samp(*agreement).statistic
    assert run_study(study).risk["risk"].item() == pytest.approx(least_risk, abs=4 * np.sqrt(2 * least_risk / 4000))
