import numpy as np
import pandas as pd
import pytest
from oracles import most_rejections, small_study
from scipy import stats

from isingbench.bench import metric, run_study
from isingbench.datasets import InputError, IsingModel, dataset
from isingbench.methods import Findings, NoAnswer, compare, one_sample_test, two_sample_locator, two_sample_test

P = IsingModel(6, [(0, 1), (1, 2), (2, 3)], 0.5)
Q = IsingModel(6, [(0, 1), (1, 2), (2, 3), (4, 5), (0, 5)], [0.2, 0.5, -0.5, 0.4, 0.1])
TRUTH = Q.couplings() - P.couplings()


@dataset
def pair():
    return P, Q


def study(*methods, **settings):
    return {"trials": 40, "methods": list(methods), "datasets": [pair], "recovery": {"n": 50}} | settings


@two_sample_locator
def fixed(first, second, bias=0.0):
    """Three of the four changed pairs, and two others."""
    change = TRUTH + bias
    return Findings(edges=[(1, 0), (2, 3), (4, 5), (1, 2), (0, 4)], change=change, low=change - 0.1, high=change + 0.1)


def test_fixed_answers_get_the_figures_counted_by_hand(tmp_path):
    table = run_study(study({"use": fixed, "bias": [0.05, 0.2]}, "t_p"), tmp_path).recovery.set_index("method")
    figures = ["s", "sensitivity", "fdr", "familywise", "coverage", "rmse"]
    assert table.loc["fixed(bias=0.05)", figures].tolist() == pytest.approx([4, 3 / 4, 2 / 5, 1, 1, 0.05], abs=1e-12)
    assert table.loc["fixed(bias=0.2)", figures[4:]].tolist() == pytest.approx([0, 0.2])
    assert table.loc["t_p", "status"].startswith("skipped: t_p gives a score")
    assert list(pd.read_csv(tmp_path / "recovery.csv").columns[5:10]) == [
        *("method", "n", "sensitivity", "sensitivity_low", "sensitivity_high")
    ]
    assert "Each figure is from 1 graph" in (tmp_path / "index.html").read_text("utf-8")


def test_a_metric_and_a_change_each_take_one_file(cli, tmp_path):
    (tmp_path / "halve.py").write_text(
        "from isingbench.datasets import change\n"
        "@change\n"
        "def halve(model, s, keep=0.5):\n"
        "    return model.replace(weights=[w * (keep if at < s else 1) for at, w in enumerate(model.weights)])\n"
    )
    (tmp_path / "size.py").write_text(
        "from isingbench.bench import metric\n"
        "@metric\n"
        "def size(findings, instance):\n"
        "    return {'total': instance.true_change.sum(), 'if_any': 7 if len(findings.edges) else None}\n"
    )
    (tmp_path / "study.toml").write_text(
        'trials = 30\nmethods = ["deviation"]\nrecovery = { n = 150, metrics = ["size.py:size"] }\n'
        'datasets = [{ use = "path", p = 6, alpha = 0.6, change = "halve.py:halve", keep = [0.5, 0.25], s = 2 }]\n'
    )
    assert "total" in cli("run", "study.toml").stdout
    table = pd.read_csv("results/study/recovery.csv")
    assert table[["keep", "total", "if_any"]].to_numpy() == pytest.approx(np.array([[0.5, -0.6, 7], [0.25, -0.9, 7]]))
    assert set(table["change"]) == {"halve"}


@pytest.mark.parametrize(
    ("answer", "message"), [("text", "one finite number"), ({"fdr": 1}, "taken"), ({"score": 1}, "taken")]
)
def test_a_bad_metric_is_named(answer, message):
    results = run_study(study(fixed, recovery={"n": 9, "metrics": [metric(lambda findings, instance: answer)]}))
    assert message in results.failures["error"].item()
    with pytest.raises(InputError, match="column method"):
        run_study(study(fixed, recovery={"n": 9, "metrics": [metric(lambda findings, instance: {"method": 1})]}))


def test_the_rule_own_measures_the_size_of_a_plugins_p_value():
    @two_sample_test
    def liberal(first, second, rng):
        return Findings(pvalue=rng.random() / 4)

    row = run_study(study(liberal, trials=2000, rules="own", risk={"n": 5}, recovery=None)).risk.iloc[0]
    assert row["type1"] == pytest.approx(0.2, abs=4 * np.sqrt(0.16 / 2000))
    assert row["type1"] == pytest.approx(1 - row["type2"], abs=4 * np.sqrt(0.32 / 2000))
    assert compare(P.sample(9, 0), Q.sample(9, 1), liberal, rng=0).resamples == 0


def test_a_method_with_no_p_value_gets_the_one_that_an_analyst_would():
    null = {"use": "path", "p": 8, "alpha": 0.4, "s": [0, 3], "alternatives": "random"}

    @two_sample_test
    def gap(first, second):
        return np.abs(first.T @ first - second.T @ second).sum() + first.sum() / 1e6

    settings = {"trials": 300, "resamples": 19, "rules": ["own", "best"], "datasets": [null], "risk": {"n": 150}}
    risk = run_study(small_study(methods=["t_p", gap], **settings)).risk
    own = risk.query("rule == 'own'")
    assert own["type1"].between(3 / 300, most_rejections(300, 0.05) / 300).all()
    assert own.query("s == 0")["risk"].isna().all()
    assert (own.query("s == 3")["type2"] < 0.3).all()
    assert risk.query("s == 0 and rule == 'best'")["status"].str.startswith("skipped: Nothing changes").all()


def test_a_study_and_compare_give_one_answer(tmp_path):
    from isingbench.bench.engine.outcomes import run_trials
    from isingbench.datasets.draws import Draws
    from isingbench.methods import METHODS
    from isingbench.methods.assessment import Calibration

    draws = Draws(P, Q.replace(weights=Q.weights / 2), 60, 90, key=5)
    for name in ("pooled_score", "sparklie", "chow_liu"):
        stored = run_trials(METHODS.find(name), draws, range(3), Calibration(resamples=39))
        found = compare(*draws.data(range(2, 3)).samples, name, rng=draws.seeds(range(3))[2], resamples=39)
        assert (
            found.statistic,
            found.pvalue,
        ) == (stored["score"][2], stored["pvalue"][2])
        assert len(found.changed) == stored["found"][2] * (found.pvalue <= 0.05)


def test_trials_with_no_answer_find_nothing_and_are_counted():
    @two_sample_locator
    def moody(first, second):
        if first[0, 0] > 0:
            raise NoAnswer("Not today.")
        return [(0, 1)]

    results = run_study(study(moody, trials=400, rules="level", risk={"n": 5}))
    row = results.recovery.iloc[0]
    assert row["unanswered"] == pytest.approx(0.5, abs=0.1) == results.risk["unanswered"].item()
    assert row["sensitivity"] == pytest.approx((1 - row["unanswered"]) / 4)


def test_paired_rows_have_the_right_margins_and_are_alike():
    from isingbench.datasets.draws import Draws

    first, second = map(np.asarray, Draws(P, P, 20_000, 20_000, key=1, paired=0.3).data(range(1)).samples)
    assert (first * second).mean() == pytest.approx(0.3, abs=0.02)
    assert (second[:, 0] * second[:, 1]).mean() == pytest.approx(np.tanh(0.5), abs=0.03)


def test_pairing_survives_a_small_change_and_keeps_a_large_ones_law():
    from oracles import enumerate_states, frequency_pvalue

    from isingbench.datasets.draws import Draws

    nearly = P.replace(edges=[*P.edges, (3, 4)], weights=[0.5, 0.5, 0.5, 0.001])
    first, second = map(np.asarray, Draws(P, nearly, 9000, 9000, key=1, paired=0.9).data(range(1)).samples)
    assert (first * second).mean() == pytest.approx(0.9, abs=0.02)
    rows = np.asarray(Draws(P, Q, 10**5, 10**5, key=1, paired=1.0).data(range(1)).samples[1])
    assert frequency_pvalue(np.bincount((rows > 0) @ (1 << np.arange(6)), minlength=64), enumerate_states(Q)[1]) > 1e-4


def test_power_alone_does_not_rank_a_test_that_always_rejects(cli):
    always = two_sample_test(lambda first, second: Findings(pvalue=0.01))
    settings = {"rules": "own", "resamples": 39, "recovery": None, "complexity": {"n_max": 500, "power": 0.8}}
    results = run_study(study({"use": always, "label": "always"}, "deviation", **settings), "out")
    table = results.complexity.set_index("method")
    assert table.loc["always", ["n", "type1"]].tolist() == [2, 1]
    assert table.loc["always", "status"] == "invalid: it rejects 100% of the time when nothing changes"
    assert "deviation needs the fewest rows" in results.page.read_text("utf-8")


def test_a_change_that_moves_no_coupling_is_a_null():
    entry = {"use": "path", "p": 6, "alpha": 0.4, "change": "scale", "factor": [1, 2]}
    risk = run_study(small_study(datasets=[entry], methods=["t_p"], rules="level", risk={"n": 9})).risk
    assert (risk["s"].tolist(), risk["risk"].isna().tolist()) == ([0, 5], [True, False])


def test_set_up_runs_once_for_each_model(tmp_path):
    def slow(model, scale):
        with (tmp_path / "calls").open("a") as log:
            log.write(".")
        return scale * model.couplings()

    @one_sample_test(setup=slow)
    def energy(model, x, scale=1.0, *, setup):
        return -np.vdot(setup, x.T @ x)

    risk = run_study(small_study(methods=[energy], graphs=3, rules="level"), jobs=1).risk
    assert (tmp_path / "calls").read_text() == "..."
    assert risk["type2"].iloc[-1] < 0.1


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (Findings(1.0, pvalue=1.5), "outside 0 to 1"),
        (Findings(1.0, change=np.zeros(3)), r"\(6, 6\) matrix"),
        (Findings(1.0, change=TRUTH * np.nan), "NaN in its change"),
        (Findings(1.0, change=TRUTH, low=TRUTH + 1, high=TRUTH), "low at most high"),
        (Findings(1.0, change=np.tril(TRUTH)), "neither symmetric"),
        (Findings(1.0, error=TRUTH + 9), "without the estimates"),
    ],
)
def test_findings_that_no_trial_could_mean_are_refused(answer, message):
    with pytest.raises(InputError, match=message):
        compare(P.sample(9, 0), Q.sample(9, 1), two_sample_test(lambda first, second: answer))


def test_a_plugins_estimates_reach_the_edge_table():
    @two_sample_test
    def wald(first, second, resampling):
        change, error = (second.T @ second - first.T @ first) / len(first), np.full((6, 6), 0.05)
        half_width = stats.norm.isf(resampling.level / 30) * error
        return Findings(pvalue=0.5, change=change, error=error, low=change - half_width, high=change + half_width)

    top = compare(P.sample(800, 0), Q.sample(800, 1), wald, level=0.1).edges.iloc[0]
    assert (top["source"], top["target"], top["z"]) == (2, 3, pytest.approx(top["change"] / 0.05))
    assert top["high"] - top["change"] == pytest.approx(0.05 * stats.norm.isf(0.1 / 30))
