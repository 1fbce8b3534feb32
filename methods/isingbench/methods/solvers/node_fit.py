"""One node's logistic lasso, along a path of penalties.

For u = h + Σ_j θ_j x_j it minimises mean(log 2cosh u − x_r u) + 2λ Σ_j sd_j |θ_j|, by proximal Newton steps on a
working set. It stops only when every coordinate meets its optimality condition.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import int64

from isingbench.datasets._support.arrays import Flags, Floats, Integers, Singles
from isingbench.datasets._support.compiling import kernel
from isingbench.methods.solvers.primitives import VECTOR_MATH, minimise_quadratic, strongest, vector_exp

TOLERANCE = 1e-6  # on the gradient
NEWTON_STEPS = 400
_FACTORS_PER_LOG = 896  # each is at most 2, and 2**896 fits in a float64

# These kernels allocate nothing. Counting references to the workspace's arrays would cost a third of a small fit.
borrowing = kernel(fastmath=VECTOR_MATH, _nrt=False)


class Workspace(NamedTuple):
    """The data, and room for one fit at a time."""

    x: Singles  # (p + 1, n); the last variable is always +1
    # One entry a variable.
    variables: Integers  # 0, 1, 2, ...
    scales: Floats  # its penalty over λ: 2·sd, or 0 if it is not penalised
    barred: Flags  # from joining the working set
    negative_gradient: Floats  # the mean of its product with the residuals
    # One entry a member of the working set.
    members: Integers
    values: Floats
    slopes: Floats
    penalties: Floats
    curvature: Floats
    spare: Floats  # three rows
    # One entry a row of data.
    predictor: Floats
    residuals: Floats
    singles: Singles  # two rows

    @classmethod
    def of(cls, x: Singles, scales: Floats) -> "Workspace":
        count, n = x.shape
        room = count + 3  # `_dots` writes four results at a time
        return cls(
            x=x,
            variables=np.arange(count),
            scales=scales,
            barred=np.empty(count, np.bool_),
            negative_gradient=np.empty(room),
            members=np.empty(count, np.int64),
            values=np.empty(count),
            slopes=np.empty(count),
            penalties=np.empty(count),
            curvature=np.empty((count, room)),
            spare=np.empty((3, count)),
            predictor=np.empty(n),
            residuals=np.empty(n),
            singles=np.empty((2, n), np.float32),
        )


@borrowing
def _evaluate(work: Workspace, node: int, size: int) -> float:
    """The mean loss at `values`. Updates the residuals x_r − tanh u and the members' slopes."""
    u, residuals, target = work.predictor, work.residuals, work.x[node]
    n = len(u)
    for i in range(n):
        u[i] = 0
    for j in range(size):
        column, value = work.x[work.members[j]], work.values[j]
        for i in range(n if value != 0 else 0):
            u[i] += value * column[i]
    loss = 0.0
    for start in range(0, n, _FACTORS_PER_LOG):
        product, part_u, part_residuals, part_target = 1.0, u[start:], residuals[start:], target[start:]
        for i in range(min(_FACTORS_PER_LOG, n - start)):
            margin = 2 * part_u[i] * part_target[i]
            small = vector_exp(-abs(margin) if abs(margin) < 45 else -45.0)
            part_residuals[i] = 2 * part_target[i] * (small if margin > 0 else 1.0) / (1 + small)
            product *= 1 + small
            loss += -margin if margin < 0 else 0.0
        loss += math.log(product)
    for j in range(size):
        column, total = work.x[work.members[j]], 0.0
        for i in range(n):
            total -= column[i] * residuals[i]
        work.slopes[j] = total / n
    return loss / n


@borrowing
def _dots(x: Singles, chosen: Integers, count: int, vector: Singles, out: Floats) -> None:
    """The mean of `vector` times each chosen variable, four at a time."""
    n = x.shape[1]
    for j in range(0, count, 4):
        a, b = x[chosen[j]], x[chosen[min(j + 1, count - 1)]]
        c, d = x[chosen[min(j + 2, count - 1)]], x[chosen[min(j + 3, count - 1)]]
        first = second = third = fourth = np.float32(0)
        for i in range(n):
            first += a[i] * vector[i]
            second += b[i] * vector[i]
            third += c[i] * vector[i]
            fourth += d[i] * vector[i]
        out[j], out[j + 1], out[j + 2], out[j + 3] = first / n, second / n, third / n, fourth / n


@borrowing
def _curve(work: Workspace, size: int) -> None:
    """The Hessian on the working set, in single precision: it steers the steps but never ends them."""
    weights, weighted, residuals, curvature = work.singles[0], work.singles[1], work.residuals, work.curvature
    for i in range(len(weights)):
        weights[i] = abs(residuals[i]) * (2 - abs(residuals[i]))
    for j in range(size):
        column = work.x[work.members[j]]
        for i in range(len(weights)):
            weighted[i] = weights[i] * column[i]
        _dots(work.x, work.members, j + 1, weighted, curvature[j])
        for i in range(j):
            curvature[i, j] = curvature[j, i]
        curvature[j, j] = curvature[j, j] * (1 + 1e-5) + 1e-12  # covers the rounding, which could leave it indefinite


@borrowing
def _admit(work: Workspace, size: int, penalty: float) -> int:
    """Let in the variables that violate their condition most. Returns the new size."""
    excess, p = work.spare[0], len(work.x) - 1
    for j in range(p):
        excess[j] = 0.0 if work.barred[j] else abs(work.negative_gradient[j]) - penalty * work.scales[j] - TOLERANCE
    grown = size + strongest(excess, p, max(12, size), work.members[size:])
    for j in range(size, grown):
        work.values[j], work.slopes[j], work.barred[work.members[j]] = (
            0.0,
            -work.negative_gradient[work.members[j]],
            True,
        )
    return grown


@borrowing
def _violation(work: Workspace, size: int, penalty: float) -> float:
    """How far the working set is from optimal at this λ. Sets its penalties."""
    worst = 0.0
    for j in range(size):
        own = work.penalties[j] = penalty * work.scales[work.members[j]]
        slope, value = work.slopes[j], work.values[j]
        worst = max(worst, abs(slope) - own if value == 0 else abs(slope + (own if value > 0 else -own)))
    return worst


@borrowing
def _step(work: Workspace, node: int, size: int, loss: float, accuracy: float) -> float:
    """One proximal Newton step, halved until the objective falls. Returns the new loss."""
    start, values, objective = work.spare[0], work.values, loss
    for j in range(size):
        start[j] = values[j]
        objective += work.penalties[j] * abs(values[j])
    minimise_quadratic(work.curvature, work.slopes, values, work.penalties, size, accuracy, 5000 + size)
    for _ in range(40):
        reached = loss = _evaluate(work, node, size)
        for j in range(size):
            reached += work.penalties[j] * abs(values[j])
        if reached <= objective + 1e-12:
            return loss
        for j in range(size):
            values[j] = (values[j] + start[j]) / 2
    return _evaluate(work, node, size)


@borrowing
def _solve(
    work: Workspace, node: int, penalty: float, admitting: bool, size: int, curved: int, loss: float
) -> tuple[int, int, float]:
    """From the last solution to this λ's: the new size, the size that the Hessian is for, and the loss.

    The size is -1 if it gets stuck.
    """
    worst, gradient_is_current = np.inf, True
    for _ in range(NEWTON_STEPS):
        if admitting and gradient_is_current:
            size = _admit(work, size, penalty)
        before, worst = worst, _violation(work, size, penalty)
        if worst > TOLERANCE:
            if curved != size or worst > 0.05 * before:  # an old Hessian serves while it converges fast
                _curve(work, size)
                curved = size
            loss, gradient_is_current = _step(work, node, size, loss, max(1e-8, 1e-3 * worst)), False
        elif admitting and not gradient_is_current:
            rounded, residuals = work.singles[0], work.residuals
            for i in range(len(rounded)):
                rounded[i] = residuals[i]
            _dots(work.x, work.variables, len(work.x) - 1, rounded, work.negative_gradient)
            worst, gradient_is_current = np.inf, True
        else:
            return size, curved, loss
    return -1, curved, loss


@borrowing
def _gain_without_penalty(work: Workspace, size: int) -> float:
    """About how far twice the mean loss would fall if the working set were not penalised."""
    step, slopes, no_penalties = work.spare[0], work.spare[1], work.spare[2]
    for j in range(size):
        step[j], slopes[j], no_penalties[j] = 0.0, work.slopes[j], 0.0
    minimise_quadratic(work.curvature, slopes, step, no_penalties, size, 1e-4, 50 + size)
    gain = 0.0
    for j in range(size):
        gain -= work.slopes[j] * step[j]
    return gain


@borrowing
def _start(work: Workspace, node: int, moments: Floats, fields: bool) -> int:
    """The fit with no edges, on a working set of the unpenalised variables. Returns its size."""
    p, size = len(work.x) - 1, 0
    mean = moments[p, node] if fields else 0.0
    for j in range(p + 1):
        is_constant = abs(moments[p, j]) == 1
        work.negative_gradient[j] = moments[node, j] - mean * moments[p, j]
        work.barred[j] = j == node or work.scales[j] == 0
        if fields if j == p else work.scales[j] == 0 and not is_constant:
            work.members[size], work.values[size] = j, math.atanh(mean) if j == p else 0.0
            size += 1
    return size


@borrowing
def _keep_chosen(work: Workspace, size: int) -> int:
    """Drop the penalised members that are 0. Returns the new size."""
    for j in range(size - 1, -1, -1):
        if work.values[j] == 0 and work.scales[work.members[j]] > 0:
            size -= 1
            work.members[j], work.values[j], work.slopes[j] = work.members[size], work.values[size], work.slopes[size]
    return size


@kernel(locals={"curved": int64})  # as a literal, it would have `_solve` compiled twice
def fit_nodes(
    work: Workspace,
    moments: Floats,
    paths: Floats,
    fields: bool,
    selecting: int,
    edge_cost: float,
    patience: float,
    fitted: Floats,
) -> bool:
    """Follow each node's row of `paths`, warm, and keep the fit with the least EBIC. False if one gets stuck.

    Edges enter at the first `selecting` penalties only. A path ends once EBIC, less twice all that the chosen
    edges could still gain, is `patience` above the best: further down, only noise enters.
    """
    p, n = len(work.x) - 1, len(work.residuals)
    for node in range(len(paths)):
        if work.scales[node] == 0:  # a constant: as if half a row had the other value
            fitted[node, p] = fields * moments[p, node] * math.log(2 * n + 1) / 2
            continue
        size = _start(work, node, moments, fields)
        loss = null_loss = _evaluate(work, node, size)
        best, curved = np.inf, -1
        for point in range(paths.shape[1]):
            if point == selecting:
                size, curved = _keep_chosen(work, size), -1
            size, curved, loss = _solve(work, node, paths[node, point], point < selecting, size, curved, loss)
            if size < 0:
                return False
            ebic = 2 * n * loss
            for j in range(size):
                ebic += edge_cost * (work.values[j] != 0 and work.members[j] != p)
            if ebic < best - 1e-9:
                best = ebic
                for j in range(size):
                    fitted[node, work.members[j]] = work.values[j]
            if loss < 1e-3 * null_loss:  # the data are separated
                break
            excess = ebic - best - patience
            if excess > 0 and curved == size and excess > 2 * n * min(_gain_without_penalty(work, size), loss):
                break
    return True
