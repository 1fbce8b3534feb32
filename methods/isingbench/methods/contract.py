"""What a method is: a function, a decorator that says what it takes, and one batched way to call it."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, overload

import numpy as np
from numpy.typing import ArrayLike

from isingbench.datasets._support.arrays import Floats, Integers
from isingbench.datasets._support.errors import InputError
from isingbench.datasets._support.plugins import check_options, name_of
from isingbench.datasets.model import IsingModel
from isingbench.datasets.reading.in_memory import as_samples
from isingbench.datasets.samples import Batch, Samples
from isingbench.methods.edge_sets import EdgeSets
from isingbench.methods.inference import Inference

Takes = Literal["model", "two samples", "one sample"]


class NotApplicable(InputError):
    """The method does not cover this case. A study lists it as skipped, with this message."""


class ContractError(InputError):
    """A method returned something that its decorator does not allow."""


@dataclass(frozen=True, eq=False)
class Evidence:
    """What a locator may return in place of bare edges: its own score from the same fit."""

    score: float
    edges: ArrayLike


@dataclass(frozen=True, eq=False)
class Findings:
    """A method's answers for a batch: a score a trial, a set of edges a trial, or both."""

    scores: Floats | None = None
    edges: EdgeSets | None = None


@dataclass(frozen=True)
class Question:
    """What a published cutoff may depend on. It never includes Q."""

    model: IsingModel
    n: int
    n_first: int  # rows in the first sample, for a method that takes two
    s: int
    change: str
    tolerated: int  # the most changed edges that still count as unchanged


@dataclass(frozen=True, eq=False)
class Method:
    """A decorated function, with its options."""

    function: Callable[..., Any]
    takes: Takes
    returns_edges: bool
    # The function takes `Batch`es in place of arrays, and returns `Findings`.
    batched: bool = False
    # cutoff(question, **options): the published rule rejects scores above it.
    cutoff: Callable[..., float] | None = None
    # inference(first, second, resampling, **options): the method's own account of a user's data.
    inference: Callable[..., Inference] | None = None
    options: Mapping[str, Any] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return name_of(self.function)

    @cached_property
    def _wants_rng(self) -> bool:
        return "rng" in inspect.signature(self.function).parameters

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        """The function's own answer for one set of plain arrays."""
        if options:
            return self.using(**options)(*arguments)
        if self.batched:
            arguments = tuple(x if isinstance(x, IsingModel) else as_samples(x).batch() for x in arguments)
        rng = {"rng": np.random.default_rng(0)} if self._wants_rng else {}
        return self.function(*arguments, **self.options, **rng)

    def using(self, **options: Any) -> "Method":
        """The same method with these options set."""
        options = {**self.options, **options}
        check_options(self.name, self.function, options, supplied=1 if self.takes == "one sample" else 2)
        return replace(self, options=options)

    def run(self, *inputs: IsingModel | Batch, seeds: Sequence[int] = (0,)) -> Findings:
        """The answers for a batch. `seeds`, one a trial, feed a function that has an `rng` parameter."""
        batch = inputs[-1]
        assert isinstance(batch, Batch)
        if self.batched:
            findings = self.function(*inputs, **self.options)
        else:
            answers = [self._answer(inputs, trial, seeds) for trial in range(len(batch))]
            findings = self._gather(answers, batch.p)
        return self._checked(findings, len(batch))

    def _answer(self, inputs: Sequence[IsingModel | Batch], trial: int, seeds: Sequence[int]) -> Any:
        arguments = [read_only(each[trial]) if isinstance(each, Batch) else each for each in inputs]
        rng = {"rng": np.random.default_rng(seeds[trial])} if self._wants_rng else {}
        return self.function(*arguments, **self.options, **rng)

    def _gather(self, answers: list[Any], p: int) -> Findings:
        if not self.returns_edges:
            return Findings(scores=np.array([self._score(answer) for answer in answers]))
        if all(isinstance(answer, Evidence) for answer in answers):
            scores = np.array([self._score(answer.score) for answer in answers])
            return Findings(scores, EdgeSets.of([self._edges(answer.edges, p) for answer in answers], p))
        return Findings(edges=EdgeSets.of([self._edges(answer, p) for answer in answers], p))

    def _score(self, answer: Any) -> float:
        if not isinstance(answer, float):
            found = np.asarray(answer)
            if found.ndim or found.dtype.kind not in "biuf":
                raise ContractError(f"{self.name} must return one number, but returned {_describe(answer)}.")
        return float(answer)

    def _edges(self, answer: Any, p: int) -> Integers:
        try:
            edges = np.asarray(list(answer) if isinstance(answer, Set | Iterator) else answer)
        except ValueError:  # ragged
            edges = np.array(None)
        if edges.size == 0:
            return np.empty((0, 2), np.int64)
        if edges.ndim != 2 or edges.shape[1] != 2 or edges.dtype.kind not in "iu":
            raise ContractError(
                f"{self.name} must return edges as integers of shape (k, 2), but returned {_describe(answer)}."
            )
        if edges.min() < 0 or edges.max() >= p or (edges[:, 0] == edges[:, 1]).any():
            raise ContractError(f"{self.name} must return pairs of different nodes from 0 to {p - 1}.")
        return edges.astype(np.int64, copy=False)

    def _checked(self, findings: Any, trials: int) -> Findings:
        if not isinstance(findings, Findings):
            raise ContractError(f"{self.name} must return Findings, but returned {_describe(findings)}.")
        scores, edges = findings.scores, findings.edges
        if self.returns_edges and (edges is None or edges.trials != trials):
            raise ContractError(f"{self.name} must return one set of edges for each trial.")
        if scores is None and self.returns_edges:
            return findings
        if scores is None or np.shape(scores) != (trials,):
            raise ContractError(f"{self.name} must return one score for each trial.")
        if not np.isfinite(scores).all():
            shown = "NaN" if np.isnan(scores).any() else "an infinite score"
            raise ContractError(f"{self.name} returned {shown}; a score must be finite.")
        return findings


def read_only(samples: Samples) -> Floats:
    """The array that a plain function receives."""
    x: Floats = samples.__array__()
    x.flags.writeable = False
    return x


def _describe(answer: object) -> str:
    if isinstance(answer, np.ndarray):
        return f"an array of {answer.dtype} with shape {answer.shape}"
    return "None" if answer is None else f"a {type(answer).__name__}"


@dataclass(frozen=True)
class _Decorator:
    takes: Takes
    returns_edges: bool

    @overload
    def __call__(self, function: Callable[..., Any], /) -> Method: ...
    @overload
    def __call__(self, /, **settings: Any) -> Callable[[Callable[..., Any]], Method]: ...
    def __call__(self, function: Callable[..., Any] | None = None, /, **settings: Any) -> Any:
        """Use bare, or with any of `batched`, `cutoff` and `inference`: see `Method`."""

        def decorate(function: Callable[..., Any]) -> Method:
            return Method(function, self.takes, self.returns_edges, **settings)

        return decorate if function is None else decorate(function)


one_sample_test = _Decorator("model", returns_edges=False)
two_sample_test = _Decorator("two samples", returns_edges=False)
one_sample_locator = _Decorator("model", returns_edges=True)
two_sample_locator = _Decorator("two samples", returns_edges=True)
learner = _Decorator("one sample", returns_edges=True)
