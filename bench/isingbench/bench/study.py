"""The study file: its keys, and loading one."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from isingbench.datasets._support.errors import InputError, unknown
from isingbench.datasets.changes._edits import CHANGES, PLACEMENTS

BUNDLED = Path(__file__).parent / "studies"
PROBLEMS = ("gof", "eof", "sl")
RULES = ("published", "level", "best")
MAX_TRIALS = 10_000_000
MAX_ROWS = 10_000_000

T = TypeVar("T")


def _as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple | range) else [value]


def _one_of(what: str, choices: tuple[str, ...]) -> AfterValidator:
    def check(name: str) -> str:
        if name not in choices:
            raise unknown(what, name, choices)
        return name

    return AfterValidator(check)


OneOrMore = Annotated[
    list[T], Field(min_length=1), BeforeValidator(_as_list), AfterValidator(lambda given: [*dict.fromkeys(given)])
]
Rows = Annotated[int, Field(ge=1, le=MAX_ROWS)]
Trials = Annotated[int, Field(ge=1, le=MAX_TRIALS)]
Share = Annotated[float, Field(gt=0, lt=1)]


class _Section(BaseModel):
    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, Mapping) else ():
            if key not in cls.model_fields:
                raise unknown("key", key, cls.model_fields)
        return given


class _Entry(BaseModel):
    """A method or a dataset. Keys that are not listed here are its own options."""

    model_config = ConfigDict(extra="allow")

    use: Any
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


class DatasetEntry(_Entry):
    change: Annotated[str, _one_of("change", CHANGES)] | None = None
    s: OneOrMore[Annotated[int, Field(ge=1)]]
    alternatives: OneOrMore[Annotated[str, _one_of("alternative", PLACEMENTS)]] = list(PLACEMENTS)
    tolerance: OneOrMore[Annotated[float, Field(ge=0, lt=1)]] = [0.0]
    tolerated: Annotated[str, _one_of("change", CHANGES)] | None = None
    weight: float | None = None
    known: bool = True


class Risk(_Section):
    n: OneOrMore[Rows]


class Complexity(_Section):
    n_max: Rows = 100_000
    power: Share | None = None
    rate: bool = False


class Speed(_Section):
    n: OneOrMore[Rows]


class Hessian(_Section):
    pass


class Study(_Section):
    title: str = "Study"
    description: str = ""
    seed: Annotated[int, Field(ge=0)] = 0
    trials: Trials = 1000
    problem: OneOrMore[Annotated[str, _one_of("problem", PROBLEMS)]] = ["gof"]
    rules: OneOrMore[Annotated[str, _one_of("rule", RULES)]] = list(RULES)
    level: Share = 0.05
    time_limit: Annotated[float, Field(gt=0, le=1e6)] = 60.0
    methods: Annotated[list[MethodEntry], Field(min_length=1)]
    datasets: Annotated[list[DatasetEntry], Field(min_length=1)]
    risk: Risk | None = None
    complexity: Complexity | None = None
    speed: Speed | None = None
    hessian: Hessian | None = None

    @model_validator(mode="after")
    def _measures_something(self) -> "Study":
        if not (self.risk or self.complexity or self.speed or self.hessian):
            raise InputError("Nothing is measured: add a section [risk], [complexity] or [speed].")
        if self.complexity and self.complexity.power and (self.problem, self.rules) != (["gof"], ["level"]):
            raise InputError('A target power needs problem = "gof" and rules = ["level"].')
        return self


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
