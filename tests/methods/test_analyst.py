"""The analyst's job: from the file as it comes to the tables of a paper."""

import json
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from oracles import DATA, edge_set, most_rejections
from scipy import stats

from isingbench.datasets import InputError, IsingModel
from isingbench.methods import compare

HARDER = DATA / "inputs/harder"
CLEAN = pd.read_csv(DATA / "inputs/clean.csv")
ITEMS = list(CLEAN.columns[1:])
NAMES = list("abcdefgh")
MODEL = IsingModel(8, [(i, i + 1) for i in range(7)], [0.4, -0.3, 0.5, 0.3, 0.4, 0.3, 0.4], -0.2, NAMES)
CHANGED = MODEL.replace(weights=[0.4, -0.3, 0.1, 0.3, 0.4, 0.3, 0.4], fields=0.1)


def frame(model, n, seed):
    return pd.DataFrame(np.asarray(model.sample(n, seed)), columns=NAMES)


def with_gaps(table, share, seed):
    return table.mask(np.random.default_rng(seed).random(table.shape) < share)


def answer(cli, name, *options):
    return json.loads(cli("test", HARDER / name, *options, "--json").stdout)


@pytest.mark.parametrize("gaps", [0, 0.1])
def test_networks_and_strength_are_the_models_own(gaps):
    found = compare(with_gaps(frame(MODEL, 20_000, 0), gaps, 0), with_gaps(frame(CHANGED, 8000, 1), gaps, 1), rng=0)
    for label, model in {"first": MODEL, "second": CHANGED}.items():
        rows = found.networks[found.networks["group"] == label]
        i, j = (rows[end].map(NAMES.index) for end in ("source", "target"))
        truth = model.couplings() + np.diag(model.fields)
        on_01 = 4 * model.couplings() + np.diag(2 * (model.fields - model.couplings().sum(axis=1)))
        assert edge_set(np.column_stack([i, j])) >= edge_set(model.edges)
        assert rows["weight"].to_numpy() == pytest.approx(truth[i, j], abs=0.06)  # four standard errors
        assert rows["weight_01"].to_numpy() == pytest.approx(on_01[i, j], abs=0.3)
    whole = found.strength.iloc[0]
    assert (whole["first"], whole["second"]) == pytest.approx((2.6, 2.2), abs=0.15)
    assert whole["low"] < whole["change"] < whole["high"] < 0
    assert set(found.items.query("selected")["item"]) == {"c", "d"}
    drawn = found.networks.query("kind == 'edge'").pivot(index=["source", "target"], columns="group", values="weight")
    table = found.edges.set_index(["source", "target"])["change"]
    assert (drawn["second"] - drawn["first"]).to_numpy() == pytest.approx(table[drawn.index].to_numpy())


def test_strength_reacts_to_neither_prevalence_nor_size_and_the_bound_holds():
    rare, alarms, covered, held = MODEL.replace(fields=-0.5), 0, 0, 0
    for seed in range(0, 200, 2):
        null = compare(rare.sample(900, seed), MODEL.sample(120, seed + 1), rng=0, resamples=19)
        moved = compare(MODEL.sample(250, seed), CHANGED.sample(250, seed + 1), rng=0, resamples=19)
        alarms += null.strength["pvalue"][0] <= 0.05
        covered += moved.strength["low"][0] <= -0.4 <= moved.strength["high"][0]
        held += moved.bound >= 0.4
    assert max(alarms, 100 - covered, 100 - held) <= most_rejections(100, 0.05)


def test_an_item_is_named_when_none_of_its_edges_is():
    star = IsingModel(14, [(0, leaf) for leaf in range(1, 14)], 0.15 * np.resize([1, -1], 13))
    found = [
        compare(star.sample(400, t), IsingModel(14, [], 0).sample(400, 99 + t), rng=0, resamples=99) for t in range(20)
    ]
    assert sum(each.items["selected"][0] and each.items["item"][0] == 0 for each in found) >= 17
    assert np.median([len(each.changed) for each in found]) <= 2


def test_three_groups_get_one_verdict_and_then_pairs(cli):
    found = answer(cli, "three_groups.csv", "--by", "group", "--out", "page")
    assert found["changed"]
    assert {each["first_group"] + each["second_group"]: each["differs"] for each in found["verdicts"]} == {
        "AB": False,
        "AC": True,
        "BC": True,
    }
    assert compare(pd.read_csv(HARDER / "three_groups.csv"), by="group", rng=0).pvalue == found["pvalue"]
    assert all((edge["adjusted"] <= 0.05) == edge["selected"] for edge in found["edges"])
    graph, rows = (
        nx.read_graphml("page/network-03.graphml"),
        pd.read_csv("page/networks.csv").query("group == 'C' and kind == 'edge'"),
    )
    assert [graph.edges[ends]["weight"] for ends in zip(rows["source"], rows["target"], strict=True)] == pytest.approx(
        rows["weight"].tolist()
    )
    assert compare(HARDER / "three_groups.csv", by="group", method="deviation").verdicts["differs"].tolist() == [
        False,
        True,
        True,
    ]


def test_many_groups_hold_the_level_and_a_slow_drift_is_found():
    def waves(seed, drift):
        models = [MODEL.replace(weights=MODEL.weights * (1 - drift * at), fields=0.1 * at - 0.3) for at in range(6)]
        return compare({at: model.sample(120, 10 * seed + at) for at, model in enumerate(models)}, rng=0, resamples=199)

    assert sum(waves(seed, 0).pvalue <= 0.05 for seed in range(30)) <= most_rejections(30, 0.05)
    drifting = [waves(seed, 0.12) for seed in range(20)]
    by_pairs_alone = sum(15 * each.verdicts["pvalue"].min() <= 0.05 for each in drifting)
    assert sum(each.pvalue <= 0.05 for each in drifting) >= max(10, by_pairs_alone + 1)


def test_a_wave_may_skip_an_item():
    tables = [frame(model, 800, at).assign(wave=at) for at, model in enumerate([MODEL, MODEL, MODEL, CHANGED])]
    found = compare(pd.concat([tables[0].drop(columns="h"), *tables[1:]]), by="wave", rng=0)
    assert found.verdicts["differs"].tolist() == (found.verdicts["second_group"] == "3").tolist()
    assert "h" not in {
        *found.networks.query("group == '0'")["target"],
        *found.edges.query("first_group == '0'")["target"],
    }


@pytest.mark.parametrize(
    ("name", "option"), [("depth.csv", "--adjust=reads"), ("selected_on_total.csv", "--adjust-total")]
)
def test_adjusting_removes_a_change_that_is_not_the_networks(cli, name, option):
    plain, adjusted = (answer(cli, name, "--by", "group", *more) for more in ([], [option]))
    assert (plain["changed"], adjusted["changed"]) == (True, False)
    assert name != "depth.csv" or any("--adjust reads" in note for note in plain["notes"])


def test_a_categorical_covariate_hides_no_real_change():
    def group(model, shares, seed):
        sites = [
            frame(model.replace(fields=field), n, seed + n).assign(site=f"s{field}")
            for field, n in zip((-0.6, 0.6), shares, strict=True)
        ]
        return pd.concat(sites)

    first = group(MODEL, (1500, 1501), 0)
    assert compare(first, group(MODEL, (2700, 300), 0), exclude="site", rng=0).pvalue == 0.001
    assert compare(first, group(MODEL, (2700, 300), 0), adjust="site", rng=0).pvalue > 0.01
    assert edge_set(compare(first, group(CHANGED, (2700, 300), 0), adjust="site", rng=0).changed) == {(2, 3)}
    with pytest.raises(InputError, match="cannot adjust"):
        compare(first, first, "deviation", adjust="site")


def test_incomplete_rows_are_used_without_false_alarms():
    pairs = [
        (with_gaps(frame(MODEL, 300, t), 0.05, t), with_gaps(frame(MODEL.replace(fields=0), 300, 99 + t), 0.15, 99 + t))
        for t in range(60)
    ]
    found = [compare(*pair, rng=0, resamples=39) for pair in pairs]
    assert found[0].n == (300, 300)
    assert sum(each.pvalue <= 0.05 for each in found) <= most_rejections(60, 0.05)
    assert stats.kstest([each.pvalue for each in found], "uniform").pvalue > 1e-4


def test_dropping_incomplete_rows_gives_the_clean_result(cli):
    words = "--by", "group", "--missing", "drop", "--json"
    clean, dropped = (
        json.loads(cli("test", DATA / "inputs" / name, *words).stdout)
        for name in ("clean.csv", "same_with_missing.csv")
    )
    assert (dropped["statistic"], dropped["pvalue"]) == (clean["statistic"], clean["pvalue"])
    assert any(note.startswith("Left out 3 incomplete rows") for note in dropped["notes"])


def test_several_cuts_give_one_adjusted_pvalue():
    found = compare(HARDER / "ratings.csv", by="group", cut=[4, 3], rng=0)
    by_hand = pd.read_csv(HARDER / "ratings.csv").set_index("group") >= 4
    assert found.parts[4].statistic == compare(by_hand.loc["men"], by_hand.loc["women"]).statistic
    assert found.pvalue == pytest.approx(min(1, 2 * found.verdicts["pvalue"].min()))


@pytest.mark.parametrize(
    ("words", "offered"),
    [
        (["ratings.csv", "--by", "group"], "'q0', 'q1', 'q2', 'q3', 'q4', 'q5'.*--cut 4"),
        (["tick_boxes.csv", "--by", "group"], "--blank absent"),
        (["taxa_first.csv", HARDER / "taxa_second.csv"], "--blank absent"),
    ],
)
def test_the_option_that_a_refusal_offers_works(cli, words, offered):
    import re

    assert re.search(offered, cli("test", HARDER / words[0], *words[1:], code=2).stderr, re.DOTALL)
    found = answer(cli, *words, *offered.rpartition("*")[2].split())
    assert words[0] != "tick_boxes.csv" or found["n"] == [100, 100]


def test_samples_in_columns(cli):
    assert (
        "samples seem to be in columns. If so, add --transpose"
        in cli("test", HARDER / "taxa_by_sample.tsv", "--by", "group", code=2).stderr
    )
    CLEAN.rename(index="s{}".format).T.to_csv("turned.csv")
    assert compare("turned.csv", by="group", transpose=True).statistic == compare(CLEAN, by="group").statistic


def test_a_row_with_nothing_ticked_is_a_row(tmp_path):
    for label, rows in CLEAN.groupby("group"):
        rows[ITEMS].replace({0: "", 1: "x"}).to_csv(tmp_path / f"{label}.csv", index=False)
    found = compare(tmp_path / "before.csv", tmp_path / "after.csv", blank="absent")
    assert (found.n, found.statistic) == ((90, 70), compare(CLEAN, by="group").statistic)


def test_edges_named_in_advance_pay_for_themselves_alone():
    groups = frame(MODEL, 200, 0), frame(CHANGED, 200, 1)
    every = compare(*groups, rng=0).edges.set_index(["source", "target"])["pvalue"]
    found = compare(*groups, edges=[("d", "c"), ("A", "h")])
    assert len(found.edges) == 2
    assert found.pvalue == pytest.approx(1 - (1 - min(every["c", "d"], every["a", "h"])) ** 2)
    with pytest.raises(InputError, match="Unknown item 'z'"):
        compare(*groups, edges=[("a", "z")])


def test_repeated_ids_are_noticed():
    notes = compare(CLEAN.assign(person=[*range(90), *range(70)]), by="group", resamples=19).notes
    assert any("--paired person" in note for note in notes)


def test_each_format_gives_the_clean_result(tmp_path):
    import pyreadstat
    import rdata

    clean = CLEAN.rename(columns={"énergie": "energy"})
    extra = pd.DataFrame([[1, 9, 1, 1, 2, 2]], columns=clean.columns)
    coded = pd.concat([(2 - clean.iloc[:, 1:]).assign(group=np.repeat([1, 2], [90, 70])), extra]).astype(float)
    labels = {name: {1: "Yes", 2: "No", 9: "Lost"} for name in clean.columns[1:]} | {
        "group": {1: "Spring", 2: "Autumn"}
    }
    pyreadstat.write_sav(coded, tmp_path / "a.sav", variable_value_labels=labels, missing_ranges={"sleep": [9]})
    pyreadstat.write_dta(coded.replace(9, np.nan), tmp_path / "a.dta", variable_value_labels=labels)
    pyreadstat.write_xport(clean, tmp_path / "a.xpt")
    rdata.write_rds(tmp_path / "a.rds", clean.astype({"group": "category", "mood": bool}))
    clean.to_feather(tmp_path / "a.feather")
    clean.to_csv(tmp_path / "a.csv.gz", index=False)
    header, rows = clean.to_csv(index=False).split("\n", 1)
    questions = ",".join(f"How often: {name}?" for name in clean), ",".join(f"{{ImportId:QID{at}}}" for at in range(6))
    Path(tmp_path / "a.csv").write_text("\n".join([header, *questions, rows]))
    expected = compare(clean, by="group", rng=0).edges
    for path in tmp_path.iterdir():
        pd.testing.assert_frame_equal(compare(path, by="group", missing="drop", rng=0).edges, expected, obj=path.name)


def test_a_few_clusters_give_no_false_prevalences():
    def cages(seed):
        rng = np.random.default_rng(seed)
        rows = rng.random((200, 6)) < np.repeat(rng.uniform(0.2, 0.8, (10, 6)), 20, axis=0)
        ids = [f"{kind}{cage}" for kind in ("WT", "KO") for cage in np.repeat(range(5), 20)]
        return pd.DataFrame(rows).add_prefix("q").assign(cage=ids, group=np.repeat(["WT", "KO"], 100))

    found = [compare(cages(seed), by="group", paired="cage", resamples=19, rng=0) for seed in range(40)]
    assert sum(each.prevalence["selected"].any() for each in found) <= most_rejections(40, 0.05)
    with pytest.raises(InputError, match="only 3 subjects"):
        compare(CLEAN.assign(site=np.arange(160) % 3), by="group", paired="site")


def ratings(least, most):
    values = np.random.default_rng(0).integers(least, most + 1, (400, 4))
    return pd.DataFrame(values, columns=list("abcd")).assign(group=np.repeat(["x", "y"], 200))


@pytest.mark.parametrize(
    ("least", "most", "code"), [(1, 7, 9), (1, 6, 8), (1, 5, -1), (0, 3, -1), (0, 10, 99), (0, 60, "TNTC")]
)
def test_a_code_beside_a_scale_is_not_cut(least, most, code):
    table = ratings(least, most).astype({"b": object})
    assert compare(table, by="group", cut=3, resamples=19).data.p == 4
    table.loc[300:330, "b"] = code
    with pytest.raises(InputError, match=f"(?s)'b' has the value {code} .*--na"):
        compare(table, by="group", cut=3)
    assert compare(table, by="group", cut=3, na=code, resamples=19).data.gaps.sum() == 31


@pytest.mark.parametrize(
    ("table", "settings", "message"),
    [
        (ratings(1, 6), {"cut": 7}, "Fewer than two items vary.*of 1 to 6"),
        (pd.concat([ratings(1, 6)[:200], ratings(0, 5)[200:]]), {"cut": 4}, "0 to 5 and 1 to 6"),
        (CLEAN.assign(age=[-99] * 9 + [*range(151)]), {"adjust": "age"}, "--na=-99"),
    ],
)
def test_what_cannot_be_compared_is_refused(table, settings, message):
    with pytest.raises(InputError, match=message):
        compare(table, by="group", **settings)


def test_a_declared_code_is_no_group():
    assert compare(CLEAN.assign(group=[-9] * 10 + [1] * 80 + [2] * 70), by="group", na=-9).n == (80, 70)
