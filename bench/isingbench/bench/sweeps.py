"""From one entry of a study file to every scenario that it stands for."""

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from isingbench.bench.study import DatasetEntry, Study, as_list, is_sweep, without_repeats
from isingbench.datasets import (
    CHANGES,
    DATASETS,
    Family,
    InputError,
    Instance,
    IsingModel,
    build_family,
    build_scenario,
)
from isingbench.datasets._support.errors import unknown
from isingbench.datasets._support.options import Options
from isingbench.datasets._support.seeds import derived_key
from isingbench.datasets.contract import Change, Dataset
from isingbench.datasets.scenario import SHARED, changes_of
from isingbench.reports.schema import RESERVED_COLUMNS


@dataclass(frozen=True, eq=False)
class Scenario:
    """One dataset and one change with all their settings, and the instance that each graph gives."""

    columns: dict[str, Any]  # they name it in every table
    instances: list[Instance]
    seed: int
    sizes: dict[str, list[int]]  # each section's values of n
    rhat: float | None  # the worst of its models' Gibbs diagnostics; None if all rows are exact

    def basis(self, graphs: int | None = None) -> dict[str, Any]:
        """The columns that say what stands behind a figure."""
        sampling = {"sampling": "exact"} if self.rhat is None else {"sampling": "approximate", "rhat": self.rhat}
        return {
            "graphs": min(len(self.instances), graphs or len(self.instances)),
            **sampling,
            "graph_id": self.graph_id,
        }

    @cached_property
    def graph_id(self) -> str:
        """The seed, and a digest of the models. It tells apart two folders' scenarios of one name."""
        models = [
            (model.fingerprint, each.ratio, each.paired)
            for each in self.instances
            for model in (each.model, *each.nulls.values(), *each.alternatives.values())
        ]
        return f"{self.seed}:{derived_key(repr(sorted(models))):016x}"[:-8]


def swept(key: str, setting: Any, owners: Iterable[Options], numbers_too: bool = False) -> list[Any]:
    """The values to try. A list is one value unless its option takes no list or, with `numbers_too`, holds numbers."""
    if not is_sweep(setting):
        if not isinstance(setting, list | range):
            return [setting]
        numbers = numbers_too and len(setting) and all(isinstance(each, int | float) for each in setting)
        if not numbers and not any(owner.takes_one_value(key) for owner in owners):
            return [setting]
    if not (values := without_repeats(as_list(setting))):
        raise InputError(f"{key} has no value to try.")
    return values


def combinations(choices: Mapping[str, Sequence[Any]]) -> Iterator[dict[str, Any]]:
    return (dict(zip(choices, values, strict=True)) for values in itertools.product(*choices.values()))


def plugin_name(use: Any) -> str:
    return use.rpartition(":")[2] if isinstance(use, str) else str(use.name)


class Sweep:
    """One dataset of an entry, with its keys shared out between the dataset and its changes."""

    def __init__(self, use: str | Dataset[Any], entry: DatasetEntry, folder: Path, seed: int, graphs: int = 1) -> None:
        self._entry, self._folder, self._dataset = entry, folder, DATASETS.find(use, folder)
        self._name = entry.label or plugin_name(use)
        self._changes, self._tolerated = (
            [each and CHANGES.find(each, folder) for each in kinds] for kinds in (entry.change, entry.tolerated)
        )
        self.seeds = [derived_key(seed, "graph", graph) if graph else seed for graph in range(entry.graphs or graphs)]
        own, named = self._dataset.signature, [each.signature for each in (*self._changes, *self._tolerated) if each]
        self.parameters: dict[str, list[Any]] = {}
        self._options: dict[str, list[Any]] = {}
        for key, setting in entry.options.items():
            if (key in own or key in SHARED) and not any(key in each.named for each in named):
                self.parameters[key] = swept(key, setting, [own if key in own.named else SHARED], numbers_too=True)
            else:  # with no change named, it is for the dataset's usual one
                owners = named or [CHANGES.find(name).signature for name in CHANGES.builtins]
                self._options[key] = swept(key, setting, owners, numbers_too=True)

    def __len__(self) -> int:
        """At most this many scenarios."""
        entry = self._entry
        lists = (entry.change, entry.tolerated, entry.s, entry.tolerance, entry.known)
        return math.prod(map(len, (*lists, *self.parameters.values(), *self._options.values())))

    def sizes(self, study: Study) -> dict[str, list[int]]:
        """Each section's values of n."""
        return {name: sorted(self._entry.n or section.n or ()) for name, section in study.sized_sections.items()}

    def only_instance(self) -> Instance:
        """For an entry that sweeps nothing. With neither s nor a change, nothing changes unless the dataset gives Q."""
        if len(self) > 1:
            raise InputError("Give each parameter one value. Only a study sweeps them.")
        (family,) = self._families(*combinations(self.parameters))
        ((settings, _),) = self._settings(family)
        if settings["s"] is None and not settings["change"] and family.changed is None:
            settings["s"] = 0
        return build_scenario(family, seed=self.seeds[0], **settings)

    def _families(self, given: dict[str, Any]) -> list[Family]:
        located = {"file": str(self._folder / str(given["file"]))} if "file" in given else {}
        return [build_family(self._dataset, seed, **given | located) for seed in self.seeds]

    def scenarios(self, study: Study) -> Iterator[Scenario]:
        diagnostics: dict[str, float | None] = {}
        for given in combinations(self.parameters):
            families = self._families(given)
            defaults = {
                k: v for k, v in self._dataset.signature.defaults.items() if k != "alpha" or "weights" not in given
            }
            for settings, shown in self._settings(families[0]):
                instances, rhats = [], []
                for graph, (family, seed) in enumerate(zip(families, self.seeds, strict=True)):
                    try:
                        instances.append(instance := build_scenario(family, seed=seed, **settings))
                        models = (instance.model, *instance.nulls.values(), *instance.alternatives.values())
                        rhats += [_diagnostic(model, diagnostics) for model in models]
                    except InputError as error:
                        raise InputError(f"{self._name}{f', graph {graph + 1}' * (graph > 0)}: {error}") from error
                columns = self._columns(defaults | given | shown, instances)
                yield Scenario(
                    columns, instances, study.seed, self.sizes(study), max(filter(None, rhats), default=None)
                )

    def _settings(self, family: Family) -> Iterator[tuple[dict[str, Any], dict[str, Any]]]:
        """Each set of arguments for `build_scenario`, and those of them that the tables show."""
        entry = self._entry
        kinds: dict[tuple[Any, Any], tuple[Change, ...]] = {}
        for change, tolerated in itertools.product(self._changes, self._tolerated):
            is_own = isinstance(family.change, Change) or family.changed is not None
            kinds[change, tolerated] = () if is_own else changes_of(family, change, tolerated)
        offered = [kind.signature for pair in kinds.values() for kind in pair]
        for key in self._options:
            if not any(key in options for options in offered):
                known = {key for each in (self._dataset.signature, SHARED, *offered) for key in each.named}
                raise unknown(f"key for {self._name}:", key, {*known, *DatasetEntry.model_fields})
        any_sized = any("s" in pair[0].signature.supplied for pair in kinds.values() if pair)
        for (change, tolerated), pair in kinds.items():
            own = {key: values for key, values in self._options.items() if any(key in each.signature for each in pair)}
            defaults = {key: value for each in pair for key, value in each.signature.defaults.items()}
            sizes = [None] if any_sized and "s" not in pair[0].signature.supplied else entry.s
            for each in combinations(own | {"known": entry.known, "tolerance": entry.tolerance, "s": sizes}):
                shown = {"tolerated": tolerated and tolerated.name, **defaults, **{key: each[key] for key in own}}
                settings = {"change": change, "tolerated": tolerated, "alternatives": entry.alternatives}
                yield each | settings, shown | ({} if each["known"] else {"known": False})

    def _columns(self, settings: dict[str, Any], instances: list[Instance]) -> dict[str, Any]:
        shown = {
            key: value if isinstance(value, int | float | str) else str(value)
            for key, value in settings.items()
            if value is not None and not (isinstance(value, tuple) and not value)
        }
        if clashes := RESERVED_COLUMNS & shown.keys():
            raise InputError(
                f"{self._name} has a parameter named {min(clashes)}, as the tables name a column. Rename it."
            )
        if len({bool(each.alternatives) for each in instances}) > 1:
            raise InputError(f"{self._name}: Q differs from P in some graphs and not in others.")
        first = instances[0]
        ending = {"tolerance": first.tolerance, "change": first.change, "s": min(each.s for each in instances)}
        return {"dataset": self._name, **shown, **ending}


def _diagnostic(model: IsingModel, seen: dict[str, float | None]) -> float | None:
    """Refuses a model that cannot be sampled. On a copy, so that no sampler's tables stay in the driver."""
    if model.fingerprint not in seen:
        (copy := model.replace()).check_sampleable()
        seen[model.fingerprint] = copy.rhat if copy.approximate else None
    return seen[model.fingerprint]
