"""What methods are applied to: groups of packed rows, from a user's file or from simulated trials."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from isingbench.datasets._support.arrays import Flags, Floats, Integers
from isingbench.datasets._support.errors import InputError
from isingbench.datasets.samples import Batch, Samples, unchecked


def check_subjects(subjects: object, rows: int | None = None) -> None:
    """`rows` is the number of rows, where that is known."""
    if isinstance(subjects, np.ndarray) and subjects.dtype.kind == "i" and subjects.shape == (rows or subjects.size,):
        if 0 <= subjects.min(initial=0) <= subjects.max(initial=0) < len(subjects):
            return
        raise InputError(f"subjects must be codes from 0 to at most {len(subjects) - 1}.")
    raise InputError("subjects must be an array of whole numbers from 0, one for each row.")


@dataclass(frozen=True, eq=False)
class Covariate:
    """Something besides the group that may move how often the items occur.

    Attributes
    ----------
    name : str
    kind : {"numeric", "categorical", "total"}
        A total is the number of items present in the row, on which a group may have been selected.
    values : ndarray
        For each row, group after group: its number, or its category's code.
    """

    name: str
    kind: Literal["numeric", "categorical", "total"]
    values: Floats


@dataclass(frozen=True, eq=False)
class Data:
    """Groups of binary rows on the same items. A user's data are a single trial.

    Attributes
    ----------
    groups : tuple of Batch
        Each group's rows in every trial. The last group is the one that may have changed.
    labels : tuple of str
        The groups' names.
    names : tuple of str or None
        The items' names.
    subjects : ndarray or None
        For repeated measures: a code from 0 for each row's subject, group after group.
    notes : tuple of str
        How values were read, and what was set aside.
    cautions : int
        How many of the first notes are guesses, which must be read before the answer.
    gaps : ndarray or None
        (rows, p), group after group: whether each cell is missing. There `groups` holds the group's commoner value.
    covariates : tuple of Covariate
    """

    groups: tuple[Batch, ...]
    labels: tuple[str, ...] = ("first", "second")
    names: tuple[str, ...] | None = None
    subjects: Integers | None = None
    notes: tuple[str, ...] = ()
    cautions: int = 0
    gaps: Flags | None = None
    covariates: tuple[Covariate, ...] = ()

    def __post_init__(self) -> None:
        if not self.groups or not all(isinstance(group, Batch) for group in self.groups):
            raise InputError("groups must hold a Batch for each group.")
        if len({(len(group), group.p) for group in self.groups}) > 1:
            raise InputError("Every group must have the same items and the same number of trials.")
        if self.names is not None and len(self.names) != self.p:
            raise InputError(f"names must hold {self.p} names, one an item.")
        if self.subjects is not None:
            check_subjects(self.subjects, sum(self.n))
        if self.gaps is not None and (self.gaps.shape != (sum(self.n), self.p) or self.gaps.dtype.kind != "b"):
            raise InputError("gaps must hold true or false for each cell.")
        if any(
            np.shape(each.values) != (sum(self.n),) or not np.isfinite(each.values).all() for each in self.covariates
        ):
            raise InputError("A covariate must have a number for each row.")

    @classmethod
    def of(cls, samples: dict[str, Samples], subjects: Integers | None = None, notes: tuple[str, ...] = ()) -> "Data":
        """A single trial, from each label's rows."""
        names = next((x.names for x in samples.values() if x.names), None)
        return cls(tuple(x.batch() for x in samples.values()), tuple(samples), names, subjects, notes)

    @property
    def p(self) -> int:
        return self.groups[0].p

    @property
    def n(self) -> tuple[int, ...]:
        """The rows in each group."""
        return tuple(group.n for group in self.groups)

    @property
    def trials(self) -> int:
        return len(self.groups[0])

    @property
    def samples(self) -> tuple[Samples, ...]:
        """Each group's rows in the first trial."""
        return tuple(unchecked(Samples, words=group.words[0], n=group.n, names=self.names) for group in self.groups)

    @property
    def variables(self) -> list[str]:
        """The items' names, or else their numbers."""
        return list(self.names or map(str, range(self.p)))

    def regrouped(self, sides: Mapping[str, Sequence[int]]) -> "Data":
        """A single trial's data as new groups, each of which joins some of the old ones."""
        starts, samples = np.cumsum([0, *self.n]), self.samples
        rows = np.concatenate([np.arange(starts[at], starts[at + 1]) for side in sides.values() for at in side])
        return replace(
            self,
            groups=tuple(Samples.joined([samples[at] for at in side]).batch() for side in sides.values()),
            labels=tuple(sides),
            subjects=None if self.subjects is None else np.unique(self.subjects[rows], return_inverse=True)[1],
            gaps=self.gaps[rows] if self.gaps is not None and self.gaps[rows].any() else None,
            covariates=tuple(replace(each, values=each.values[rows]) for each in self.covariates),
        )

    def trial(self, at: int) -> "Data":
        return replace(self, groups=tuple(group[at].batch() for group in self.groups))
