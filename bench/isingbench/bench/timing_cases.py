"""The one list of things to time, built from the registries. pytest-benchmark and asv both read it."""

from collections.abc import Callable
from functools import partial
from typing import Any

from isingbench.bench.engine.outcomes import run_trials
from isingbench.bench.estimators.cutoffs import level_cutoff
from isingbench.bench.estimators.timing import prepared_call
from isingbench.datasets import DATASETS, Instance, build_family, build_scenario
from isingbench.datasets.draws import Draws
from isingbench.methods import METHODS, Method
from isingbench.methods.reductions import needs_first_sample

Call = Callable[[], Any]

_METHOD_SIZES = ((30, 500), (100, 2000))
_SAMPLED_ROWS = 4096


def timing_cases() -> dict[str, Callable[[], Call]]:
    """Each name's set-up, which returns the call to time, already warm."""
    methods = {
        f"{name} p={p} n={n}": partial(_method_call, name, p, n) for name in METHODS.names() for p, n in _METHOD_SIZES
    }
    samplers = {f"sample {name}": partial(_sampling_call, name) for name in DATASETS.names() if _has_defaults(name)}
    return {**methods, **samplers}


def fixed_seed_risk(name: str, trials: int = 200) -> float:
    """A method's risk at level 0.05 on fixed draws, so that it moves only when the code does."""
    method, scenario = METHODS.find(name), _scenario(p=20)
    n = 120 if method.takes == "model" else 500  # where risks are far from 0 and 1, and so can move
    calibration, unchanged, changed = (
        run_trials(method, _draws(method, scenario, n, key, changed=key == 4), range(trials))["score"]
        for key in (0, 2, 4)
    )
    cutoff = level_cutoff([calibration], 0.05).value
    return float((unchanged > cutoff).mean() + (changed <= cutoff).mean())


def _has_defaults(name: str) -> bool:
    options = DATASETS.find(name).signature
    return options.defaults.keys() == options.named.keys()


def _scenario(p: int) -> Instance:
    return build_scenario(build_family("random_tree", p=p, alpha=0.2), s=3, alternatives=["random"])


def _draws(method: Method, scenario: Instance, n: int, key: int = 0, changed: bool = True) -> Draws:
    truth = scenario.alternatives["random"] if changed else scenario.model
    return Draws(scenario.model, truth, n, n if needs_first_sample(method, model_is_known=True) else 0, key)


def _warm(call: Call) -> Call:
    call()  # otherwise both tools would time the compiler
    return call


def _method_call(name: str, p: int, n: int) -> Call:
    method = METHODS.find(name)
    return _warm(prepared_call(method, _draws(method, _scenario(p), n)))


def _sampling_call(name: str) -> Call:
    model = build_family(name).model
    return _warm(partial(model.sample, _SAMPLED_ROWS, 0))
