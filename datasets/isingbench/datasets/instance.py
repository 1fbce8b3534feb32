"""One drawn graph: P, and the changed and unchanged models that a method must tell apart."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from isingbench.datasets._support.arrays import Floats, Integers
from isingbench.datasets._support.errors import InputError
from isingbench.datasets._support.graphs import edge_codes, weights_at
from isingbench.datasets._support.pairs import position
from isingbench.datasets.blocks import Ensemble
from isingbench.datasets.model import IsingModel, check_models

UNCHANGED = "unchanged"
GIVEN = "given"  # the change, and the one alternative, of a dataset that returns Q itself


@dataclass(frozen=True, eq=False)
class Instance:
    """P, the models that the second group's rows may come from, and the true change.

    Attributes
    ----------
    model : IsingModel
        P.
    nulls : mapping of str to IsingModel
        The models that count as unchanged: "unchanged" first, then any tolerated changes.
    alternatives : mapping of str to IsingModel
        One Q for each placement. Empty if nothing changes.
    change : str
        The kind of change.
    s : int
        Each Q differs from P in at least this many pairs.
    known : bool
        Whether methods may be given P itself.
    tolerance, ratio, paired : float
        As in a study file.
    """

    model: IsingModel
    nulls: Mapping[str, IsingModel]
    alternatives: Mapping[str, IsingModel]
    change: str
    s: int
    tolerance: float = 0.0
    known: bool = True
    ratio: float = 1.0
    paired: float = 0.0
    ensemble: Ensemble | None = None  # where the lower limits apply

    def __post_init__(self) -> None:
        check_models(self.model, *self.nulls.values(), *self.alternatives.values())
        if UNCHANGED not in self.nulls:
            raise InputError(f"nulls must hold a model named {UNCHANGED!r}.")

    @classmethod
    def of_pair(cls, model: IsingModel, changed: IsingModel) -> "Instance":
        """Q's fields are no change of network, so the null has them too."""
        check_models(model, changed)
        s = len(differing_pairs(model, changed))
        nulls = {UNCHANGED: model.replace(fields=changed.fields)}
        return cls(model, nulls, {GIVEN: changed} if s else {}, GIVEN, s)

    @cached_property
    def given_model(self) -> "Instance":
        """The instance as it is put to a method that is given P, for which a field that moves is a change too."""
        if np.array_equal(self.nulls[UNCHANGED].fields, self.model.fields):
            return self
        return replace(self, nulls={UNCHANGED: self.model}, alternatives={GIVEN: self.truth})

    @property
    def tolerated(self) -> int:
        """The most changed pairs that still count as unchanged."""
        return math.floor(self.tolerance * self.s + 1e-9)

    @property
    def truth(self) -> IsingModel:
        """The first Q. For a metric, the model that the trial's second group came from."""
        return next(iter(self.alternatives.values()), self.nulls[UNCHANGED])

    @cached_property
    def changed_pairs(self) -> Integers:
        """(k, 2): the pairs whose coupling differs between P and `truth`."""
        return differing_pairs(self.model, self.truth)

    @cached_property
    def true_change(self) -> Floats:
        """`truth`'s coupling less P's for every pair, in the order of `np.triu_indices(p, 1)`."""
        p = self.model.p
        change = np.zeros(p * (p - 1) // 2)
        change[position(p, self.truth.edges)] = self.truth.weights
        change[position(p, self.model.edges)] -= self.model.weights
        change.flags.writeable = False
        return change


def differing_pairs(first: IsingModel, second: IsingModel) -> Integers:
    """(k, 2): the pairs whose couplings differ by more than rounding."""
    p = first.p
    pairs = np.column_stack(np.divmod(np.union1d(edge_codes(p, first.edges), edge_codes(p, second.edges)), p))
    before, after = (weights_at(p, model.edges, model.weights, pairs) for model in (first, second))
    return pairs.compress(~np.isclose(before, after, rtol=1e-12, atol=0), axis=0)
