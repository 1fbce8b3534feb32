"""What a method is: a function, a decorator that says what it takes, and one batched way to call it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, overload

import numpy as np

from isingbench.datasets._support.arrays import Floats
from isingbench.datasets._support.errors import InputError, flag
from isingbench.datasets._support.options import Options, name_of, options_of
from isingbench.datasets.model import IsingModel
from isingbench.datasets.reading.in_memory import as_samples
from isingbench.datasets.samples import Batch, Samples
from isingbench.methods.calibration.resampling import Resampling
from isingbench.methods.findings import ContractError, Findings, checked, describe, stacked

Takes = Literal["model", "two samples", "one sample"]


class NotApplicable(InputError):
    """The method does not cover this case. A study lists it as skipped, with this message."""


class NoAnswer(InputError):
    """The method cannot answer on these particular rows. A study counts the trial as finding nothing, and says so."""


@dataclass(frozen=True)
class Question:
    """What a published cutoff may depend on. It never includes Q.

    Attributes
    ----------
    model : IsingModel
    n, n_first : int
        The rows to judge, and those of the first sample.
    s : int
    change : str
    tolerated : int
        The most changed edges that still count as unchanged.
    """

    model: IsingModel
    n: int
    n_first: int
    s: int
    change: str
    tolerated: int


@dataclass(frozen=True, eq=False)
class Method:
    """A decorated function, with its settings and its options. The decorators describe the settings."""

    function: Callable[..., Any]
    takes: Takes
    returns_edges: bool
    batched: bool = False
    packed: bool = False
    cutoff: Callable[..., float] | None = None
    setup: Callable[..., Any] | None = None
    inference: Callable[..., Findings] | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    adjusts: bool = False

    def __post_init__(self) -> None:
        flag("batched", self.batched)
        flag("packed", self.packed)
        flag("adjusts", self.adjusts)
        for name in ("function", "cutoff", "setup", "inference"):
            if not callable(given := getattr(self, name)) and (given is not None or name == "function"):
                raise InputError(f"A method's {name} must be a function, not {given!r}.")
        if self.setup and (self.takes != "model" or "setup" not in self.signature.supplied):
            raise InputError(f"To have a set-up, {self.name} must take the model, and a parameter named setup.")

    @property
    def name(self) -> str:
        return name_of(self.function)

    @cached_property
    def signature(self) -> Options:
        supplied = ("rng", "resampling", *["setup"] * bool(self.setup))
        return options_of(self.function, 1 if self.takes == "one sample" else 2, supplied)

    @property
    def resamples(self) -> bool:
        """Whether it says more when given a `Resampling`."""
        return bool(self.inference) or "resampling" in self.signature.supplied

    @cached_property
    def _setups(self) -> dict[tuple[IsingModel, str], Any]:
        return {}

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        """The function's own answer for one set of plain arrays."""
        if options:
            return self.using(**options)(*arguments)
        if self.batched or self.packed:
            packed = (x if isinstance(x, IsingModel) else as_samples(x) for x in arguments)
            arguments = tuple(x.batch() if self.batched and isinstance(x, Samples) else x for x in packed)
        return self._call(arguments, 0, None)

    def using(self, /, **options: Any) -> "Method":
        """The same method with these options set."""
        options = {**self.options, **options}
        self.signature.check(options)
        return replace(self, options=options)

    def prepare(self, model: IsingModel) -> Any:
        """The result of the method's set-up, which runs once for each model."""
        key = model, model.fingerprint  # a set-up may follow the order of the edges
        if self.setup and key not in self._setups:
            wanted = options_of(self.setup, 1, ())
            options = {
                name: value for name, value in (self.signature.defaults | dict(self.options)).items() if name in wanted
            }
            self._setups[key] = self.setup(model, **options)
        return self._setups.get(key)

    def run(
        self, *inputs: IsingModel | Batch, seeds: Sequence[int] = (0,), resampling: Resampling | None = None
    ) -> Findings:
        """The checked answers for a batch, with one of `seeds` a trial. `resampling` is for a batch of one."""
        batch = inputs[-1]
        assert isinstance(batch, Batch)
        if resampling and self.inference and isinstance(inputs[0], Batch):
            findings = self._gathered([self.inference(*self._rows(inputs, 0), resampling, **self.options)])
        elif not self.batched:
            trials = range(len(batch))
            findings = self._gathered([self._call(self._rows(inputs, at), seeds[at], resampling) for at in trials])
        elif not isinstance(findings := self._call(inputs, seeds[0], resampling), Findings):
            raise ContractError(f"{self.name} must return Findings, but returned {describe(findings)}.")
        if self.returns_edges and findings.edges is None:
            raise ContractError(f"{self.name} must return edges as integers of shape (k, 2), but returned None.")
        if findings.score is None and findings.pvalue is None and findings.edges is None:
            raise ContractError(f"{self.name} must return one number, but returned None.")
        return checked(findings, len(batch), batch.p, self.name)

    def _rows(self, inputs: Sequence[IsingModel | Batch], trial: int) -> list[Any]:
        rows = (each[trial] if isinstance(each, Batch) else each for each in inputs)
        return [read_only(each) if isinstance(each, Samples) and not self.packed else each for each in rows]

    def _call(self, arguments: Sequence[Any], seed: int, resampling: Resampling | None) -> Any:
        supplied: dict[str, Any] = {}
        for name in self.signature.supplied:
            if name == "setup":
                supplied[name] = self.prepare(arguments[0])
            else:
                supplied[name] = np.random.default_rng(seed) if name == "rng" else resampling
        return self.function(*arguments, **self.options, **supplied)

    def _gathered(self, answers: list[Any]) -> Findings:
        def as_findings(answer: Any) -> Findings:
            if isinstance(answer, Findings):
                return answer
            return Findings(edges=answer) if self.returns_edges else Findings(answer)

        return stacked([as_findings(answer) for answer in answers], self.name)


def read_only(samples: Samples) -> Floats:
    """The array that a plain function receives."""
    x: Floats = samples.__array__()
    x.flags.writeable = False
    return x


_DOCUMENTATION = """Mark a function that takes {takes} and returns {returns}, or `Findings`.

    Use it bare, or with settings. Data are read-only (n, p) arrays of ±1. A parameter named `rng` gets a generator,
    and one named `resampling` gets a `Resampling`, or None when no p-value or interval is wanted. Any others are
    options.

    Parameters
    ----------
    batched : bool
        The function takes each sample as a `Batch` of trials, and returns `Findings` for all of them.
    packed : bool
        The function takes each sample as `Samples`.
    adjusts : bool
        The function heeds `gaps`, `covariates` and `comparisons` in its `Resampling`.
    cutoff : callable
        `cutoff(question, **options)` is the score above which the published rule rejects.
    setup : callable
        `setup(model)` runs once for each model, and the function gets its result as the parameter `setup`.
    inference : callable
        `inference(first, second, resampling, **options)` returns `Findings`, and is called in the function's place
        when a p-value or intervals are wanted.
    """


class _Decorator:
    def __init__(self, takes: Takes, returns_edges: bool, arguments: str) -> None:
        self._takes, self._returns_edges = takes, returns_edges
        self.__doc__ = _DOCUMENTATION.format(takes=arguments, returns="(k, 2) edges" if returns_edges else "a score")

    @overload
    def __call__(self, function: Callable[..., Any], /) -> Method: ...
    @overload
    def __call__(self, /, **settings: Any) -> Callable[[Callable[..., Any]], Method]: ...
    def __call__(self, function: Callable[..., Any] | None = None, /, **settings: Any) -> Any:
        def decorate(function: Callable[..., Any]) -> Method:
            return Method(function, self._takes, self._returns_edges, **settings)

        return decorate if function is None else decorate(function)


one_sample_test = _Decorator("model", False, "`model, x`")
two_sample_test = _Decorator("two samples", False, "`first, second`")
one_sample_locator = _Decorator("model", True, "`model, x`")
two_sample_locator = _Decorator("two samples", True, "`first, second`")
learner = _Decorator("one sample", True, "`x`")
