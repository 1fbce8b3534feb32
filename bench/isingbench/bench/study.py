"""The study file: its keys, and loading one."""

import tomllib
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Annotated, Any, TypeVar

import numpy as np
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from isingbench.datasets._support.errors import InputError, flag, unknown
from isingbench.datasets.scenario import PLACEMENTS
from isingbench.methods.calibration.resampling import MAX_RESAMPLES, fewest_draws

BUNDLED = Path(__file__).parent / "studies"
PROBLEMS = ("gof", "eof", "sl")
RULES = ("published", "level", "best", "own")
MAX_TRIALS = 10_000_000
MAX_DEFAULT_CALIBRATION = 100_000
MAX_GRAPHS = 10_000
MAX_ROWS = 10_000_000

T = TypeVar("T")


def is_sweep(value: Any) -> bool:
    return isinstance(value, Mapping) and list(value) == ["sweep"]


def as_list(value: Any) -> list[Any]:
    if is_sweep(value):
        return as_list(value["sweep"])
    return list(value) if isinstance(value, list | tuple | range) else [value]


def _one_of(what: str, choices: tuple[str, ...]) -> AfterValidator:
    def check(name: str) -> str:
        if name not in choices:
            raise unknown(what, name, choices)
        return name

    return AfterValidator(check)


def without_repeats(values: list[T]) -> list[T]:
    return list({repr(value) if isinstance(value, list | dict) else value: value for value in values}.values())


def _refuse_non_numbers(value: Any) -> Any:
    """pydantic would take true for 1, and "3" for 3."""
    if isinstance(value, bool | np.bool_ | str):
        raise InputError(f"must be a number, not {value!r}")
    return value


_Number = BeforeValidator(_refuse_non_numbers)
Flag = Annotated[bool, BeforeValidator(partial(flag, "it"))]
OneOrMore = Annotated[list[T], Field(min_length=1), BeforeValidator(as_list), AfterValidator(without_repeats)]
Rows = Annotated[int, _Number, Field(ge=1, le=MAX_ROWS)]
Trials = Annotated[int, _Number, Field(ge=1, le=MAX_TRIALS)]
Graphs = Annotated[int, _Number, Field(ge=1, le=MAX_GRAPHS)]
Resamples = Annotated[int, _Number, Field(ge=1, le=MAX_RESAMPLES)]
Share = Annotated[float, _Number, Field(gt=0, lt=1)]


class _Section(BaseModel):
    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, Mapping) else ():
            if key not in cls.model_fields:
                raise unknown("key", key, cls.model_fields)
        return given


class _Entry(BaseModel):
    """A method, a dataset or a metric. Keys that are not listed here are its own options."""

    model_config = ConfigDict(extra="allow")

    use: OneOrMore[Any]
    label: Annotated[str, Field(min_length=1)] | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, given: Any) -> Any:
        return given if isinstance(given, Mapping) else {"use": given}

    @property
    def options(self) -> dict[str, Any]:
        return dict(self.model_extra or {})


class MethodEntry(_Entry):
    trials: Trials | None = None
    resamples: Resamples | None = None


class DatasetEntry(_Entry):
    change: OneOrMore[Any] = [None]
    s: OneOrMore[Annotated[int, _Number, Field(ge=0)] | None] = [None]
    alternatives: OneOrMore[Annotated[str, _one_of("alternative", PLACEMENTS)]] = list(PLACEMENTS)
    tolerance: OneOrMore[Annotated[float, _Number, Field(ge=0, lt=1)]] = [0.0]
    tolerated: OneOrMore[Any] = [None]
    known: OneOrMore[Flag] = [True]
    graphs: Graphs | None = None
    n: OneOrMore[Rows] | None = None


class MetricEntry(_Entry):
    pass


class Sizes(_Section):
    n: OneOrMore[Rows] | None = None  # may be left to the datasets


class Recovery(Sizes):
    metrics: Annotated[list[MetricEntry], BeforeValidator(as_list)] = []


class Complexity(_Section):
    n_max: Rows = 100_000
    power: Share | None = None
    rate: Flag = False


class Hessian(_Section):
    pass


class Study(_Section):
    title: str = "Study"
    description: str = ""
    seed: Annotated[int, _Number, Field(ge=0)] = 0
    trials: Trials = 1000
    graphs: Graphs = 1
    calibration: Trials | None = None
    resamples: Resamples | None = None
    problem: OneOrMore[Annotated[str, _one_of("problem", PROBLEMS)]] = ["gof"]
    rules: OneOrMore[Annotated[str, _one_of("rule", RULES)]] = ["published", "level", "best"]
    level: Share = 0.05
    time_limit: Annotated[float, _Number, Field(gt=0, le=1e6)] = 60.0
    methods: Annotated[list[MethodEntry], Field(min_length=1)]
    datasets: Annotated[list[DatasetEntry], Field(min_length=1)]
    risk: Sizes | None = None
    recovery: Recovery | None = None
    complexity: Complexity | None = None
    speed: Sizes | None = None
    hessian: Hessian | None = None

    @model_validator(mode="after")
    def _measures_something(self) -> "Study":
        if not (self.risk or self.recovery or self.complexity or self.speed or self.hessian):
            raise InputError("Nothing is measured: add a section [risk], [recovery], [complexity] or [speed].")
        if self.complexity and self.complexity.power and (self.problem != ["gof"] or {*self.rules} - {"level", "own"}):
            raise InputError('A target power needs problem = "gof", and no rules but "level" and "own".')
        for name, section in self.sized_sections.items():
            if section.n is None and not all(entry.n for entry in self.datasets):
                raise InputError(f"[{name}] needs n, unless every dataset has its own.")
        if not self.sized_sections and any(entry.n for entry in self.datasets):
            raise InputError("A dataset's n is for [risk], [recovery] or [speed], and the study has none of them.")
        fewest = fewest_draws(self.level)
        if "level" in self.rules and "gof" in self.problem and fewest > (self.calibration or MAX_DEFAULT_CALIBRATION):
            raise InputError(
                f"A cutoff at level {self.level:g} needs at least {fewest:,} trials. Set calibration to that or "
                "more, or raise the level."
            )
        return self

    @property
    def sized_sections(self) -> dict[str, Sizes]:
        sections = {"risk": self.risk, "recovery": self.recovery, "speed": self.speed}
        return {name: section for name, section in sections.items() if section is not None}


def bundled_studies() -> dict[str, Path]:
    return {path.stem: path for path in sorted(BUNDLED.glob("*.toml"))}


def read_study(study: str | Path | Mapping[str, Any]) -> tuple[dict[str, Any], Path]:
    """The settings of a bundled study, a file or a mapping, and the folder that its paths start from."""
    if isinstance(study, Mapping):
        return dict(study), Path()
    path = Path(study)
    if not path.is_file():
        if path.suffix or len(path.parts) > 1:
            raise InputError(f"There is no study file {path}.")
        if str(study) not in bundled_studies():
            raise unknown("study", str(study), bundled_studies())
        path = bundled_studies()[str(study)]
    try:
        return tomllib.loads(path.read_text("utf-8-sig")), path.parent
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is not valid TOML in UTF-8: {error}") from error


def validate_study(settings: Mapping[str, Any]) -> Study:
    try:
        return Study.model_validate(settings)
    except ValidationError as error:
        problems = [
            f"{'.'.join(map(str, each['loc'])) or 'study'}: {each['msg'].removeprefix('Value error, ')}"
            for each in error.errors()
        ]
        raise InputError("\n  ".join(["The study is not valid.", *problems])) from None
