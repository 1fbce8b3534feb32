"""From seeds to the 64-bit keys that samplers start from."""

import hashlib
from numbers import Integral

import numpy as np

from isingbench.datasets._support.errors import InputError, whole_number

Seed = int | np.random.Generator | np.random.SeedSequence | None


def stream_key(rng: Seed) -> int:
    """64 bits that stand for a seed or a generator's next draw."""
    if type(rng) is int and 0 <= rng < 2**64:
        return rng  # building a Generator costs more than a small sample
    if isinstance(rng, Integral):
        return whole_number("A seed", rng, 0, 2**64 - 1)
    if rng is not None and not isinstance(
        rng, np.random.Generator | np.random.SeedSequence | np.random.BitGenerator | np.random.RandomState
    ):
        raise InputError(f"rng must be a whole number or a numpy.random.Generator, not {rng!r}.")
    return int(np.random.default_rng(rng).integers(2**64, dtype=np.uint64))


def derived_key(*parts: int | str) -> int:
    """64 bits that depend on `parts` alone, the same in every process."""
    return int.from_bytes(hashlib.sha256("|".join(map(str, parts)).encode()).digest()[:8])
