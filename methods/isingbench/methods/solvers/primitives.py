"""Small kernels that other kernels call."""

import math

import numpy as np

from isingbench.datasets._support.arrays import Floats, Integers
from isingbench.datasets._support.compiling import kernel
from isingbench.datasets._support.errors import InputError

# Lets sums be reordered into vectors, and still honours infinities.
VECTOR_MATH = {"reassoc", "contract", "arcp", "nsz"}


class NotConverged(InputError):
    """A solver ran out of steps before meeting its stopping rule."""


@kernel(fastmath={"contract"}, forceinline=True)
def vector_exp(x: float) -> float:
    """exp(x) to 1e-11, for x from -45 to 45. Unlike the library's, it vectorises."""
    y = x * (1 / 256)
    tail = 1 / 120 + y * (1 / 720 + y * (1 / 5040 + y * (1 / 40320 + y * (1 / 362880))))
    value = 1 + y * (1 + y * (1 / 2 + y * (1 / 6 + y * (1 / 24 + y * tail))))
    for _ in range(8):
        value *= value
    return value


@kernel
def strongest(excess: Floats, size: int, most: int, chosen: Integers) -> int:
    """Put the places of at most `most` largest positive entries in `chosen`, largest first. Returns how many."""
    count, bar = 0, 0.0
    for j in range(size):
        if excess[j] > bar:
            at, count = min(count, most - 1), min(count + 1, most)
            while at and excess[chosen[at - 1]] < excess[j]:
                chosen[at] = chosen[at - 1]
                at -= 1
            chosen[at] = j
            bar = excess[chosen[most - 1]] if count == most else 0.0
    return count


@kernel(fastmath=VECTOR_MATH, _nrt=True)
def _jump(curvature: Floats, slope: Floats, values: Floats, penalties: Floats, size: int) -> None:
    """Go toward the exact minimum over the non-zero coordinates, until one of them reaches 0.

    Coordinate descent crawls where columns are nearly equal, as they are for rare items and cold models.
    """
    free, factor, step = np.empty(size, np.int64), np.empty((size, size)), np.empty(size)
    count = 0
    for j in range(size):  # a Cholesky factor and its forward solve, a row at a time
        if values[j] == 0 and penalties[j] > 0:
            continue
        row, pivot = factor[count], curvature[j, j]
        pull = -slope[j] - (penalties[j] if values[j] > 0 else -penalties[j])
        for a in range(count):
            earlier, total = factor[a], curvature[j, free[a]]
            for b in range(a):
                total -= row[b] * earlier[b]
            row[a] = total / earlier[a]
            pivot -= row[a] * row[a]
            pull -= row[a] * step[a]
        if pivot > 1e-9 * curvature[j, j]:  # a copy of earlier coordinates stays where it is
            row[count] = math.sqrt(pivot)
            free[count], step[count] = j, pull / row[count]
            count += 1
    share, blocked = 1.0, -1
    for a in range(count - 1, -1, -1):
        step[a] /= factor[a, a]
        for b in range(a):
            step[b] -= factor[a, b] * step[a]
        j = free[a]
        if penalties[j] > 0 and values[j] * (values[j] + share * step[a]) < 0:
            share, blocked = -values[j] / step[a], j
    for a in range(count):
        j = free[a]
        moved = -values[j] if j == blocked else share * step[a]
        values[j] += moved
        for i in range(size):
            slope[i] += moved * curvature[j, i]


@kernel(fastmath=VECTOR_MATH, _nrt=True)  # it allocates, whatever its caller does
def minimise_quadratic(
    curvature: Floats, slope: Floats, values: Floats, penalties: Floats, size: int, tolerance: float, sweeps: int
) -> bool:
    """Coordinate descent on a quadratic plus Σ penalties·|values|, in the first `size` coordinates.

    `slope` is the quadratic's gradient at `values`. Both are updated in place. Returns whether it converged.
    """
    for sweep in range(1, sweeps + 1):
        if sweep % (6 + size // 4) == 0:  # about when the sweeps have cost as much as one exact solve
            _jump(curvature, slope, values, penalties, size)
        worst = 0.0
        for j in range(size):
            row = curvature[j]
            aim = values[j] * row[j] - slope[j]
            excess = max(0.0, abs(aim) - penalties[j])
            moved = (excess if aim > 0 else -excess) / row[j]
            step = moved - values[j]
            if step != 0:
                values[j] = moved
                worst = max(worst, abs(step) * row[j])
                for i in range(size):
                    slope[i] += step * row[i]
        if worst <= tolerance:
            return True
    return False
