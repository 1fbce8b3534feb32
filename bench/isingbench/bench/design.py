"""From a study's settings to the scenarios and methods that it runs, within the stated limits."""

import inspect
import itertools
import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from isingbench.bench.engine.shipping import PickledPlugin, pack_method
from isingbench.bench.results import RESERVED_COLUMNS
from isingbench.bench.study import DatasetEntry, MethodEntry, Study
from isingbench.datasets import DATASETS, InputError, Scenario, build_family, build_scenario
from isingbench.datasets._support.errors import unknown
from isingbench.datasets._support.plugins import defaults_of
from isingbench.datasets.contract import Family, Widget
from isingbench.methods import Method

MAX_CELLS = 20_000
MAX_SPINS = 2**34  # in one trial: 2 GiB packed
MAX_UNPACKED_SPINS = 2**29  # in one trial of a method that takes arrays: 4 GiB


@dataclass(frozen=True, eq=False)
class Case:
    """A scenario, and the leading columns that name it in every table."""

    columns: dict[str, Any]
    scenario: Scenario
    family: Family | Widget


@dataclass(frozen=True, eq=False)
class MethodSpec:
    label: str
    options: str  # as the report shows them
    method: Method
    parcel: PickledPlugin
    trials: int


@dataclass(frozen=True, eq=False)
class Design:
    study: Study
    cases: list[Case]
    entrants: list[MethodSpec]  # by label, so that the order in the file decides nothing


def design_study(study: Study, folder: Path) -> Design:
    """Resolve every name and build every model, so that a mistake shows before any trial runs."""
    _refuse_too_many_cells(study)
    entrants = sorted((_entrant(entry, study, folder) for entry in study.methods), key=lambda each: each.label)
    _refuse_repeats("method", [entrant.label for entrant in entrants])
    for entry in study.datasets:
        for p in _values(entry.options.get("p")):
            if isinstance(p, int):
                _refuse_too_large(study, entrants, p)
    cases = [case for entry in study.datasets for case in _cases(entry, study.seed, folder)]
    _refuse_repeats("dataset", [", ".join(f"{k} = {v}" for k, v in sorted(c.columns.items())) for c in cases])
    for case in cases:
        _refuse_too_large(study, entrants, case.scenario.model.p, case.scenario.ratio)
    return Design(study, cases, entrants)


def _entrant(entry: MethodEntry, study: Study, folder: Path) -> MethodSpec:
    method, parcel = pack_method(entry.use, entry.options, folder)
    name = entry.use.rpartition(":")[2] if isinstance(entry.use, str) else method.name
    options = ", ".join(f"{key}={value}" for key, value in sorted(method.options.items()))
    label = entry.label or (f"{name}({options})" if options else name)
    return MethodSpec(label, options, method, parcel, entry.trials or study.trials)


def _values(setting: Any) -> list[Any]:
    """A list of numbers is swept; anything else is one value."""
    numbers = isinstance(setting, list | range) and all(isinstance(each, int | float) for each in setting)
    return list(dict.fromkeys(setting)) if numbers and setting else [setting]


def _cases(entry: DatasetEntry, seed: int, folder: Path) -> Iterator[Case]:
    dataset = DATASETS.find(entry.use, folder)
    name = entry.label or (entry.use.rpartition(":")[2] if isinstance(entry.use, str) else dataset.name)
    parameters = inspect.signature(dataset.function).parameters
    for key in entry.options:  # a misspelt key may be meant for the entry, or for the dataset
        if key not in parameters and all(each.kind is not each.VAR_KEYWORD for each in parameters.values()):
            raise unknown(f"key for {name}:", key, {*parameters, *DatasetEntry.model_fields} - {"rng"})
    unusual = entry.model_dump(include={"known", "tolerated", "weight"}, exclude_defaults=True)
    for values in itertools.product(*map(_values, entry.options.values())):
        given = dict(zip(entry.options, values, strict=True))
        located = {"file": str(folder / str(given["file"]))} if "file" in given else {}
        family = build_family(dataset, seed, **given | located)
        shown = {
            key: value if isinstance(value, int | float | str) else str(value)
            for key, value in (defaults_of(dataset.function) | given).items()
            if value is not None and not (isinstance(value, tuple) and not value)
        }
        if clashes := RESERVED_COLUMNS & shown.keys():
            raise InputError(f"{name} has a parameter named {min(clashes)}, as the tables name a column. Rename it.")
        for tolerance, s in itertools.product(entry.tolerance, entry.s):
            try:
                scenario = build_scenario(family, s, entry.change, entry.alternatives, tolerance, seed=seed, **unusual)
                for model in (scenario.model, *scenario.nulls.values(), *scenario.alternatives.values()):
                    model.check_sampleable()
            except InputError as error:
                raise InputError(f"{name}: {error}") from error
            columns = {"dataset": name, **shown, **unusual, "tolerance": tolerance, "change": scenario.change, "s": s}
            yield Case(columns, scenario, family)


def _refuse_repeats(what: str, labels: list[str]) -> None:
    for label, count in Counter(labels).items():
        if count > 1:
            raise InputError(f"The study lists the {what} {label} twice. Give one a label, or remove it.")


def _refuse_too_many_cells(study: Study) -> None:
    scenarios = sum(
        math.prod(len(_values(setting)) for setting in (entry.s, entry.tolerance, *entry.options.values()))
        for entry in study.datasets
    )
    sizes = sum(len(section.n) for section in (study.risk, study.speed) if section) + bool(study.complexity)
    cells = scenarios * len(study.methods) * len(study.problem) * max(sizes, 1)
    if cells > MAX_CELLS:
        raise InputError(f"The study has {cells:,} cells, past the limit of {MAX_CELLS:,}. Split it.")


def _refuse_too_large(study: Study, entrants: list[MethodSpec], p: int, ratio: float = 1.0) -> None:
    listed = [n for section in (study.risk, study.speed) if section for n in section.n]
    n = math.ceil(max([*listed, study.complexity.n_max if study.complexity else 1]) * max(ratio, 1))
    unpacked = study.speed or not all(entrant.method.batched for entrant in entrants)
    limit = MAX_UNPACKED_SPINS if unpacked else MAX_SPINS
    if n * p > limit:
        reason = ", which holds where methods take arrays" if unpacked else ""
        raise InputError(f"n·p = {n:,} × {p:,} is past the limit of {limit:,} spins a trial{reason}. Lower n or p.")
