"""What a dataset is: a function that builds P, and says which changes keep it in its class."""

import inspect
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np

from isingbench.datasets._support.arrays import Floats
from isingbench.datasets._support.errors import InputError
from isingbench.datasets._support.plugins import check_options, name_of
from isingbench.datasets.model import IsingModel


@dataclass(frozen=True, eq=False)
class Block:
    """A block's likelihood ratio Q0/P0: the values that it takes, and how likely each is under P0."""

    log_probabilities: Floats
    log_ratios: Floats
    changed_edges: int

    @classmethod
    def tilted(cls, log_weights: Floats, tilt: Floats, changed_edges: int) -> "Block":
        """From classes of states with unnormalised `log_weights` under P0, to which Q0 adds `tilt`."""
        log_probabilities = log_weights - np.logaddexp.reduce(log_weights)
        tilt = tilt - tilt[log_probabilities.argmax()]  # a cold block's tiny divergence survives rounding
        return cls(log_probabilities, tilt - np.logaddexp.reduce(log_probabilities + tilt), changed_edges)

    @property
    def chi_square(self) -> float:
        root = self.log_probabilities / 2
        return float(((np.exp(root + self.log_ratios) - np.exp(root)) ** 2).sum())

    @property
    def kl(self) -> float:
        return max(0.0, float(np.exp(self.log_probabilities + self.log_ratios) @ self.log_ratios))


@dataclass(frozen=True, eq=False)
class Widget:
    """P is disjoint copies of `before`; a change turns some of them into `after`."""

    before: IsingModel
    after: IsingModel
    block: Block
    p: int


@dataclass(frozen=True, eq=False)
class Family:
    """P, the class that every Q stays in, and how the two groups differ apart from their edges."""

    model: IsingModel
    acyclic: bool = False
    rewired_degree: float = math.inf  # the most edges at a node after `rewire`
    added_degree: float = math.inf  # and after `add`
    shift: float = 0.0  # the second group's fields are each this far from P's, up or down at random
    ratio: float = 1.0  # rows in the first group for each row in the second


Built = TypeVar("Built", bound=IsingModel | Family | Widget)


@dataclass(frozen=True, eq=False)
class Dataset(Generic[Built]):
    """A decorated function. Calling it calls the function as written."""

    function: Callable[..., Built]

    @property
    def name(self) -> str:
        return name_of(self.function)

    def __call__(self, *arguments: Any, **parameters: Any) -> Built:
        return self.function(*arguments, **parameters)

    def build(self, rng: np.random.Generator, **parameters: Any) -> Family | Widget:
        check_options(self.name, self.function, parameters)
        if "rng" in inspect.signature(self.function).parameters:
            parameters["rng"] = rng
        try:
            built: object = self.function(**parameters)
        except InputError:
            raise
        except Exception as error:
            raise InputError(f"{self.name} raised {type(error).__name__}: {error}") from error
        if not isinstance(built, IsingModel | Family | Widget):
            raise InputError(f"{self.name} must return an IsingModel or a Family, not a {type(built).__name__}.")
        return Family(built) if isinstance(built, IsingModel) else built


def dataset(function: Callable[..., Built]) -> Dataset[Built]:
    """Mark a function as a dataset. A parameter named `rng` gets a generator seeded by the study."""
    return Dataset(function)
