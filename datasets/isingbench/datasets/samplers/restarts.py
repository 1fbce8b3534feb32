"""The outer loop of coupling from the past (Propp and Wilson 1996): start further back until the bounds meet.

Randomness is a function of (seed, time, place), so starting further back reuses it, and the draw does not
depend on how far back was tried.
"""

from abc import ABC, abstractmethod

import numpy as np

from isingbench.datasets._support.arrays import Flags, Integers, Words
from isingbench.datasets._support.errors import InputError
from isingbench.datasets._support.lanes import WIDTH

_MAX_SWEEPS = 2**18  # a backstop, so far past what a pilot accepts that bad luck does not reach it


class FromThePast(ABC):
    _sweeps: int  # how far back the first try starts; it affects speed alone

    @abstractmethod
    def _run(self, sweeps: int, slots: Integers, seeds: Words, words: Words) -> Flags:
        """Write `words[slots]` from `sweeps` sweeps back, and say in which of them every row's bounds met."""

    def fill(self, words: Words, seeds: Words) -> None:
        pending, sweeps = np.arange(len(seeds)), self._sweeps
        head = pending[:WIDTH]  # a start that is too near is found out on a few words
        while len(pending):
            met = self._run(sweeps, head, seeds, words)
            if met.all():
                head = pending = pending[len(head) :]
                sweeps = self._sweeps
                continue
            if sweeps >= _MAX_SWEEPS:
                raise InputError(f"Cannot sample this model exactly: its chains did not meet within {sweeps} sweeps.")
            pending = np.concatenate([head[~met], pending[len(head) :]])
            if met.mean() < 0.5 and sweeps == self._sweeps:
                self._sweeps = 2 * sweeps
            head, sweeps = head[~met], 2 * sweeps
