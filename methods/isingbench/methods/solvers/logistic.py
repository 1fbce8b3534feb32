"""The node-wise logistic lasso.

For node r and u = h + Σ_j θ_j x_j, it minimises mean(log 2cosh u − x_r u) + 2λ Σ_j sd_j |θ_j| by proximal
Newton steps on a working set. It stops only when every coordinate meets its optimality condition.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from isingbench.datasets.compiling import kernel
from isingbench.datasets.samples import Floats, Integers, Samples
from isingbench.methods.solvers.primitives import (
    VECTOR_MATH,
    NotConverged,
    minimise_quadratic,
    strongest,
    vector_exp,
    violation,
)

Singles = NDArray[np.float32]

TOLERANCE = 1e-6  # on the gradient
PATIENCE = 3.0  # in edges' worth of EBIC: see `_fit_nodes`
_NEWTON_STEPS = 400
_PATH = np.geomspace(1, 1e-4, 100)


@dataclass(frozen=True, eq=False)
class NodeFits:
    weights: Floats  # (p, p); row r is node r's regression. A constant column takes no part
    fields: Floats


def lasso(x: Samples, scale: float = 0.5, fields: bool = True, relaxed: bool = False, free: int = 0) -> NodeFits:
    """Each node's fit at λ = scale·√(var(x_r)·log p / n).

    `relaxed` then refits the chosen edges at a tenth of λ. The last `free` columns are unpenalised covariates.
    """
    moments = x.moments()
    variances = (1 - moments[-1, :-1] ** 2) * x.n / max(1, x.n - 1)
    penalties = scale * np.sqrt(variances * math.log(max(2, x.p)) / x.n)
    paths = np.outer(penalties[: x.p - free], [1, 0.1] if relaxed else [1])
    return _fit(x, moments, paths, fields, selecting=1, edge_cost=0.0, patience=np.inf)


def lasso_by_ebic(x: Samples, gamma: float, patience: float = PATIENCE) -> NodeFits:
    """Each node's fit at the λ with the least extended BIC, of 100 from the largest useful one down."""
    moments = x.moments()
    means = moments[-1, :-1]
    pull = np.abs(moments[:-1, :-1] - np.outer(means, means)) / (2 * np.sqrt(np.maximum(1 - means**2, 1e-12)))
    np.fill_diagonal(pull, 0)
    edge_cost = math.log(x.n) + 2 * gamma * math.log(max(1, x.p - 1))
    return _fit(x, moments, np.outer(pull.max(axis=1), _PATH), True, len(_PATH), edge_cost, float(patience))


def _fit(
    x: Samples,
    moments: Floats,
    paths: Floats,
    fields: bool,
    selecting: int,
    edge_cost: float,
    patience: float,
) -> NodeFits:
    fitted = np.zeros((len(paths), x.p + 1))
    if not _fit_nodes(x.by_node(constant=True), moments, paths, bool(fields), selecting, edge_cost, patience, fitted):
        raise NotConverged(f"The logistic lasso did not converge within {_NEWTON_STEPS} steps for one node.")
    return NodeFits(fitted[:, :-1], fitted[:, -1])


@kernel(fastmath=VECTOR_MATH)
def _evaluate(x: Singles, node: int, members: Integers, values: Floats, size: int, rows: Floats) -> float:
    """The mean loss. Fills `rows` with u and with the residuals x_r − tanh u."""
    n = x.shape[1]
    u, residuals, target = rows[0], rows[1], x[node]
    for i in range(n):
        u[i] = 0
    for j in range(size):
        column, value = x[members[j]], values[j]
        if value != 0:
            for i in range(n):
                u[i] += value * column[i]
    loss = 0.0
    for start in range(0, n, 896):  # one logarithm serves a run of factors, each at most 2
        product, part_u, part_residuals, part_target = 1.0, u[start:], residuals[start:], target[start:]
        for i in range(min(896, n - start)):
            margin = 2 * part_u[i] * part_target[i]
            small = vector_exp(-abs(margin) if abs(margin) < 45 else -45.0)
            part_residuals[i] = 2 * part_target[i] * (small if margin > 0 else 1.0) / (1 + small)
            product *= 1 + small
            loss += -margin if margin < 0 else 0.0
        loss += math.log(product)
    return loss / len(u)


@kernel(fastmath=VECTOR_MATH)
def _mean_product(column: Singles, residuals: Floats) -> float:
    total = 0.0
    for i in range(len(column)):
        total += column[i] * residuals[i]
    return total / len(column)


@kernel(fastmath=VECTOR_MATH)
def _dots(x: Singles, chosen: Integers, count: int, vector: NDArray[np.float32], out: Floats) -> None:
    """The mean of `vector` times each chosen column, four columns at a time."""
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


@kernel(fastmath=VECTOR_MATH)
def _curve(x: Singles, members: Integers, size: int, residuals: Floats, scratch: Singles, out: Floats) -> None:
    """The Hessian on the working set, in single precision: it steers the steps but never ends them."""
    weights, weighted = scratch[0], scratch[1]
    for i in range(len(weights)):
        weights[i] = abs(residuals[i]) * (2 - abs(residuals[i]))
    for j in range(size):
        column = x[members[j]]
        for i in range(len(weights)):
            weighted[i] = weights[i] * column[i]
        _dots(x, members, j + 1, weighted, out[j])
        for i in range(j):
            out[i, j] = out[j, i]
    for j in range(size):
        out[j, j] = out[j, j] * (1 + 1e-5) + 1e-12  # covers the rounding, which could leave it indefinite


@kernel(fastmath=VECTOR_MATH)
def _fit_nodes(
    x: Singles,
    moments: Floats,
    paths: Floats,
    fields: bool,
    selecting: int,
    edge_cost: float,
    patience: float,
    fitted: Floats,
) -> bool:
    """Follow each node's row of `paths`, warm, and keep the fit with the least EBIC. False if one gets stuck.

    Edges enter at the first `selecting` penalties only. Columns past the last row of `paths` are unpenalised.
    The path ends once EBIC, less twice all that the chosen edges could still gain, is `patience` edges above
    the best: further down, only noise enters.
    """
    p, n = x.shape[0] - 1, x.shape[1]
    rows, scratch = np.empty((2, n)), np.empty((2, n), np.float32)
    members, everyone, barred = np.empty(p + 1, np.int64), np.empty(p + 1, np.int64), np.empty(p, np.bool_)
    vectors, curvature = np.empty((8, p + 4)), np.empty((p + 1, p + 4))
    values, slopes, penalties, trial = vectors[0], vectors[1], vectors[2], vectors[3]
    spare, pulls, scales, aim = vectors[4], vectors[5], vectors[6], vectors[7]
    for j in range(p + 1):
        everyone[j] = j
        scales[j] = 2 * math.sqrt(max(0.0, 1 - moments[p, j] ** 2))
    for node in range(len(paths)):
        mean = moments[p, node] if fields else 0.0
        if scales[node] == 0:
            fitted[node, p] = mean * math.log(2 * n + 1) / 2  # as if half a row had the other value
            continue
        size = 1 if fields else 0
        members[0], values[0] = p, math.log((1 + mean) / (1 - mean)) / 2
        for j in range(p):
            barred[j] = j == node or scales[j] == 0  # from joining the working set
            pulls[j] = moments[node, j] - mean * moments[p, j]
        for j in range(len(paths), p):
            members[size], values[size], barred[j] = j, 0.0, True
            size += 1
        loss = null_loss = _evaluate(x, node, members, values, size, rows)
        # How many members the Hessian and the slopes are known for.
        best, curved, sloped, pulls_are_current = np.inf, -1, 0, True
        for point in range(paths.shape[1]):
            penalty, worst = paths[node, point], np.inf
            for step in range(_NEWTON_STEPS + 1):
                if step == _NEWTON_STEPS:
                    return False
                if point < selecting and pulls_are_current:
                    for j in range(p):
                        spare[j] = 0.0 if barred[j] else abs(pulls[j]) - penalty * scales[j] - TOLERANCE
                    for _ in range(strongest(spare, p, max(12, size), members[size:])):
                        values[size], barred[members[size]] = 0.0, True
                        size += 1
                for j in range(sloped, size):
                    slopes[j] = -_mean_product(x[members[j]], rows[1])
                before, worst, norm, sloped = worst, 0.0, 0.0, size
                for j in range(size):
                    penalties[j] = penalty * scales[members[j]] * (members[j] < len(paths))
                    worst = max(worst, violation(slopes[j], values[j], penalties[j]))
                    norm += penalties[j] * abs(values[j])
                if worst <= TOLERANCE:
                    if pulls_are_current or point >= selecting:
                        break
                    for i in range(n):
                        scratch[0, i] = rows[1, i]
                    _dots(x, everyone, p, scratch[0], pulls)
                    pulls_are_current, worst = True, np.inf
                    continue

                if curved != size or worst > 0.05 * before:  # an old Hessian serves while it converges fast
                    _curve(x, members, size, rows[1], scratch, curvature)
                    curved = size
                for j in range(size):
                    aim[j], spare[j] = values[j], slopes[j]
                minimise_quadratic(curvature, spare, aim, penalties, size, max(1e-8, 1e-3 * worst), 5000)
                share, start = 1.0, loss + norm
                while True:
                    norm = 0.0
                    for j in range(size):
                        trial[j] = aim[j] if share == 1 else values[j] + share * (aim[j] - values[j])
                        norm += penalties[j] * abs(trial[j])
                    loss = _evaluate(x, node, members, trial, size, rows)
                    if loss + norm <= start + 1e-12 or share < 1e-9:
                        break
                    share /= 2
                for j in range(size):
                    values[j] = trial[j]
                sloped, pulls_are_current = 0, False

            edges = 0
            for j in range(size):
                edges += values[j] != 0 and members[j] != p
            if point == selecting - 1 and point + 1 < paths.shape[1]:  # only what was chosen goes on
                for j in range(size - 1, -1, -1):
                    if values[j] == 0 and members[j] < len(paths):
                        size, curved, sloped = size - 1, -1, 0
                        members[j], values[j] = members[size], values[size]
            ebic = 2 * n * loss + edges * edge_cost
            if ebic < best - 1e-9:
                best = ebic
                for j in range(size):
                    fitted[node, members[j]] = values[j]
            if loss < 1e-3 * null_loss:  # the data are separated
                break
            if ebic > best + patience * edge_cost and curved == size:
                for j in range(size):
                    aim[j], spare[j], trial[j] = 0.0, slopes[j], 0.0
                minimise_quadratic(curvature, spare, aim, trial, size, 1e-4, 50)
                gain = 0.0
                for j in range(size):
                    gain -= n * slopes[j] * aim[j]
                if ebic - min(2 * gain, 2 * n * loss) > best + patience * edge_cost:
                    break
    return True
