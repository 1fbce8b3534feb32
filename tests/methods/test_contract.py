import numpy as np
import pytest
from oracles import edge_set, most_rejections

from isingbench.datasets import Data, InputError, IsingModel, build_family, build_scenario
from isingbench.methods import (
    METHODS,
    Evidence,
    Findings,
    compare,
    goodness_of_fit,
    learn_structure,
    learner,
    one_sample_locator,
    one_sample_test,
    two_sample_test,
)
from isingbench.methods.checks import CHECKS, CheckFailed
from isingbench.methods.reductions import detect

MODEL = IsingModel(5, [(0, 1), (1, 2), (3, 4)], 0.6)
ROWS = MODEL.sample_trials(30, 0, range(2))
VARIANTS = [
    ("divergence", {"form": "learn_then_test"}),
    ("chow_liu", {"prune": False}),
    ("nct", {"statistic": "strength"}),
    *((name, {"fields": False}) for name in ("kliep", "sparklie", "deviation")),
]


@pytest.mark.parametrize("check", CHECKS)
@pytest.mark.parametrize(("name", "options"), [*((name, {}) for name in METHODS.builtins), *VARIANTS], ids=str)
def test_built_ins_keep_the_contract(name, options, check):
    assert CHECKS[check](METHODS.find(name).using(**options)) is None


def drop(model, x):
    return -(x[:, model.edges[:, 0]] * x[:, model.edges[:, 1]]).sum()


def scribbles(model, x):
    x[0] = 1
    return drop(model, x)


def unlocks(model, x):
    x.flags.writeable = True
    return scribbles(model, x)


CALLS = []


def remembers(model, x):
    CALLS.append(1)
    return drop(model, x) + len(CALLS)


@pytest.mark.parametrize(
    ("function", "check"),
    [
        (lambda model, x: drop(model, x) + np.random.default_rng().random(), "determinism"),
        (
            lambda model, x, resampling: Findings(1, pvalue=resampling and np.random.default_rng().random()),
            "determinism",
        ),
        (scribbles, "inputs left alone"),
        (unlocks, "inputs left alone"),
        (lambda model, x: drop(model, x) + x[:, 0].sum(), "node order"),
        (remembers, "batching"),
        (lambda model, x: -drop(model, x), "easy change"),
    ],
)
def test_each_check_catches_its_fault(function, check):
    with pytest.raises(CheckFailed):
        CHECKS[check](one_sample_test(function))


@pytest.mark.parametrize(
    ("decorator", "answer", "message"),
    [
        (one_sample_test, np.nan, "NaN"),
        (one_sample_test, np.inf, "infinite"),
        (one_sample_test, None, "one number, but returned None"),
        (one_sample_test, np.zeros(3), r"shape \(3,\)"),
        (one_sample_test, "3", "one number"),
        (one_sample_locator, [[0, 1, 2]], r"\(k, 2\)"),
        (one_sample_locator, [[0, 1], [2]], r"\(k, 2\)"),
        (one_sample_locator, [[0.5, 1]], "integers"),
        (one_sample_locator, [[0, 5]], "from 0 to 4"),
        (one_sample_locator, [[2, 2]], "different nodes"),
        (one_sample_locator, Evidence(np.nan, []), "NaN"),
    ],
)
def test_a_bad_answer_is_named(decorator, answer, message):
    with pytest.raises(InputError, match=message):
        detect(decorator(lambda model, x: answer), MODEL, Data((ROWS,)), [0, 1])


def test_a_learner_locates_by_difference_and_tests_by_counting():
    method = learner(lambda x: {(1, 0), (0, 1), (2, 4)})
    found = detect(method, MODEL, Data((ROWS,)), [0, 1]).trial(1)
    assert ([found.score], edge_set(found.edges)) == ([3], {(1, 2), (3, 4), (2, 4)})
    assert detect(method, None, Data((ROWS, ROWS)), [0, 1]).score.tolist() == [0, 0]


def test_a_plain_function_gets_read_only_floats_and_its_own_generator():
    @two_sample_test
    def spy(first, second, scale=1, *, rng):
        assert (first.dtype, first.shape, first.flags.writeable) == (np.float64, (30, 5), False)
        return scale * rng.random()

    expected = [2 * np.random.default_rng(seed).random() for seed in (7, 8)]
    assert detect(spy.using(scale=2), None, Data((ROWS, ROWS)), [7, 8]).score.tolist() == expected


def test_mistakes_in_a_call_are_named():
    x = MODEL.sample(50, rng=0)
    for call, message in [
        (lambda: learn_structure(x, "chow-liu"), "Did you mean 'chow_liu'"),
        (lambda: learn_structure(x, prun=False), "Did you mean 'prune'"),
        (lambda: learn_structure(x, "t_p"), "does not learn"),
        (lambda: learn_structure(x, drop), "decorate"),
        (lambda: compare(x, x, "t_p"), "known model"),
        (lambda: compare(x, np.ones((9, 4))), "5 variables and the other 4"),
        (lambda: compare(x, x, resamples=0), "resamples"),
        (lambda: compare(x, x, "kliep", fields="no"), "true or false"),
        (lambda: goodness_of_fit(MODEL, np.ones((9, 4))), "do not match"),
    ]:
        with pytest.raises(InputError, match=message):
            call()


@pytest.mark.parametrize("name", ["t_p", "mixture", "divergence", "chow_liu", "deviation"])
def test_goodness_of_fit_finds_a_change(name):
    scenario = build_scenario(build_family("random_tree", p=12, alpha=0.5), 3)
    found = goodness_of_fit(
        scenario.model, scenario.alternatives["random"].sample(600, rng=1), name, rng=0, resamples=99
    )
    assert found.pvalue == 0.01
    assert found.pvalue_error == pytest.approx(0.01)


def test_goodness_of_fit_matches_columns_by_name():
    import pandas as pd

    model = IsingModel(3, [(0, 1)], 1.0, names="abc")
    frame = pd.DataFrame(np.asarray(model.sample(200, rng=1)), columns=list("abc"))
    assert goodness_of_fit(model, frame[list("cab")], "t_p").statistic == pytest.approx(-(frame.a * frame.b).mean())


def test_data_drawn_with_the_tests_own_seed_are_not_among_its_resamples():
    pvalues = [goodness_of_fit(MODEL, MODEL.sample(200, rng=s), "t_p", rng=s, resamples=19).pvalue for s in range(400)]
    assert 4 < pvalues.count(0.05) <= most_rejections(400, 0.05)
