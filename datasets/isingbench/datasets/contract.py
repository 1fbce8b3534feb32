"""What a dataset and a change are: functions that build P, and that turn P into Q."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from math import inf
from typing import Any, Generic, TypeVar, overload

import numpy as np

from isingbench.datasets._support.errors import InputError, flag, number, probability
from isingbench.datasets._support.options import Options, name_of, options_of
from isingbench.datasets._support.seeds import derived_key
from isingbench.datasets._support.user_code import at_home
from isingbench.datasets.amounts import Amount
from isingbench.datasets.blocks import Widget
from isingbench.datasets.model import IsingModel, check_models


@dataclass(frozen=True, eq=False)
class Family:
    """P, the class that every Q stays in, and how the two groups differ apart from their edges.

    Parameters
    ----------
    model : IsingModel
        P.
    acyclic : bool
        Whether every Q must be a forest.
    rewired_degree, added_degree : float
        The most edges at a node after `rewire`, and after `add`.
    shift : float or str
        How far the second group's fields lie from the first's. A number goes up or down at random for each node.
    ratio : float
        Rows in the first group for each row in the second.
    paired : float
        For repeated measures: the chance that a subject repeats its row, if nothing changes.
    change : str or Change
        The change made when none is named. A `Change` is the only one allowed.
    changed : IsingModel, optional
        Q, if the dataset gives it.
    """

    model: IsingModel
    acyclic: bool = False
    rewired_degree: float = inf
    added_degree: float = inf
    shift: Amount = 0.0
    ratio: float = 1.0
    paired: float = 0.0
    change: "str | Change" = "delete"
    changed: IsingModel | None = None
    widget: Widget | None = None  # while P is still its plain copies

    def __post_init__(self) -> None:
        check_models(self.model, *filter(None, [self.changed]))
        flag("acyclic", self.acyclic)
        number("ratio", self.ratio, 0.001, 1000)
        probability("paired", self.paired)


@dataclass(frozen=True, eq=False)
class Change:
    """A function from P to Q, marked by `change`. Calling it calls the function as written."""

    function: Callable[..., IsingModel]
    name: str
    # largest(family, size): the largest change of at most `size` pairs that it can make, if not `size` itself.
    largest: Callable[[Family, int], int] | None = None

    @property
    def signature(self) -> Options:
        return options_of(self.function, 1, ("s", "rng", "placement", "family"))

    def __call__(self, *arguments: Any, **options: Any) -> IsingModel:
        return self.function(*arguments, **options)

    def apply(self, family: Family, s: int | None, placement: str, seed: int, options: Mapping[str, Any]) -> IsingModel:
        rng = np.random.default_rng(derived_key(seed, self.name, s or 0, placement))
        offered = {"s": s, "rng": rng, "placement": placement, "family": family}
        supplied = {name: offered[name] for name in self.signature.supplied}
        model, changed = family.model, _called(self.name, self.function, family.model, **supplied, **options)
        if not isinstance(changed, IsingModel) or changed.p != model.p:
            raise InputError(f"The change {self.name} must return an IsingModel on P's {model.p} nodes.")
        return model.replace(edges=changed.edges, weights=changed.weights, fields=changed.fields)


@overload
def change(function: Callable[..., IsingModel], /) -> Change: ...
@overload
def change(*, largest: Callable[[Family, int], int]) -> Callable[[Callable[..., IsingModel]], Change]: ...
def change(function: Any = None, /, *, largest: Any = None) -> Any:
    """Mark a function from P to Q as a change.

    Parameters
    ----------
    function : callable
        Takes P and returns an `IsingModel`. Parameters named `s`, `rng`, `placement` and `family` are filled in by
        the harness. Any others are options.
    largest : callable, optional
        `largest(family, size)` rounds the size of a tolerated change down to one that the function can make.

    Examples
    --------
    >>> @change
    ... def halve(model, s, rng):
    ...     weights = model.weights.copy()
    ...     weights[rng.choice(len(weights), s, replace=False)] /= 2
    ...     return model.replace(weights=weights)
    """

    def decorate(function: Callable[..., IsingModel]) -> Change:
        return Change(function, name_of(function), largest)

    return decorate if function is None else decorate(function)


Built = TypeVar("Built", bound=IsingModel | tuple[IsingModel, IsingModel] | Family | Widget)


@dataclass(frozen=True, eq=False)
class Dataset(Generic[Built]):
    """A function marked by `dataset`. Calling it calls the function as written."""

    function: Callable[..., Built]

    @property
    def name(self) -> str:
        return name_of(self.function)

    @property
    def signature(self) -> Options:
        return options_of(self.function, 0, ("rng",))

    def __call__(self, *arguments: Any, **parameters: Any) -> Built:
        return self.function(*arguments, **parameters)

    def build(self, seed: int, parameters: Mapping[str, Any]) -> Family:
        self.signature.check(parameters)
        supplied = {name: np.random.default_rng(derived_key(seed, self.name)) for name in self.signature.supplied}
        match built := _called(self.name, self.function, **parameters, **supplied):
            case Family():
                return built
            case IsingModel():
                return Family(built)
            case Widget():
                return _lifted(replace(built, seed=seed))
            case (IsingModel() as model, IsingModel() as changed):
                if model.p != changed.p or (model.names and changed.names and model.names != changed.names):
                    raise InputError(f"{self.name} returned a P and a Q whose nodes differ in number, name or order.")
                return Family(model, changed=changed)
        raise InputError(
            f"{self.name} must return an IsingModel, two of them, or a Family, not a {type(built).__name__}."
        )


def dataset(function: Callable[..., Built]) -> Dataset[Built]:
    """Mark a function as a dataset.

    Parameters
    ----------
    function : callable
        Returns P, the pair (P, Q), or a `Family`. A parameter named `rng` gets a generator seeded by the study.

    Examples
    --------
    >>> @dataset
    ... def one_edge(weight=0.5):
    ...     return IsingModel(2, [(0, 1)], weight), IsingModel(2, [(0, 1)], -weight)
    """
    return Dataset(function)


def _lifted(widget: Widget) -> Family:
    kind = "add" if len(widget.after.edges) > len(widget.before.edges) else "delete"
    own = Change(widget.change, kind, lambda _, size: size - size % widget.block.changed_edges)
    return Family(widget.lifted(0), change=own, widget=widget)


def _called(name: str, function: Callable[..., object], /, *arguments: Any, **options: Any) -> object:
    at_home(function)
    try:
        return function(*arguments, **options)
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{name} raised {type(error).__name__}: {error}") from error
