"""Binary rows, packed 64 to a word, and the counts that methods need from them."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from isingbench.datasets._support.arrays import Counts, Floats, Integers, Singles, Words
from isingbench.datasets._support.compiling import kernel
from isingbench.datasets._support.errors import InputError, whole_number
from isingbench.datasets._support.lanes import WIDTH, load, popcount, splat, store, store_across

MAX_ROWS = 2**30  # sums over rows fit 32 bits
MAX_PAIRED_NODES = 20_000

# What `Samples.pack` met besides 1.
SAW_MINUS_ONE, SAW_ZERO, SAW_OTHER = 1, 2, 4


@dataclass(frozen=True, eq=False)
class Samples:
    """n rows of p spins. Bit b of `words[w, i]` is set when spin i of row 64w + b is +1; spare bits are 0."""

    words: Words
    n: int
    names: tuple[str, ...] | None = None

    def __post_init__(self) -> None:
        _check_words(self, 2)
        if self.names is not None and len(self.names) != self.p:
            raise InputError(f"names must hold {self.p} names, one a column.")

    @classmethod
    def pack(cls, values: NDArray[Any], names: tuple[str, ...] | None = None) -> tuple["Samples", int]:
        """Pack an (n, p) array, reading 1 as +1 and all else as -1. Also says what else it saw."""
        if not isinstance(values, np.ndarray) or values.ndim != 2 or values.dtype.kind not in "biuf":
            raise InputError("values must be an array of numbers, with rows and columns.")
        n, p = values.shape
        words = np.zeros((-(-n // 64), p), np.uint64)
        seen = _pack(np.ascontiguousarray(values), words)
        return cls(words, n, names), seen

    @classmethod
    def joined(cls, parts: "Sequence[Samples]") -> "Samples":
        """The rows of all, one part after another."""
        return parts[0] if len(parts) == 1 else cls.pack(np.hstack([x.by_node() for x in parts]).T, parts[0].names)[0]

    @property
    def p(self) -> int:
        return int(self.words.shape[1])

    @property
    def shape(self) -> tuple[int, int]:
        return self.n, self.p

    def __len__(self) -> int:
        return self.n

    def __repr__(self) -> str:
        return f"Samples(n={self.n}, p={self.p})"

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        """The rows as (n, p) float64 of ±1."""
        x = np.empty(self.shape)
        _unpack(self.words, x)
        return x if dtype is None else x.astype(dtype, copy=False)

    def by_node(self, constant: bool = False) -> Singles:
        """(p, n) float32 of ±1. With `constant`, a last row that is always +1 follows."""
        spins = np.empty((self.p + constant, self.n), np.float32)
        spins[self.p :] = 1
        _unpack_by_node(self.words, spins)
        return spins

    def moments(self) -> Floats:
        """(p + 1, p + 1): the mean of each product, where the last variable is always +1."""
        moments = np.ones((self.p + 1, self.p + 1))
        np.divide(self.batch().pair_sums()[0], self.n, out=moments[:-1, :-1])
        moments[-1, :-1] = moments[:-1, -1] = self.batch().sums()[0] / self.n
        return moments

    def batch(self) -> "Batch":
        return unchecked(Batch, words=self.words[None], n=self.n)


@dataclass(frozen=True, eq=False)
class Batch:
    """Several trials of n rows each: `words[t]` is laid out as in `Samples`."""

    words: Words
    n: int

    def __post_init__(self) -> None:
        _check_words(self, 3)

    @property
    def p(self) -> int:
        return int(self.words.shape[2])

    def __len__(self) -> int:
        return len(self.words)

    def __getitem__(self, trial: int) -> Samples:
        return unchecked(Samples, words=self.words[operator.index(trial)], n=self.n, names=None)

    def halves(self) -> tuple["Batch", "Batch"]:
        """Each trial's even rows and its odd rows."""
        even = np.uint64(0x5555555555555555)
        # Rows are scattered in the words, but every count ignores cleared bits wherever they lie.
        return _Scattered(self.words & even, (self.n + 1) // 2), _Scattered(self.words & ~even, self.n // 2)

    def sums(self) -> Counts:
        """(trials, p): the sum of each spin over rows."""
        sums = np.empty((len(self), self.p), np.int32)
        _sums(self.words, self.n, sums)
        return sums

    def edge_sums(self, pairs: Integers) -> Counts:
        """(trials, k): the sum of x_i x_j over rows, for each of k pairs."""
        pairs = np.asarray(pairs)
        if pairs.dtype.kind not in "iu" or pairs.shape[1:] != (2,):
            raise InputError(f"pairs must be whole numbers of shape (k, 2), not {pairs.dtype} of {pairs.shape}.")
        sums = np.empty((len(self), len(pairs)), np.int32)
        if not _edge_sums(self.words, self.n, pairs, sums):
            raise InputError(f"A pair names a node outside 0 to {self.p - 1}.")
        return sums

    def pair_sums(self) -> Counts:
        """(trials, p, p): the sum of x_i x_j over rows, for all pairs."""
        return self.padded_pair_sums()[:, : self.p, : self.p]

    def padded_pair_sums(self) -> Counts:
        """The same as a contiguous array for kernels, whose rows go on, with junk, past a multiple of 64."""
        trials, _, p = self.words.shape
        if p > MAX_PAIRED_NODES:
            raise InputError(f"Counting all pairs is limited to p = {MAX_PAIRED_NODES:,}, and p is {p:,}.")
        # The last 16 columns keep rows from falling on the same cache lines.
        sums = np.empty((trials, -(-p // WIDTH) * WIDTH, -(-p // 64) * 64 + 16), np.int32)
        _pair_sums(self.words, self.n, sums)
        return sums


Rows = TypeVar("Rows", Samples, Batch)


def unchecked(kind: type[Rows], **parts: Any) -> Rows:
    """For words that are known to be right: the check would cost as much as sampling a small tree."""
    rows = object.__new__(kind)
    vars(rows).update(parts)
    return rows


def _check_words(rows: Samples | Batch, dimensions: int) -> None:
    """Kernels trust the layout."""
    words, n = rows.words, whole_number("n", rows.n, 1, MAX_ROWS)
    if not isinstance(words, np.ndarray) or words.dtype != np.uint64 or words.ndim != dimensions:
        raise InputError(
            f"words must be an array of uint64 with {dimensions} dimensions. To pack rows, use Samples.pack."
        )
    if words.shape[-2] != -(-n // 64):
        raise InputError(f"{n:,} rows take {-(-n // 64):,} words for each spin, and there are {words.shape[-2]:,}.")
    if not words.flags.c_contiguous:
        object.__setattr__(rows, "words", np.ascontiguousarray(words))
    if n % 64 and words.size and int(words[..., -1, :].max()) >> (n % 64):
        raise InputError(f"The bits past row {n:,} must be 0.")


class _Scattered(Batch):
    def __post_init__(self) -> None:
        """Its words are those of a batch that was checked."""

    def __getitem__(self, trial: int) -> Samples:
        raise TypeError("Half of a batch offers counts only.")


@kernel
def _pack(values: NDArray[Any], words: Words) -> int:
    minus_ones = zeros = ones = 0
    for row in range(values.shape[0]):
        cells, word, bit = values[row], words[row >> 6], np.uint64(1) << np.uint64(row & 63)
        for i in range(len(cells)):
            word[i] |= bit if cells[i] == 1 else np.uint64(0)
            ones += cells[i] == 1
            zeros += cells[i] == 0
            minus_ones += cells[i] == -1
    others = values.size - ones - zeros - minus_ones
    return SAW_MINUS_ONE * (minus_ones > 0) + SAW_ZERO * (zeros > 0) + SAW_OTHER * (others > 0)


@kernel
def _unpack(words: Words, x: Floats) -> None:
    n, p = x.shape
    whole = p - p % WIDTH
    bits = x.view(np.uint64)
    minus_one, sign = np.uint64(0xBFF0000000000000), np.uint64(1 << 63)
    for row in range(n):
        word, shift = row >> 6, 63 - (row & 63)
        for i in range(0, whole, WIDTH):
            store(bits, row * p + i, ((load(words, word * p + i) << shift) & sign) ^ minus_one)
        for i in range(whole, p):
            bits[row, i] = ((words[word, i] << np.uint64(shift)) & sign) ^ minus_one


@kernel
def _unpack_by_node(words: Words, spins: Singles) -> None:
    for i in range(words.shape[1]):
        for w in range(words.shape[0]):
            word, run = words[w, i], spins[i, 64 * w : 64 * w + 64]
            for bit in range(len(run)):
                run[bit] = 1 if (word >> np.uint64(bit)) & np.uint64(1) else -1


@kernel
def _sums(words: Words, n: int, sums: Counts) -> None:
    for trial in range(words.shape[0]):
        total = sums[trial]
        for i in range(len(total)):
            total[i] = -n
        for w in range(words.shape[1]):
            word = words[trial, w]
            for i in range(len(total)):
                total[i] += 2 * popcount(word[i])


@kernel
def _edge_sums(words: Words, n: int, pairs: Integers, sums: Counts) -> bool:
    trials, depth, p = words.shape
    for e in range(len(pairs)):
        if not (0 <= pairs[e, 0] < p and 0 <= pairs[e, 1] < p):
            return False
    for trial in range(trials):
        total = sums[trial]
        for e in range(len(pairs)):
            total[e] = n
        for w in range(depth):
            word = words[trial, w]
            for e in range(len(pairs)):
                total[e] -= 2 * popcount(word[np.uint64(pairs[e, 0])] ^ word[np.uint64(pairs[e, 1])])
    return True


@kernel
def _pair_sums(words: Words, n: int, sums: Counts) -> None:
    trials, depth, p = words.shape
    _, padded, stride = sums.shape
    # Eight nodes' words lie together, so that a tile of pairs reads two short runs of memory.
    panels = np.zeros(padded * depth, np.uint64)
    whole, rows = p - p % WIDTH, splat(n)
    for trial in range(trials):
        for w in range(depth):
            for i in range(0, whole, WIDTH):
                store(panels, i * depth + w * WIDTH, load(words, (trial * depth + w) * p + i))
            for i in range(whole, p):
                panels[whole * depth + w * WIDTH + i - whole] = words[trial, w, i]
        for i in range(0, padded, 4):
            left = (i - i % WIDTH) * depth + i % WIDTH
            for j in range(0, i + 1, WIDTH):
                a = b = c = d = splat(0)
                for w in range(0, depth * WIDTH, WIDTH):
                    right, at = load(panels, j * depth + w), np.uint64(left + w)
                    a += popcount(right ^ panels[at])
                    b += popcount(right ^ panels[at + np.uint64(1)])
                    c += popcount(right ^ panels[at + np.uint64(2)])
                    d += popcount(right ^ panels[at + np.uint64(3)])
                a, b, c, d = rows - (a << 1), rows - (b << 1), rows - (c << 1), rows - (d << 1)
                corner = (trial * padded + i) * stride + j
                store(sums, corner, a)
                store(sums, corner + stride, b)
                store(sums, corner + 2 * stride, c)
                store(sums, corner + 3 * stride, d)
                store_across(sums, (trial * padded + j) * stride + i, stride, (a, b, c, d))
