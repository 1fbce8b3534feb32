"""Small kernels that other kernels call. numba's cache misses edits here: delete `__pycache__` after one."""

from isingbench.datasets.compiling import kernel
from isingbench.datasets.errors import InputError
from isingbench.datasets.samples import Floats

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


@kernel(fastmath=VECTOR_MATH)
def violation(slope: float, value: float, penalty: float) -> float:
    """How far one coordinate is from the optimality condition of an L1-penalised problem."""
    if value == 0:
        return max(0.0, abs(slope) - penalty)
    return abs(slope + (penalty if value > 0 else -penalty))


@kernel(fastmath=VECTOR_MATH)
def minimise_quadratic(
    curvature: Floats,
    slope: Floats,
    values: Floats,
    penalties: Floats,
    size: int,
    tolerance: float,
    sweeps: int,
) -> bool:
    """Coordinate descent on a quadratic plus Σ penalties·|values|, in the first `size` coordinates.

    `slope` is the quadratic's gradient at `values`. Both are updated in place. Returns whether it converged.
    """
    for _ in range(sweeps):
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
