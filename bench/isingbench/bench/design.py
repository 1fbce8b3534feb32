"""From a study's settings to the scenarios, methods and metrics that it runs, within the stated limits."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from isingbench.bench.engine.shipping import PickledPlugin, pickled
from isingbench.bench.metrics import METRICS
from isingbench.bench.study import MethodEntry, Study, as_list
from isingbench.bench.sweeps import Scenario, Sweep, combinations, plugin_name, swept
from isingbench.datasets import InputError
from isingbench.datasets._support.errors import number
from isingbench.methods import METHODS, Method
from isingbench.methods.calibration.resampling import resamples_for

MAX_CELLS = 20_000
MAX_INSTANCES = 100_000  # scenarios × graphs
MAX_SPINS = 2**34  # in one trial: 2 GiB packed
MAX_UNPACKED_SPINS = 2**29  # in one trial of a method that takes arrays: 4 GiB


@dataclass(frozen=True, eq=False)
class MethodSpec:
    """A method as a study runs it."""

    label: str
    options: str  # as the report shows them
    method: Method
    pickled: PickledPlugin
    trials: int
    resamples: int
    fdr: float | None


@dataclass(frozen=True, eq=False)
class Design:
    study: Study
    scenarios: list[Scenario]
    methods: list[MethodSpec]  # by label, so that the order in the file decides nothing
    metrics: tuple[PickledPlugin, ...]  # for [recovery]


def design_study(study: Study, folder: Path) -> Design:
    """Resolve every name and build every model, so that a mistake shows before any trial runs."""
    methods = sorted((spec for entry in study.methods for spec in _specs(entry, study, folder)), key=lambda m: m.label)
    _refuse_repeats("method", [spec.label for spec in methods])
    sweeps = [Sweep(use, entry, folder, study.seed, study.graphs) for entry in study.datasets for use in entry.use]
    _refuse_too_many(study, sweeps, len(methods))
    for sweep in sweeps:
        for p in sweep.parameters.get("p", ()):
            if isinstance(p, int):
                _refuse_too_large(study, methods, sweep.sizes(study), p)
    scenarios = [scenario for sweep in sweeps for scenario in sweep.scenarios(study)]
    _refuse_repeats("dataset", [_listed(each.columns) for each in scenarios])
    for scenario in scenarios:
        p = max(instance.model.p for instance in scenario.instances)
        _refuse_too_large(study, methods, scenario.sizes, p, scenario.instances[0].ratio)
    return Design(study, scenarios, methods, _metrics(study, folder))


def _specs(entry: MethodEntry, study: Study, folder: Path) -> Iterator[MethodSpec]:
    for use in entry.use:
        signature = [METHODS.find(use, folder).signature] if entry.options else []
        choices = {
            key: as_list(setting) if key == "fdr" else swept(key, setting, signature)
            for key, setting in entry.options.items()
        }
        if (count := math.prod(map(len, choices.values()))) > MAX_CELLS:
            raise InputError(f"{plugin_name(use)} has {count:,} settings, past the limit of {MAX_CELLS:,} cells.")
        for given in combinations(choices):
            options, fdr = dict(given), None
            if "fdr" in given and "fdr" not in signature[0].named:  # as in `compare`
                fdr = number("fdr", options.pop("fdr"), 0, 1)
            method, sent = pickled(METHODS, use, options, folder)
            given = {**method.options, **given}
            shown = {k: v for k, v in given.items() if len(choices.get(k, ())) > 1} if entry.label else given
            label = (entry.label or plugin_name(use)) + (f"({_listed(shown)})" if shown else "")
            trials, resamples = (
                entry.trials or study.trials,
                resamples_for(study.level, entry.resamples or study.resamples),
            )
            yield MethodSpec(label, _listed(given), method, sent, trials, resamples, fdr)


def _metrics(study: Study, folder: Path) -> tuple[PickledPlugin, ...]:
    if study.recovery is None:
        return ()
    own = [(use, entry.options) for entry in study.recovery.metrics for use in entry.use if use != "recovery"]
    return tuple(pickled(METRICS, use, options, folder)[1] for use, options in [("recovery", {}), *own])


def _listed(settings: Mapping[str, Any]) -> str:
    return ", ".join(f"{key}={value}" for key, value in sorted(settings.items()))


def _refuse_repeats(what: str, labels: list[str]) -> None:
    for label, count in Counter(labels).items():
        if count > 1:
            raise InputError(f"The study lists the {what} {label} twice. Give one a label, or remove it.")


def _refuse_too_many(study: Study, sweeps: list[Sweep], methods: int) -> None:
    rows = (len(each) * max(1, sum(map(len, each.sizes(study).values())) + bool(study.complexity)) for each in sweeps)
    if (cells := sum(rows) * methods * len(study.problem)) > MAX_CELLS:
        raise InputError(f"The study has {cells:,} cells, past the limit of {MAX_CELLS:,}. Split it.")
    if (graphs := sum(len(each) * len(each.seeds) for each in sweeps)) > MAX_INSTANCES:
        raise InputError(f"The study draws {graphs:,} graphs in all, past the limit of {MAX_INSTANCES:,}. Split it.")


def _refuse_too_large(
    study: Study, methods: list[MethodSpec], sizes: dict[str, list[int]], p: int, ratio: float = 1.0
) -> None:
    listed = [n for section in sizes.values() for n in section]
    n = math.ceil(max([*listed, study.complexity.n_max if study.complexity else 1]) * max(ratio, 1))
    unpacked = study.speed or not all(spec.method.batched for spec in methods)
    limit = MAX_UNPACKED_SPINS if unpacked else MAX_SPINS
    if n * p > limit:
        reason = ", which holds where methods take arrays" if unpacked else ""
        raise InputError(f"n·p = {n:,} × {p:,} is past the limit of {limit:,} spins a trial{reason}. Lower n or p.")
